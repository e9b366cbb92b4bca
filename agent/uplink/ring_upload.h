/* A flight recorder on its way to a server. Each save is spooled whole, as a recording of its own.
 * The ring's own stream has no events: it is there so that the ring is listed, and can be stopped,
 * and it notes each save. All but the saves' output is for the loop's thread. */
#pragma once
#include <uv.h>

#include "recorder/recorder.h"
#include "uplink/spool.h"

typedef struct fw_ring_upload fw_ring_upload;

/* `own` takes the ring's own stream, and `wake` is sent when a save is ready. */
fw_ring_upload *fw_ring_upload_new(fw_spool *own, const char *spool_root,
                                   const fw_ring_options *options, uv_async_t *wake);
/* Only once its recorder is freed. Saves that were not taken stay on disk. Accepts NULL. */
void fw_ring_upload_free(fw_ring_upload *ring);

fw_save_output fw_ring_upload_output(fw_ring_upload *ring);
uint64_t fw_ring_upload_disk_bytes(const fw_ring_upload *ring);

/* Begin and end the ring's own stream. A second end does nothing. */
void fw_ring_upload_begin(fw_ring_upload *ring, const char *subject);
void fw_ring_upload_end(fw_ring_upload *ring, const fw_recorder_status *status);

/* The oldest save that is ready, or NULL. Sets `*request` as fw_save does. */
fw_spool *fw_ring_upload_take(fw_ring_upload *ring, uint64_t *request);
