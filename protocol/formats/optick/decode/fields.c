#include "formats/optick/decode/fields.h"

#include "base/text.h"
#include "base/units.h"

__extension__ typedef __int128 wide;

const uint8_t *fw_optick_bytes(fw_optick_fields *in, size_t count) {
    const uint8_t *bytes = in->failed || count > in->left ? NULL : fw_input_take(in->input, count);
    in->failed = !bytes;
    in->left -= bytes ? count : 0;
    return bytes;
}

void fw_optick_skip(fw_optick_fields *in, uint64_t count) {
    in->failed = in->failed || count > in->left || !fw_input_skip(in->input, count);
    in->left -= in->failed ? 0 : count;
}

uint64_t fw_optick_number(fw_optick_fields *in, size_t width) {
    const uint8_t *bytes = fw_optick_bytes(in, width);
    return bytes ? fw_load_le(bytes, width) : 0;
}

float fw_optick_float(fw_optick_fields *in) {
    uint32_t bits = fw_optick_u32(in);
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

uint32_t fw_optick_count(fw_optick_fields *in, size_t item_bytes) {
    uint32_t count = fw_optick_u32(in);
    in->failed |= count > in->left / item_bytes;
    return in->failed ? 0 : count;
}

const char *fw_optick_string(fw_optick_fields *in, fw_optick_text out) {
    size_t size = fw_optick_count(in, 1), kept = FW_MIN(size, FW_MAX_TEXT_BYTES);
    const uint8_t *bytes = kept ? fw_optick_bytes(in, kept) : NULL;
    if (bytes)
        memcpy(out, bytes, kept);
    out[bytes ? kept : 0] = 0;
    fw_optick_skip(in, size - kept);
    return out;
}

const char *fw_optick_wide_string(fw_optick_fields *in, fw_optick_text out) {
    size_t size = fw_optick_count(in, 1), kept = FW_MIN(size, (size_t)2 * FW_MAX_TEXT_BYTES);
    const uint8_t *bytes = kept ? fw_optick_bytes(in, kept) : NULL;
    fw_buffer text = {0};
    fw_put_utf16(&text, fw_reader_of(bytes, bytes ? kept : 0));
    fw_text_set(out, sizeof(fw_optick_text), fw_buffer_text(&text));
    fw_buffer_free(&text);
    fw_optick_skip(in, size - kept);
    return out;
}

static int64_t time_of(fw_optick_fields *in, wide ticks) {
    fw_optick_clock *clock = in->clock;
    if (in->failed || ticks == -1 || ticks == INT64_MAX || ticks == INT64_MIN)
        return FW_OPTICK_NO_TIME;
    wide exact = clock->frequency == FW_SECOND ? ticks : ticks * FW_SECOND / clock->frequency;
    int64_t ns = (int64_t)FW_MAX(FW_MIN(exact, FW_MAX_TIME_NS), -FW_MAX_TIME_NS);
    if (clock->seeks_offset)
        clock->offset_ns = fw_time_clamp(clock->target_ns) - ns;
    clock->seeks_offset = false;
    return fw_time_add(ns, clock->offset_ns);
}

int64_t fw_optick_long_time(fw_optick_fields *in) {
    return time_of(in, (int64_t)fw_optick_number(in, 8));
}

int64_t fw_optick_time(fw_optick_fields *in) {
    if (in->clock->origin <= 0)
        return fw_optick_long_time(in);
    return time_of(in, ((wide)fw_optick_u32(in) << in->clock->shift) + in->clock->origin);
}

fw_optick_span fw_optick_times(fw_optick_fields *in) {
    int64_t start_ns = fw_optick_time(in);
    return (fw_optick_span){start_ns, fw_optick_time(in)};
}
