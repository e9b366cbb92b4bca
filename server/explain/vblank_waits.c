#include "base/units.h"
#include "explain/devices.h"
#include "query/event_order.h"

enum { MAX_VBLANKS = 1 << 16 };

typedef FW_ARRAY(int64_t) times;

/* Gives each display's times, by its track. */
static void read_vblanks(const fw_baseline *baseline, fw_map *displays) {
    fw_item_filter filter = {1U << FW_ITEM_INSTANT, baseline->whole.begin_ns,
                             fw_time_add(baseline->whole.end_ns, FW_MS),
                             .tracks = 1U << FW_TRACK_DISPLAY};
    fw_event_order *order = fw_event_order_open(baseline->context, &filter);
    size_t count = 0;
    for (fw_item item; count < MAX_VBLANKS && fw_event_order_next(order, &item); count++) {
        if (item.kind != FW_ITEM_INSTANT)
            continue;
        uint64_t key =
            (uint64_t)(item.stream - baseline->context->capture->streams.items) << 32 | item.track;
        times *vblanks = fw_map_pointer(displays, key);
        if (!vblanks) {
            vblanks = fw_alloc(sizeof *vblanks);
            fw_map_set_pointer(displays, key, vblanks);
        }
        FW_PUSH(*vblanks, item.start_ns);
    }
    fw_event_order_close(order);
}

/* From the first intervals; 0 if there are too few. */
static int64_t period_of(const times *vblanks) {
    fw_baseline intervals = {.count = FW_MIN(vblanks->count, FW_MAX_WINDOWS)};
    fw_amounts ns = {0};
    for (size_t i = 1; i < intervals.count; i++)
        ns.in[i] = vblanks->items[i] - vblanks->items[i - 1];
    return intervals.count > 2 ? fw_usual(&intervals, &ns) : 0;
}

static bool is_whole_periods(int64_t ns, int64_t period_ns) {
    int64_t over_ns = ns % period_ns;
    return ns > period_ns / 2 && FW_MIN(over_ns, period_ns - over_ns) <= period_ns / 5;
}

static bool follows_vblank(const times *vblanks, int64_t time_ns, int64_t period_ns) {
    for (size_t i = 0; i < vblanks->count; i++)
        if (vblanks->items[i] <= fw_time_add(time_ns, period_ns / 32) &&
            vblanks->items[i] >= fw_time_add(time_ns, -period_ns / 6))
            return true;
    return false;
}

/* No longer than a frame; or longer, but in the place where every frame waits. */
static bool may_await_vblank(const fw_baseline *baseline, const fw_suspect *suspect) {
    bool is_short = suspect->ns.in[0] - baseline->typical_ns <= baseline->typical_ns / 8;
    if (!fw_may_await_device(suspect))
        return is_short && suspect->zone && fw_may_be_waiting(suspect);
    return is_short || fw_usual(baseline, suspect->zone ? &suspect->ns : &suspect->function_ns) > 0;
}

void fw_blame_vblanks(const fw_baseline *baseline, fw_suspects *suspects) {
    fw_map displays = {0};
    read_vblanks(baseline, &displays);
    FW_MAP_EACH(slot, &displays) {
        times *vblanks = slot->pointer;
        int64_t period_ns = period_of(vblanks);
        bool keeps_step = period_ns > 0 && is_whole_periods(baseline->typical_ns, period_ns) &&
                          is_whole_periods(baseline->excess_ns, period_ns);
        for (size_t i = 0; keeps_step && i < suspects->count; i++) {
            fw_suspect *suspect = &suspects->items[i];
            if (may_await_vblank(baseline, suspect) &&
                follows_vblank(vblanks, suspect->share.to_ns, period_ns)) {
                suspect->kind = FW_HITCH_VSYNC;
                suspect->period_ns = period_ns;
            }
        }
        free(vblanks->items);
    }
    fw_map_free_all(&displays);
}
