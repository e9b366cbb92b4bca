#include "wire/block_codec.h"

#include <string.h>
#define ZSTD_STATIC_LINKING_ONLY /* For the name of one parameter; no static linking is needed. */
#include <zstd.h>

#include "wire/bulk.h"
#include "wire/columns.h"

enum { TOKENS, DELTAS_LOW, DELTAS_HIGH, ESCAPES, PLAIN_COLUMNS };
enum {
    ESCAPED = 0xffff,
    MAX_ESCAPE_BYTES = 10,
    SMALLEST_COMPRESSED = 48,
    MAX_UNIT_SHIFT = 20,
};

struct fw_block_codec {
    ZSTD_CCtx *matching, *long_matching, *entropy_only;
    ZSTD_DCtx *inflating;
    fw_buffer columns[PLAIN_COLUMNS], packed;
    bool trusts_payloads;
};

fw_block_codec *fw_block_codec_new(void) {
    return fw_alloc(sizeof(fw_block_codec));
}

void fw_block_codec_trust_payloads(fw_block_codec *codec, bool trusts) {
    codec->trusts_payloads = trusts;
}

void fw_block_codec_free(fw_block_codec *codec) {
    if (!codec)
        return;
    ZSTD_freeCCtx(codec->matching);
    ZSTD_freeCCtx(codec->long_matching);
    ZSTD_freeCCtx(codec->entropy_only);
    ZSTD_freeDCtx(codec->inflating);
    for (size_t i = 0; i < PLAIN_COLUMNS; i++)
        fw_buffer_free(&codec->columns[i]);
    fw_buffer_free(&codec->packed);
    free(codec);
}

static ZSTD_CCtx *new_compressor(int level) {
    ZSTD_CCtx *context = ZSTD_createCCtx();
    if (context) {
        ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, level);
        ZSTD_CCtx_setParameter(context, ZSTD_c_contentSizeFlag, 0);
        ZSTD_CCtx_setParameter(context, ZSTD_c_literalCompressionMode, 1);
    }
    return context;
}

/* For columns of few distinct values, where a short match costs more than it saves. */
static ZSTD_CCtx *new_long_matcher(void) {
    ZSTD_CCtx *context = new_compressor(1);
    if (context) {
        ZSTD_CCtx_setParameter(context, ZSTD_c_minMatch, 7);
        ZSTD_CCtx_setParameter(context, ZSTD_c_hashLog, 12);
    }
    return context;
}

/* By about 256 samples, an odd distance apart so that they meet both begins and ends. */
static bool is_mostly_zero(const fw_buffer *column) {
    size_t stride = column->size / 256 | 1, others = 0;
    for (size_t i = 0; i < column->size; i += stride)
        others += column->data[i] != 0;
    return others * stride < column->size / 16;
}

static void put_column(fw_block_codec *codec, ZSTD_CCtx *compressor, const fw_buffer *column,
                       fw_buffer *out) {
    fw_put_varint(out, column->size);
    size_t packed = column->size;
    if (compressor && column->size >= SMALLEST_COMPRESSED) {
        size_t bound = ZSTD_compressBound(column->size);
        packed = ZSTD_compress2(compressor, fw_buffer_room(&codec->packed, bound), bound,
                                column->data, column->size);
    }
    if (!ZSTD_isError(packed) && packed < column->size)
        fw_put_counted(out, codec->packed.data, packed);
    else
        fw_put_counted(out, column->data, column->size);
}

static uint8_t *size_column(fw_buffer *column, size_t size) {
    column->size = 0;
    fw_buffer_room(column, size);
    column->size = size;
    return column->data;
}

static size_t split_tokens(const fw_block *block, fw_buffer *column) {
    const uint32_t *restrict tokens = block->tokens;
    size_t count = block->count, narrowed = 0;
#ifdef FW_AVX2
    if (fw_has_avx2())
        narrowed = fw_bulk_narrow_tokens(tokens, count, size_column(column, count));
#endif
    uint32_t bits = 0;
    for (size_t i = narrowed; i < count; i++)
        bits |= tokens[i];
    size_t width = bits > UINT16_MAX ? 3 : bits > UINT8_MAX ? 2 : 1;
    uint8_t *restrict out = size_column(column, count * width);
    if (width == 1)
        for (size_t i = narrowed; i < count; i++)
            out[i] = (uint8_t)tokens[i];
    else
        for (size_t i = 0; i < count; i++)
            fw_store_le(out + i * width, tokens[i], width);
    return width;
}

