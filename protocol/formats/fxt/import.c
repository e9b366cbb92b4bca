#include "formats/fxt/import.h"

#include <inttypes.h>

#include "formats/fxt/parts.h"

#define MAGIC UINT64_C(0x0016547846040010)
/* A large record may claim 32 GiB. This is the most that is of use: a blob and its fields. */
enum { LARGE = 15, MAX_HELD_BYTES = FW_MAX_ATTACHMENT_BYTES + (1 << 20) };

static void (*const handlers[16])(fw_fxt *) = {
    fw_fxt_on_metadata,
    fw_fxt_on_tick_rate,
    fw_fxt_on_string,
    fw_fxt_on_thread,
    fw_fxt_on_event,
    fw_fxt_on_blob,
    fw_fxt_on_userspace_object,
    fw_fxt_on_kernel_object,
    fw_fxt_on_scheduling,
    fw_fxt_on_log,
    fw_fxt_on_profiler,
    [LARGE] = fw_fxt_on_large,
};

static bool has_magic(fw_reader head, bool is_big_endian) {
    return fw_read_ordered(&head, FW_FXT_WORD, is_big_endian) == MAGIC;
}

static bool probe(fw_reader head) {
    return has_magic(head, false) || has_magic(head, true);
}

static bool stop(fw_fxt *fxt, uint64_t offset, const char *why) {
    fw_board_damage(&fxt->import->board,
                    "the record at byte %" PRIu64 " %s: what came before that was read", offset,
                    why);
    return false;
}

/* False after the last. */
static bool read_record(fw_fxt *fxt) {
    fw_input *input = fxt->import->input;
    uint64_t offset = fw_input_offset(input);
    fxt->in = fw_input_peek(input, FW_FXT_WORD);
    if (!fxt->in.size)
        return false;
    fxt->header = fw_fxt_word(fxt);
    if (fxt->in.failed)
        return stop(fxt, offset, "is cut short");
    uint32_t type = fw_fxt_field(fxt, 0, 3);
    uint64_t size = (uint64_t)fw_fxt_field(fxt, 4, type == LARGE ? 35 : 15) * FW_FXT_WORD;
    if (!size)
        return stop(fxt, offset, "has a length of 0");
    size_t held = FW_MIN(size, MAX_HELD_BYTES);
    const uint8_t *bytes = fw_input_take(input, held);
    if (!bytes)
        return stop(fxt, offset, "is cut short");
    fxt->in = fw_reader_of(bytes + FW_FXT_WORD, held - FW_FXT_WORD);
    if (handlers[type])
        handlers[type](fxt);
    else
        fxt->unknown++;
    fxt->damaged += fxt->in.failed;
    return size == held || fw_input_skip(input, size - held) || stop(fxt, offset, "is cut short");
}

static void report(fw_fxt *fxt) {
    fw_board *board = &fxt->import->board;
    if (fxt->damaged)
        fw_board_damage(board,
                        "records left out because a field overruns them, is out of range or names "
                        "no thread: %" PRIu64,
                        fxt->damaged);
    if (fxt->refused)
        fw_board_damage(board,
                        "records left out because the file defines too many strings, threads, "
                        "tracks or mappings: %" PRIu64,
                        fxt->refused);
    if (fxt->undefined)
        fw_board_warn(board, "uses of strings that the file does not define: %" PRIu64,
                      fxt->undefined);
    if (fxt->blobs_left_out)
        fw_board_warn(board, "blobs left out because they are too large or too many: %" PRIu64,
                      fxt->blobs_left_out);
    if (fxt->unknown)
        fw_board_note(board, "records of unknown kinds were left out: %" PRIu64, fxt->unknown);
}

static bool read_file(fw_import *import, fw_error *err) {
    fw_fxt *fxt = fw_alloc(sizeof *fxt);
    fxt->import = import;
    fxt->ordering = fw_ordering_open(import);
    fxt->is_big_endian = has_magic(fw_input_peek(import->input, FW_FXT_WORD), true);
    fw_fxt_select_provider(fxt, UINT32_MAX); /* For records that come before any provider. */
    while (read_record(fxt))
        continue;
    fw_ordering_drain(fxt->ordering, &(fw_stream_info){.cpus = fxt->cpu_count},
                      fw_fxt_take_deferred, fxt);
    fw_fxt_finish_threads(fxt);
    fw_fxt_give_blobs(fxt);
    report(fxt);
    fw_import_add_seconds(import);
    bool ok = fw_ordering_close(fxt->ordering, err);
    fw_fxt_free_kernel(fxt);
    fw_fxt_free_tables(fxt);
    free(fxt);
    return ok;
}

const fw_importer fw_fxt_importer = {"fxt", "Fuchsia (.fxt)", probe, read_file};
