#include "formats/common/unpack.h"

#define ZLIB_CONST
#include <limits.h>
#include <lzma.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

#include "base/text.h"

enum { XZ_MEMORY_BYTES = 160 << 20, GZIP_HEADER = 16, STEP_BYTES = 1 << 20 };

struct fw_unpacker {
    fw_packing packing;
    bool is_between_streams;
    union {
        z_stream zlib;
        ZSTD_DCtx *zstd;
        lzma_stream xz;
        struct {
            bool has_mark, is_big_endian;
        } utf16;
    };
};

fw_packing fw_packing_of(fw_reader head) {
    static const struct {
        const char *magic;
        size_t size;
        fw_packing packing;
    } known[] = {{"\x1f\x8b\x08", 3, FW_PACKED_GZIP},
                 {"\x28\xb5\x2f\xfd", 4, FW_PACKED_ZSTD},
                 {"\x50\x2a\x4d\x18", 4, FW_PACKED_ZSTD}, /* pzstd begins with a frame to skip. */
                 {"\375"
                  "7zXZ",
                  6, FW_PACKED_XZ},
                 {"\xff\xfe", 2, FW_PACKED_UTF16},
                 {"\xfe\xff", 2, FW_PACKED_UTF16}};
    for (size_t i = 0; i < FW_COUNT(known); i++)
        if (fw_reader_starts_with(&head, known[i].magic, known[i].size))
            return known[i].packing;
    return FW_NOT_PACKED;
}

const char *fw_packing_name(fw_packing packing) {
    static const char *const names[] = {"gzip", "zlib", "zstd", "xz", "UTF-16", "plain"};
    return names[packing];
}

fw_unpacker *fw_unpacker_new(fw_packing packing) {
    fw_unpacker *self = fw_alloc(sizeof *self);
    self->packing = packing;
    self->is_between_streams = true;
    if (packing == FW_PACKED_ZSTD)
        self->zstd = ZSTD_createDCtx();
    else if (packing != FW_PACKED_XZ && packing != FW_PACKED_UTF16)
        inflateInit2(&self->zlib, MAX_WBITS + (packing == FW_PACKED_GZIP ? GZIP_HEADER : 0));
    return self;
}

void fw_unpacker_free(fw_unpacker *unpacker) {
    if (!unpacker)
        return;
    if (unpacker->packing == FW_PACKED_ZSTD)
        ZSTD_freeDCtx(unpacker->zstd);
    else if (unpacker->packing == FW_PACKED_XZ)
        lzma_end(&unpacker->xz);
    else if (unpacker->packing != FW_PACKED_UTF16)
        inflateEnd(&unpacker->zlib);
    free(unpacker);
}

/* What is left of each side. */
typedef struct {
    const uint8_t *in;
    uint8_t *out;
    size_t in_bytes, out_bytes;
} step;

static fw_unpack_result step_zlib(fw_unpacker *self, step *s) {
    z_stream *z = &self->zlib;
    if (self->is_between_streams)
        inflateReset(z);
    z->next_in = s->in;
    z->avail_in = (uInt)s->in_bytes;
    z->next_out = s->out;
    z->avail_out = (uInt)s->out_bytes;
    int status = inflate(z, Z_NO_FLUSH);
    s->in_bytes = z->avail_in;
    s->out_bytes = z->avail_out;
    if (status == Z_STREAM_END)
        return FW_UNPACK_END;
    return status == Z_OK || status == Z_BUF_ERROR ? FW_UNPACK_MORE : FW_UNPACK_DAMAGED;
}

static fw_unpack_result step_zstd(fw_unpacker *self, step *s) {
    ZSTD_inBuffer in = {s->in, s->in_bytes};
    ZSTD_outBuffer out = {s->out, s->out_bytes};
    size_t wanted = ZSTD_decompressStream(self->zstd, &out, &in);
    s->in_bytes -= in.pos;
    s->out_bytes -= out.pos;
    return ZSTD_isError(wanted) ? FW_UNPACK_DAMAGED : wanted ? FW_UNPACK_MORE : FW_UNPACK_END;
}

