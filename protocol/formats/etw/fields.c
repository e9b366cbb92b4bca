#include "base/units.h"
#include "formats/etw/parts.h"
#include "model/limits.h"

int64_t fw_etw_time(const fw_etw_clock *clock, int64_t ticks) {
    enum { USUAL_RATE = 10000000 };
    __extension__ typedef __int128 wide;
    wide elapsed = (wide)ticks - clock->origin_ticks;
    wide ns = elapsed * (FW_SECOND / USUAL_RATE);
    if (clock->ticks_per_second != USUAL_RATE) {
        wide rate = FW_MAX(clock->ticks_per_second, 1);
        ns = (elapsed * FW_SECOND - (elapsed < 0 ? rate - 1 : 0)) / rate;
    }
    ns += clock->origin_ns;
    return (int64_t)FW_MAX(FW_MIN(ns, FW_MAX_TIME_NS), -FW_MAX_TIME_NS);
}

fw_guid fw_read_guid(fw_reader *r) {
    fw_guid guid = {0};
    const uint8_t *bytes = fw_read_bytes(r, sizeof guid);
    if (bytes)
        memcpy(&guid, bytes, sizeof guid);
    return guid;
}

static fw_reader take_text(fw_reader *r, size_t size, size_t unit) {
    fw_reader text = fw_reader_of(r->data + r->pos, size);
    r->pos += FW_MIN(size + unit, fw_reader_left(r));
    return text;
}

fw_reader fw_read_wide_text(fw_reader *r) {
    size_t left = fw_reader_left(r), size = 0;
    if (!left)
        return fw_reader_of(NULL, 0);
    while (size + 2 <= left && fw_load_le(r->data + r->pos + size, 2))
        size += 2;
    return take_text(r, size, 2);
}

fw_reader fw_read_narrow_text(fw_reader *r) {
    size_t left = fw_reader_left(r);
    if (!left)
        return fw_reader_of(NULL, 0);
    return take_text(r, strnlen((const char *)r->data + r->pos, left), 1);
}
