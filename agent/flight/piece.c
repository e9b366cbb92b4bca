#include "flight/piece.h"

#include <string.h>

fw_piece *fw_piece_new(uint16_t type, const uint8_t *bytes, size_t size) {
    fw_piece *piece = fw_alloc(sizeof *piece + size);
    atomic_init(&piece->holders, 1);
    piece->type = type;
    piece->size = size;
    memcpy(piece->bytes, bytes, size);
    return piece;
}

fw_piece *fw_piece_hold(fw_piece *piece) {
    piece->holders++;
    return piece;
}

void fw_piece_release(fw_piece *piece) {
    if (piece && --piece->holders == 0)
        free(piece);
}

void fw_pieces_free(fw_pieces *pieces) {
    for (size_t i = 0; i < pieces->count; i++)
        fw_piece_release(pieces->items[i]);
    free(pieces->items);
    *pieces = (fw_pieces){0};
}