static fw_unpack_result step_xz(fw_unpacker *self, step *s) {
    lzma_stream *xz = &self->xz;
    if (self->is_between_streams && lzma_stream_decoder(xz, XZ_MEMORY_BYTES, 0) != LZMA_OK)
        return FW_UNPACK_DAMAGED;
    xz->next_in = s->in;
    xz->avail_in = s->in_bytes;
    xz->next_out = s->out;
    xz->avail_out = s->out_bytes;
    lzma_ret status = lzma_code(xz, LZMA_RUN);
    s->in_bytes = xz->avail_in;
    s->out_bytes = xz->avail_out;
    if (status == LZMA_STREAM_END)
        return FW_UNPACK_END;
    return status == LZMA_OK || status == LZMA_BUF_ERROR ? FW_UNPACK_MORE : FW_UNPACK_DAMAGED;
}

static uint16_t peek_unit(const fw_unpacker *self, const uint8_t *at) {
    return (uint16_t)(at[self->utf16.is_big_endian] | at[!self->utf16.is_big_endian] << 8);
}

static fw_unpack_result step_utf16(fw_unpacker *self, step *s) {
    enum { HALF_MASK = 0xfc00, FIRST_HALF = 0xd800, SECOND_HALF = 0xdc00, MOST_BYTES_A_UNIT = 3 };
    size_t pos = 0;
    if (!self->utf16.has_mark && s->in_bytes >= 2) {
        self->utf16.has_mark = true;
        self->utf16.is_big_endian = *s->in == 0xfe;
        pos = 2;
    }
    fw_buffer units = {0}, text = {0};
    size_t end = FW_MIN(s->in_bytes, s->out_bytes / MOST_BYTES_A_UNIT * 2);
    bool is_sound = true;
    for (size_t size; pos + 2 <= end; pos += size) {
        unsigned kind = peek_unit(self, s->in + pos) & HALF_MASK;
        size = kind == FIRST_HALF ? 4 : 2;
        if (pos + size > end)
            break;
        is_sound =
            ((peek_unit(self, s->in + pos + size - 2) & HALF_MASK) == SECOND_HALF) == (size == 4);
        if (!is_sound)
            break;
        for (size_t i = 0; i < size; i += 2)
            fw_store_le(fw_buffer_room(&units, size) + i, peek_unit(self, s->in + pos + i), 2);
        units.size += size;
    }
    fw_put_utf16(&text, fw_reader_of(units.data, units.size));
    memcpy(s->out, fw_buffer_text(&text), text.size);
    s->in_bytes -= pos;
    s->out_bytes -= text.size;
    fw_buffer_free(&units);
    fw_buffer_free(&text);
    return !is_sound ? FW_UNPACK_DAMAGED : s->in_bytes ? FW_UNPACK_MORE : FW_UNPACK_END;
}

fw_unpack_result fw_unpack(fw_unpacker *unpacker, fw_reader *in, fw_buffer *out, size_t room) {
    static fw_unpack_result (*const steps[])(fw_unpacker *, step *) = {
        step_zlib, step_zlib, step_zstd, step_xz, step_utf16};
    size_t offered = FW_MIN(fw_reader_left(in), UINT_MAX);
    room = FW_MIN(room, UINT_MAX);
    step s = {in->data + in->pos, fw_buffer_room(out, room), offered, room};
    fw_unpack_result result = steps[unpacker->packing](unpacker, &s);
    in->pos += offered - s.in_bytes;
    out->size += room - s.out_bytes;
    unpacker->is_between_streams = result == FW_UNPACK_END;
    return result;
}

bool fw_unpack_all(fw_packing packing, fw_reader in, size_t limit, fw_buffer *out) {
    fw_unpacker *unpacker = fw_unpacker_new(packing);
    fw_unpack_result result = FW_UNPACK_MORE;
    out->size = 0;
    for (bool moved = true; result == FW_UNPACK_MORE && moved && out->size <= limit;) {
        size_t before = out->size + in.pos;
        result = fw_unpack(unpacker, &in, out, FW_MIN(limit - out->size, STEP_BYTES) + 4);
        moved = out->size + in.pos != before;
    }
    fw_unpacker_free(unpacker);
    return result == FW_UNPACK_END && out->size <= limit;
}
