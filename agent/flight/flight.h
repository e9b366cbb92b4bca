/* The flight recorder: takes an encoder's messages into a ring, decides when a stretch is to be
 * saved, and writes it on a thread of its own. Its clock is the stream's watermarks. */
#pragma once
#include "flight/save.h"
#include "model/threads.h"
#include "recorder/options.h"

typedef struct fw_flight fw_flight;

/* `threads` is read from the encoder's thread. NULL on failure, with `err` set. */
fw_flight *fw_flight_new(const fw_ring_options *options, const fw_thread_table *threads,
                         const fw_save_output *saves, fw_error *err);
void fw_flight_free(fw_flight *flight);

/* For the encoder. Writing the stream's end returns once the last save has been closed. */
fw_wire_output fw_flight_input(fw_flight *flight);

/* From any thread. A time that is still to come, such as INT64_MAX, means the next watermark. */
void fw_flight_trigger(fw_flight *flight, const char *reason, int64_t time_ns);
/* From any thread. As fw_recorder_save(). */
uint64_t fw_flight_request(fw_flight *flight, const char *reason, int64_t last_ns);
