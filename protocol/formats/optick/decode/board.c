#include "formats/optick/decode/board.h"

#include "base/units.h"

enum { LONGEST_SHIFT = 32, RESERVED_AND_MODE_BYTES = 20 };

void fw_optick_board_free(fw_optick_board *board) {
    free(board->threads.items);
    free(board->fibers.items);
    free(board->processes.items);
    free(board->other_threads.items);
    free(board->descriptions.items);
    fw_buffer_free(&board->text);
    *board = (fw_optick_board){0};
}

static uint32_t keep_text(fw_optick_board *board, const char *text) {
    if (!board->text.size)
        fw_put_u8(&board->text, 0);
    uint32_t offset = (uint32_t)board->text.size;
    fw_put_bytes(&board->text, text, strlen(text) + 1);
    return offset;
}

static uint32_t read_text(fw_optick_fields *in, fw_optick_board *board) {
    fw_optick_text text;
    return keep_text(board, fw_optick_string(in, text));
}

static uint32_t count_rows(fw_optick_fields *in) {
    uint32_t count = fw_optick_count(in, 8);
    in->failed |= count > FW_OPTICK_MAX_THREADS;
    return count;
}

static void read_threads(fw_optick_fields *in, fw_optick_board *board, fw_optick_rows *rows,
                         bool has_pids) {
    for (uint32_t left = count_rows(in); left && !in->failed; left--) {
        fw_optick_row row = {fw_optick_number(in, in->version < 7 ? 4 : 8)};
        row.pid = has_pids ? fw_optick_u32(in) : 0;
        row.name = read_text(in, board);
        if (in->version > 12) {
            fw_optick_skip(in, 8); /* Depth and priority. */
            row.mask = fw_optick_u32(in);
        }
        FW_PUSH(*rows, row);
    }
}

static void read_fibers(fw_optick_fields *in, fw_optick_board *board) {
    if (in->version >= 6 && in->version < 12)
        read_threads(in, board, &board->fibers, false);
    else if (in->has_fibers)
        for (uint32_t left = count_rows(in); left && !in->failed; left--)
            FW_PUSH(board->fibers, (fw_optick_row){fw_optick_number(in, 8)});
}

static void read_descriptions(fw_optick_fields *in, fw_optick_board *board) {
    bool is_long = in->version > 12;
    for (uint32_t left = fw_optick_count(in, 17); left && !in->failed; left--) {
        fw_optick_description description = {read_text(in, board)};
        description.file = read_text(in, board);
        description.line = fw_optick_u32(in);
        description.categories = is_long ? fw_optick_u32(in) : 0;
        description.color = fw_optick_u32(in);
        fw_optick_skip(in, is_long ? 5 : 1); /* A budget that is never set, and flags. */
        FW_PUSH(board->descriptions, description);
    }
}

static void read_processes(fw_optick_fields *in, fw_optick_board *board) {
    fw_optick_skip(in, RESERVED_AND_MODE_BYTES);
    for (uint32_t left = count_rows(in); left && !in->failed; left--) {
        fw_optick_row row = {.pid = fw_optick_u32(in)};
        row.name = read_text(in, board);
        fw_optick_skip(in, 8);
        FW_PUSH(board->processes, row);
    }
    read_threads(in, board, &board->other_threads, true);
    /* The first builds with this layout end here. */
    if (in->left) {
        board->pid = fw_optick_u32(in);
        board->cpus = fw_optick_u32(in);
    }
    if (!board->pid && board->threads.count)
        board->pid = board->threads.items[0].pid;
}

static void read_clock(fw_optick_fields *in) {
    fw_optick_clock *clock = in->clock;
    clock->frequency = in->version < 4 ? FW_SECOND : (int64_t)fw_optick_number(in, 8);
    clock->origin = in->version > 12 ? (int64_t)fw_optick_number(in, 8) : 0;
    clock->shift = in->version > 12 ? fw_optick_u32(in) : 0;
    in->failed |= clock->frequency <= 0 || (clock->origin > 0 && clock->shift > LONGEST_SHIFT);
}

static void read_layout(fw_optick_fields *in, fw_optick_board *board, bool has_processes) {
    board->id = fw_optick_u32(in);
    read_clock(in);
    if (in->failed)
        return;
    if (in->version < 4) {
        board->slice = (fw_optick_span){FW_OPTICK_NO_TIME, FW_OPTICK_NO_TIME};
        FW_PUSH(board->threads, (fw_optick_row){.name = keep_text(board, "Main")});
    } else {
        board->slice = fw_optick_times(in);
        read_threads(in, board, &board->threads, has_processes);
        read_fibers(in, board);
        board->main_thread = fw_optick_u32(in);
    }
    read_descriptions(in, board);
    if (has_processes)
        read_processes(in, board);
}

/* Gives the number of bytes left over, or -1. */
static int64_t try_layout(fw_optick_fields in, fw_reader payload, fw_optick_board *board,
                          bool has_processes) {
    in.input = fw_input_of_bytes(payload.data, payload.size);
    fw_optick_board_free(board);
    read_layout(&in, board, has_processes);
    fw_input_free(in.input);
    return in.failed ? -1 : (int64_t)in.left;
}

void fw_optick_read_board(fw_optick_fields *in, fw_optick_board *board) {
    in->failed |= in->left > FW_OPTICK_MAX_BOARD_BYTES;
    if (in->version != 22) {
        read_layout(in, board, in->version > 22);
        return;
    }
    /* This one number was used for two layouts. */
    fw_optick_fields whole = *in;
    fw_reader payload = fw_reader_of(fw_optick_bytes(in, (size_t)in->left), (size_t)whole.left);
    in->failed = in->failed || (try_layout(whole, payload, board, true) != 0 &&
                                try_layout(whole, payload, board, false) < 0);
}
