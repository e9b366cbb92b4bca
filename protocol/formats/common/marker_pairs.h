/* Spans whose two ends are separate text markers with one key. */
#pragma once
#include "model/board.h"

typedef struct {
    int64_t time_ns;
    uint32_t description, track, thread; /* No description: it is an end that came first. */
} fw_pair_half;

/* Zeroed but for `board`, it is ready. */
typedef struct {
    fw_board *board;
    fw_map halves;
    bool has_missed_end;
} fw_marker_pairs;

void fw_pairs_free(fw_marker_pairs *pairs);

void fw_pair_begin(fw_marker_pairs *pairs, uint64_t key, const fw_pair_half *begin);
/* False if it has no beginning. With `may_come_first` it then waits for one. */
bool fw_pair_end(fw_marker_pairs *pairs, uint64_t key, int64_t time_ns, bool may_come_first);
/* Those that are open become unfinished. */
void fw_pairs_finish(fw_marker_pairs *pairs, int64_t time_ns);

typedef enum { FW_MARKER_ALONE, FW_MARKER_BEGINS, FW_MARKER_ENDS } fw_marker_role;

/* What one of SteamVR's messages does. Unless it stands alone, gives its pair's key. */
fw_marker_role fw_steamvr_role(const char *text, uint32_t tid, uint64_t *key);
