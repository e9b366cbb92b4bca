/* Bytes that a ring keeps. They never change, so a save shares them instead of copying. */
#pragma once
#include <stdatomic.h>

#include "base/buffer.h"

typedef struct {
    atomic_uint holders;
    uint16_t type;             /* Of the message that it is the body of, or an item of. */
    uint32_t track;            /* Of a block. */
    int64_t first_ns, last_ns; /* Of events. */
    uint64_t rank;             /* Of a definition: its place in a save. */
    size_t size;
    uint8_t bytes[];
} fw_piece;

typedef FW_ARRAY(fw_piece *) fw_pieces;

fw_piece *fw_piece_new(uint16_t type, const uint8_t *bytes, size_t size);
fw_piece *fw_piece_hold(fw_piece *piece);
/* From any thread. Takes NULL. */
void fw_piece_release(fw_piece *piece);
/* Releases each, and frees the array. */
void fw_pieces_free(fw_pieces *pieces);
