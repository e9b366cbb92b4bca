/* Streams that wrap a file's bytes: compression, and the UTF-16 that PowerShell writes. */
#pragma once
#include "base/buffer.h"
#include "base/reader.h"

typedef enum {
    FW_PACKED_GZIP,
    FW_PACKED_ZLIB,
    FW_PACKED_ZSTD,
    FW_PACKED_XZ,
    FW_PACKED_UTF16,
    FW_NOT_PACKED
} fw_packing;

typedef enum { FW_UNPACK_MORE, FW_UNPACK_END, FW_UNPACK_DAMAGED } fw_unpack_result;
typedef struct fw_unpacker fw_unpacker;

enum { FW_PACKING_MAGIC_BYTES = 6 };

/* By its first bytes. A zlib stream has no magic, and is never found. */
fw_packing fw_packing_of(fw_reader head);
const char *fw_packing_name(fw_packing packing);

fw_unpacker *fw_unpacker_new(fw_packing packing);
void fw_unpacker_free(fw_unpacker *unpacker);
/* Consumes some of `in`, and appends up to `room` bytes, which is at least 4. END means that the
 * stream could stop here; a further call begins another. */
fw_unpack_result fw_unpack(fw_unpacker *unpacker, fw_reader *in, fw_buffer *out, size_t room);
/* Replaces `out` with one whole stream. False if it is damaged or longer than `limit`. */
bool fw_unpack_all(fw_packing packing, fw_reader in, size_t limit, fw_buffer *out);
