/* A capture's board: its clock, and the tables that its other records refer to by position. */
#pragma once
#include "formats/optick/decode/fields.h"

enum { FW_OPTICK_MAX_BOARD_BYTES = 64 << 20, FW_OPTICK_MAX_THREADS = 1 << 16 };

/* Text is kept as an offset into the board's `text`, where 0 is the empty string. */

/* A thread, a storage, a fiber or a process. */
typedef struct {
    uint64_t id;
    uint32_t pid, mask, name;
    uint32_t track; /* 0 until it is needed. */
    bool is_gpu;
} fw_optick_row;

typedef struct {
    uint32_t name, file, line, categories, color;
    uint32_t as_zone, as_key; /* Its ids in the stream; 0 until they are needed. */
} fw_optick_description;

typedef FW_ARRAY(fw_optick_row) fw_optick_rows;

typedef struct {
    uint32_t id, main_thread, pid, cpus;
    fw_optick_span slice; /* Not a span if the capture has no frames. */
    fw_optick_rows threads, fibers, processes, other_threads;
    FW_ARRAY(fw_optick_description) descriptions;
    fw_buffer text;
} fw_optick_board;

/* Fills a zeroed board, and sets the clock of `in`. */
void fw_optick_read_board(fw_optick_fields *in, fw_optick_board *board);
/* Leaves it zeroed. */
void fw_optick_board_free(fw_optick_board *board);

static inline const char *fw_optick_board_text(const fw_optick_board *board, uint32_t offset) {
    return offset ? (const char *)board->text.data + offset : "";
}