/* Returns the index of the first step that needs an escape. Apart, it runs in registers. */
__attribute__((noinline)) static size_t split_short_steps(const int64_t *restrict times, size_t i,
                                                          size_t count, int shift,
                                                          uint8_t *restrict low,
                                                          uint8_t *restrict high) {
#ifdef FW_AVX2
    if (fw_has_avx2())
        i = fw_bulk_split_steps(times, i, count, shift, low, high);
#endif
    for (; i < count; i++) {
        uint64_t units = (uint64_t)(times[i] - times[i - 1]) >> shift;
        if (units >= ESCAPED)
            break;
        low[i] = (uint8_t)units;
        high[i] = (uint8_t)(units >> 8);
    }
    return i;
}

/* Of the largest power of two that divides every step. */
static int unit_shift(const int64_t *times, size_t count) {
    uint64_t bits = (uint64_t)1 << MAX_UNIT_SHIFT;
    size_t i = 0;
#ifdef FW_AVX2
    if (fw_has_avx2())
        i = fw_bulk_changing_bits(times, count, &bits);
#endif
    for (; i < count; i++)
        bits |= (uint64_t)(times[i] ^ times[0]);
    return __builtin_ctzll(bits);
}

/* Returns the unit of the steps. */
static int64_t split_times(const fw_block *block, fw_buffer *columns) {
    const int64_t *restrict times = block->times;
    size_t count = block->count;
    int shift = unit_shift(times, count);
    int64_t unit = (int64_t)1 << shift;
    uint8_t *restrict low = size_column(&columns[DELTAS_LOW], count);
    uint8_t *restrict high = size_column(&columns[DELTAS_HIGH], count);
    columns[ESCAPES].size = 0;
    if (count)
        low[0] = high[0] = 0;
    for (size_t i = 1; (i = split_short_steps(times, i, count, shift, low, high)) < count; i++) {
        fw_put_signed(&columns[ESCAPES], (times[i] - times[i - 1]) / unit);
        low[i] = high[i] = UINT8_MAX;
    }
    return unit;
}

/* Each span starts after its parent's finished children, so every number here is a length. */
void fw_put_open_spans(fw_buffer *out, const fw_span_stack *open) {
    fw_put_varint(out, open->count);
    int64_t floor_ns = -FW_MAX_TIME_NS;
    for (size_t i = 0; i < open->count; i++) {
        const fw_open_span *span = &open->items[i];
        fw_put_varint(out, span->description);
        fw_put_varint(out, (uint64_t)(span->start_ns - floor_ns));
        fw_put_varint(out, (uint64_t)span->children_ns);
        floor_ns = span->start_ns + span->children_ns;
    }
}

void fw_block_encode(fw_block_codec *codec, const fw_block *block, fw_buffer *out) {
    if (!codec->matching) {
        codec->matching = new_compressor(1);
        codec->long_matching = new_long_matcher();
        /* Time steps seldom repeat in runs: looking for matches costs time and finds nothing. */
        codec->entropy_only = new_compressor(-1000);
    }
    fw_buffer *columns = codec->columns;
    fw_put_varint(out, block->track);
    fw_put_varint(out, block->kind);
    fw_put_varint(out, block->thread);
    fw_put_open_spans(out, &block->open);
    fw_put_varint(out, block->count);
    fw_put_signed(out, block->count ? block->times[0] : 0);
    fw_put_varint(out, (uint64_t)split_times(block, columns));
    fw_put_varint(out, split_tokens(block, &columns[TOKENS]));
    put_column(codec, codec->long_matching, &columns[TOKENS], out);
    put_column(codec, codec->entropy_only, &columns[DELTAS_LOW], out);
    bool has_runs = is_mostly_zero(&columns[DELTAS_HIGH]);
    put_column(codec, has_runs ? codec->long_matching : codec->entropy_only, &columns[DELTAS_HIGH],
               out);
    put_column(codec, codec->entropy_only, &columns[ESCAPES], out);
    put_column(codec, codec->matching, &block->payloads, out);
}

static int64_t read_later_time(fw_reader *r, int64_t from_ns) {
    uint64_t length = fw_read_varint(r);
    if (length <= (uint64_t)(FW_MAX_TIME_NS - from_ns))
        return from_ns + (int64_t)length;
    r->failed = true;
    return from_ns;
}

int64_t fw_read_open_spans(fw_reader *r, fw_span_stack *open) {
    open->count = 0;
    int64_t floor_ns = -FW_MAX_TIME_NS;
    for (uint32_t left = fw_read_up_to(r, FW_MAX_DEPTH); left && !r->failed; left--) {
        uint32_t description = fw_read_up_to(r, FW_MAX_DESCRIPTIONS);
        int64_t start_ns = read_later_time(r, floor_ns);
        floor_ns = read_later_time(r, start_ns);
        FW_PUSH(*open, (fw_open_span){description, start_ns, floor_ns - start_ns});
    }
    return floor_ns;
}

