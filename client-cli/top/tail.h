/* The last stretch of a recording, in a nameless file that is cut back as it grows. Times stay
 * those of the whole recording; frames are numbered from the last cut. */
#pragma once
#include "store/capture.h"
#include "wire/encoder.h"

typedef struct fw_tail fw_tail;

/* Keeps `keep_ns` at least, size permitting. NULL on failure, with `err` set. */
fw_tail *fw_tail_new(int64_t keep_ns, fw_error *err);
void fw_tail_free(fw_tail *tail);
/* For one stream. */
fw_wire_output fw_tail_output(fw_tail *tail);
/* What it holds now, from any thread. The caller closes it. NULL once a write has failed. */
fw_capture *fw_tail_open(fw_tail *tail, fw_error *err);
