/* What framewake_gpu.h tells through one region. gpu_queues.c keeps each queue's track and clock;
 * gpu_spans.c puts a submit's spans on them. `words` are a record's, as region.h lists them. */
#pragma once
#include "sources/rings/gpu_clock.h"
#include "sources/rings/reader.h"

typedef struct {
    uint32_t track, name_token;
    char name[FW_THREAD_NAME_BYTES]; /* For notices. */
    fw_gpu_clock clock;
} fw_game_queue;

/* With its latest name. NULL if the id is not a queue's, or there are too many. */
fw_game_queue *fw_queue_of(fw_region_reader *reader, uint64_t id);
void fw_queue_calibrate(fw_region_reader *reader, const uint64_t *words);
/* `queue` may be NULL. */
void fw_queue_lose(fw_region_reader *reader, const fw_game_queue *queue, int64_t time_ns,
                   uint64_t count, const char *reason);
void fw_queues_close(fw_region_reader *reader);
void fw_take_notes(fw_region_reader *reader);
/* Each copy of the SDK counts its links from 1; this gives the stream's number for one. */
uint64_t fw_link_of(fw_region_reader *reader, uint64_t link);

void fw_submit_begin(fw_region_reader *reader, fw_ring_reader *ring, const uint64_t *words,
                     int64_t time_ns);
void fw_submit_add(fw_region_reader *reader, fw_ring_reader *ring, const uint64_t *words,
                   const fw_value *text);
/* No more of its spans will come. Does nothing if none was arriving. */
void fw_submit_end(fw_region_reader *reader, fw_ring_reader *ring);
