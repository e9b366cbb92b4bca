/* A stretch of a ring, which another thread can write out while the ring goes on. */
#pragma once
#include "flight/piece.h"
#include "flight/save.h"
#include "wire/block.h"

typedef struct {
    fw_save save;    /* Its reason belongs to the snapshot. */
    fw_piece *start; /* The recording's. */
    int64_t from_unix_ns;
    fw_pieces names, events;
    FW_ARRAY(fw_block) quiet; /* For tracks with nothing in `events`: their open spans. */
    bool lacked_memory;       /* It begins later than was asked for. */
} fw_snapshot;

/* As a stream of its own, whose time starts at the stretch's start. */
void fw_snapshot_write(fw_snapshot *snapshot, const fw_save_output *saves);
void fw_snapshot_free(fw_snapshot *snapshot);
