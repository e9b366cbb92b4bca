/* A small capture as a game of any Optick version would send it. A tick is a nanosecond, and all
 * times below count from `start`.
 *
 *     Main (tid 10)    Frame 0..100, and in it Work 10..40, with a tag of each type at 10
 *     Loader (tid 11)  Work 20..30
 *     Saver (tid 11)   Work 60..70: the id is reused
 *     a GPU queue      Frame 5..95, and in it Work 15..25 with a tag
 *     a fiber          Work 50..55, on Main
 *
 * It has what else the version can hold: switches, a system call, stacks and a summary. */
#pragma once
#include <stdbool.h>

#include "base/buffer.h"

typedef struct {
    uint32_t version;
    int64_t start;
    bool has_short_board; /* Version 22's first layout, which 18 to 21 have too. */
    bool has_short_times;
} fw_test_optick;

void fw_test_put_optick(fw_buffer *out, fw_test_optick form);
