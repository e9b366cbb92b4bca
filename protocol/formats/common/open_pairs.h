/* Spans whose BEGIN has come and whose END has not, with their tags. Zeroed, it is ready. */
#pragma once
#include "base/map.h"
#include "formats/common/parcel.h"

typedef struct fw_open_pair {
    struct fw_open_pair *outer; /* The one of the same key that was open at its start. */
    uint32_t track, depth;
    int64_t begin_ns;
    fw_buffer begin;
} fw_open_pair;

typedef struct {
    fw_map innermost; /* By key. */
    size_t count;
    fw_open_pair *ended;
    fw_block_cursor cursor;
} fw_open_pairs;

void fw_open_pairs_free(fw_open_pairs *pairs);

void fw_open_pairs_begin(fw_open_pairs *pairs, uint64_t key, uint32_t track, const fw_event *begin);
/* Adds a TAG to the innermost. False if none is open. */
bool fw_open_pairs_tag(fw_open_pairs *pairs, uint64_t key, const fw_event *tag);
/* Makes the whole span, which is valid until the next call. NULL if none is open. A CUT makes it
 * unfinished. */
const fw_open_pair *fw_open_pairs_end(fw_open_pairs *pairs, uint64_t key, const fw_event *end,
                                      fw_event *span);
