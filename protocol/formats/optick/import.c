#include "formats/optick/import.h"

#include "formats/optick/decoder.h"
#include "formats/optick/wire.h"

static bool has_header(fw_reader head) {
    return fw_read_fixed(&head, 4) == FW_OPTICK_MAGIC;
}

/* Bare records have no magic, so the first must be one that a capture can begin with, and all that
 * can be seen up to its board must be plausible. */
static bool probe(fw_reader head) {
    if (has_header(head))
        return true;
    for (bool is_first = true;; is_first = false) {
        fw_optick_envelope envelope = fw_optick_read_envelope(&head);
        if (head.failed)
            return !is_first;
        if (!fw_optick_is_plausible(envelope))
            return false;
        if (envelope.type == FW_OPTICK_BOARD)
            return envelope.size >= 8;
        if (envelope.type != FW_OPTICK_HANDSHAKE && envelope.type != FW_OPTICK_PROGRESS &&
            envelope.type != FW_OPTICK_SUMMARY)
            return false;
        fw_read_bytes(&head, envelope.size);
    }
}

static bool read_file(fw_import *import, fw_error *err) {
    fw_input *unpacked = NULL;
    if (has_header(fw_input_peek(import->input, FW_OPTICK_FILE_HEADER_BYTES))) {
        const uint8_t *header = fw_input_take(import->input, FW_OPTICK_FILE_HEADER_BYTES);
        if (!header)
            return fw_fail(err, "it is cut short in its Optick header");
        uint64_t flags = fw_load_le(header + 6, 2);
        if (flags & (FW_OPTICK_FILE_GZIP | FW_OPTICK_FILE_ZLIB))
            unpacked = fw_input_unpack(import->input, flags & FW_OPTICK_FILE_GZIP ? FW_PACKED_GZIP
                                                                                  : FW_PACKED_ZLIB);
    }
    fw_optick_decoder *decoder = fw_optick_decoder_new(import, &(fw_optick_options){0});
    fw_optick_result result;
    bool ok = fw_optick_decode(decoder, unpacked ? unpacked : import->input, &result, err);
    if (ok && !result.frames)
        fw_import_add_seconds(import);
    fw_optick_decoder_free(decoder);
    fw_input_free(unpacked);
    return ok;
}

const fw_importer fw_optick_importer = {"optick", "Optick (.opt, .bro, .prof)", probe, read_file};