static bool read_column(fw_block_codec *codec, fw_reader *r, size_t smallest, size_t largest,
                        fw_buffer *column) {
    size_t size = fw_read_up_to(r, (uint32_t)largest);
    fw_reader stored = fw_read_counted(r);
    if (r->failed || size < smallest)
        return false;
    uint8_t *out = size_column(column, size);
    if (stored.size == size) {
        memcpy(out, stored.data, size);
        return true;
    }
    if (!codec->inflating)
        codec->inflating = ZSTD_createDCtx();
    return codec->inflating &&
           ZSTD_decompressDCtx(codec->inflating, out, size, stored.data, stored.size) == size;
}

/* Small steps add up to under 2^62 in a block, so checking at each escape and at the end is enough.
 */
static bool join_times(const fw_buffer *columns, int64_t time, int64_t unit, fw_block *block,
                       bool *in_order) {
    const fw_steps steps = {columns[DELTAS_LOW].data, columns[DELTAS_HIGH].data, block->count,
                            (uint32_t)unit};
    fw_reader escapes = fw_reader_of(columns[ESCAPES].data, columns[ESCAPES].size);
    for (size_t i = 0; (i = fw_join_steps(&steps, i, &time, block->times)) < steps.count; i++) {
        int64_t units = fw_read_signed(&escapes), step;
        if (!fw_time_is_valid(time) || __builtin_mul_overflow(units, unit, &step) ||
            __builtin_add_overflow(time, step, &time) || !fw_time_is_valid(time))
            return false;
        *in_order &= units >= 0;
        block->times[i] = time;
    }
    return !escapes.failed && fw_time_is_valid(time);
}

static bool spans_run_forward(const fw_block *block, int64_t floor_ns) {
    for (size_t i = 0; i < block->count; i++) {
        if (fw_token_has_payload(block->tokens[i]))
            continue;
        if (block->times[i] < floor_ns)
            return false;
        floor_ns = block->times[i];
    }
    return true;
}

static bool payloads_parse(const fw_block *block) {
    fw_block_cursor cursor;
    fw_block_cursor_start(&cursor, block);
    fw_event event;
    for (size_t i = 0; i < block->count; i++)
        if (fw_token_has_payload(block->tokens[i]) && !fw_block_payload_event(&cursor, i, &event))
            return false;
    return true;
}

/* Returns what is wrong, or NULL. */
static const char *decode(fw_block_codec *codec, fw_reader *r, fw_block *block) {
    fw_buffer *columns = codec->columns;
    block->track = fw_read_up_to(r, FW_MAX_ID);
    block->kind = (fw_track_kind)fw_read_up_to(r, UINT8_MAX);
    block->thread = fw_read_up_to(r, FW_MAX_ID);
    int64_t floor_ns = fw_read_open_spans(r, &block->open);
    size_t count = fw_read_up_to(r, FW_MAX_BLOCK_EVENTS);
    int64_t first_ns = fw_read_signed(r);
    int64_t unit = fw_read_up_to(r, 1000000000);
    size_t width = fw_read_up_to(r, 3);
    if (r->failed || !width || !fw_time_is_valid(first_ns))
        return "its header is cut short or out of range";
    if (!read_column(codec, r, count * width, count * width, &columns[TOKENS]) ||
        !read_column(codec, r, count, count, &columns[DELTAS_LOW]) ||
        !read_column(codec, r, count, count, &columns[DELTAS_HIGH]) ||
        !read_column(codec, r, 0, count * MAX_ESCAPE_BYTES, &columns[ESCAPES]) ||
        !read_column(codec, r, 0, FW_MAX_BLOCK_PAYLOAD_BYTES, &block->payloads))
        return "a column is cut short, too large or does not decompress";
    fw_block_reserve(block, count);
    block->count = count;
    fw_token_tally tally = {(uint32_t)block->open.count};
    fw_join_tokens(columns[TOKENS].data, width, count, block->tokens, &tally);
    bool in_order = first_ns >= floor_ns;
    if (!join_times(columns, first_ns, unit, block, &in_order))
        return "a time is out of range";
    if (tally.is_malformed)
        return "its spans do not nest";
    if (!in_order && !spans_run_forward(block, floor_ns))
        return "a span ends before it begins";
    return !tally.has_payloads || codec->trusts_payloads || payloads_parse(block)
               ? NULL
               : "an event is malformed";
}

bool fw_block_decode(fw_block_codec *codec, fw_reader body, fw_block *block, fw_error *err) {
    fw_block_clear(block);
    const char *problem = decode(codec, &body, block);
    if (!problem)
        return true;
    fw_block_clear(block);
    return fw_fail(err, "a block is malformed: %s", problem);
}
