/* Vblanks. Up to three events report each one: the interrupt, its DPC, and the DPC's planes. A
 * display is a target of an adapter; flips name it by its source. */
#include "formats/etw/graphics/state.h"

typedef struct {
    bool has_number, has_dpcs, has_interrupt;
    unsigned number;
    int64_t interrupt_ns; /* Of one whose DPC has not come. */
} target;

typedef struct {
    int display;
    uint32_t frame_number;
    int64_t vblank_ns;
} source;

static target *read_target(fw_gfx *gfx, fw_gfx_event *event, uint64_t adapter) {
    uint64_t key = fw_hash_number(adapter, fw_gfx_u32(event));
    return event->fields.failed ? NULL : fw_recent_get(&gfx->targets, key, sizeof(target));
}

/* A display's number is its source's, or if another has that, the next that is free. */
static void add_vblank(fw_gfx *gfx, target *shown, uint32_t source_id, int64_t time_ns,
                       int64_t count) {
    if (!shown->has_number) {
        unsigned number = source_id < FW_MAX_DISPLAYS ? source_id : 0;
        while (number < FW_MAX_DISPLAYS && gfx->display_numbers >> number & 1)
            number++;
        if (number < FW_MAX_DISPLAYS)
            gfx->display_numbers |= UINT64_C(1) << number;
        shown->number = number;
        shown->has_number = true;
    }
    fw_displays_vblank(&gfx->displays, shown->number, time_ns, count);
}

static void settle_interrupt(fw_gfx *gfx, target *shown) {
    if (shown->has_interrupt && !shown->has_dpcs)
        add_vblank(gfx, shown, 0, shown->interrupt_ns, -1);
    shown->has_interrupt = false;
}

void fw_gfx_on_vsync_interrupt(fw_gfx *gfx, fw_gfx_event *event) {
    target *shown = read_target(gfx, event, fw_gfx_pointer(event));
    if (!shown)
        return;
    settle_interrupt(gfx, shown);
    shown->has_interrupt = true;
    shown->interrupt_ns = event->time_ns;
}

static int64_t time_of(const fw_gfx *gfx, const fw_gfx_event *event, const target *shown,
                       int64_t qpc_ticks) {
    const fw_etw_clock *clock = &gfx->context->options.clock;
    uint64_t distance = (uint64_t)FW_MAX(qpc_ticks, event->record->ticks) -
                        (uint64_t)FW_MIN(qpc_ticks, event->record->ticks);
    if (clock->is_qpc && qpc_ticks && distance < clock->ticks_per_second)
        return fw_etw_time(clock, qpc_ticks);
    return shown->has_interrupt ? shown->interrupt_ns : event->time_ns;
}

void fw_gfx_on_vsync(fw_gfx *gfx, fw_gfx_event *event) {
    uint64_t adapter = fw_gfx_pointer(event);
    target *shown = read_target(gfx, event, adapter);
    fw_gfx_skip(event, 8);
    uint32_t source_id = fw_gfx_u32(event);
    uint32_t frame_number = fw_gfx_u32(event);
    int64_t qpc_ticks = (int64_t)fw_gfx_u64(event);
    fw_gfx_pointer(event);
    fw_gfx_skip(event, 4);
    uint64_t fence = fw_gfx_u64(event);
    if (!shown || event->fields.failed)
        return;
    int64_t time_ns = time_of(gfx, event, shown, qpc_ticks);
    shown->has_dpcs = true;
    shown->has_interrupt = false;
    add_vblank(gfx, shown, source_id, time_ns, frame_number);
    source *latest =
        fw_recent_get(&gfx->sources, fw_hash_number(adapter, source_id), sizeof *latest);
    *latest = (source){(int)shown->number, frame_number, time_ns};
    fw_gfx_on_screen(gfx, (uint32_t)(fence >> 32), latest->display, time_ns);
}

void fw_gfx_on_planes(fw_gfx *gfx, fw_gfx_event *event) {
    uint64_t adapter = fw_gfx_pointer(event);
    fw_gfx_skip(event, (size_t)fw_gfx_u32(event) * 8);
    const source *latest =
        fw_recent_find(&gfx->sources, fw_hash_number(adapter, fw_gfx_u32(event)));
    uint32_t frame_number = fw_gfx_u32(event);
    bool is_that_vblank =
        latest && latest->frame_number == frame_number && event->record->id == FW_DXGK_VSYNC_PLANES;
    for (uint32_t left = fw_gfx_u32(event); left && !event->fields.failed; left--)
        fw_gfx_on_screen(gfx, (uint32_t)(fw_gfx_u64(event) >> 32), latest ? latest->display : -1,
                         is_that_vblank ? latest->vblank_ns : event->time_ns);
}

int fw_gfx_display_of(fw_gfx *gfx, uint64_t adapter, uint32_t source_id) {
    const source *latest = fw_recent_find(&gfx->sources, fw_hash_number(adapter, source_id));
    return latest ? latest->display : -1;
}

void fw_gfx_finish_vblanks(fw_gfx *gfx) {
    FW_MAP_EACH(slot, &gfx->targets.entries) {
        settle_interrupt(gfx, fw_recent_value(slot));
    }
}
