/* The decoder's part for the graphics providers: hands each event to its taker. */
#include "formats/etw/graphics/state.h"

typedef struct {
    fw_gfx_taker *take;
    uint8_t known_version; /* Of a later one, the same leading fields are read. */
} event_kind;

static const event_kind dxgkrnl_kinds[] = {
    [FW_DXGK_VSYNC_DPC] = {fw_gfx_on_vsync, 0},
    [FW_DXGK_SELECT_CONTEXT] = {fw_gfx_on_select_context, 0},
    [FW_DXGK_DEVICE_CREATED] = {fw_gfx_on_device, 1},
    [FW_DXGK_DEVICE_DESTROYED] = {fw_gfx_on_device, 1},
    [FW_DXGK_DEVICE_RUNDOWN] = {fw_gfx_on_device, 1},
    [FW_DXGK_CONTEXT_CREATED] = {fw_gfx_on_context, 0},
    [FW_DXGK_CONTEXT_DESTROYED] = {fw_gfx_on_context, 0},
    [FW_DXGK_CONTEXT_RUNDOWN] = {fw_gfx_on_context, 0},
    [FW_DXGK_MMIO_FLIP] = {fw_gfx_on_mmio_flip, 0},
    [FW_DXGK_FLIP] = {fw_gfx_on_flip, UINT8_MAX},
    [FW_DXGK_TOKEN_QUEUED] = {fw_gfx_on_token_queued, 1},
    [FW_DXGK_TOKEN_TAKEN] = {fw_gfx_on_token_taken, 1},
    [FW_DXGK_DMA_QUEUED] = {fw_gfx_on_dma_queued, 1},
    [FW_DXGK_DMA_INTERRUPT] = {fw_gfx_on_dma_interrupt, 1},
    [FW_DXGK_PACKET_SUBMITTED] = {fw_gfx_on_submitted, 1},
    [FW_DXGK_PACKET_RETIRED] = {fw_gfx_on_retired, 1},
    [FW_DXGK_VSYNC_INTERRUPT] = {fw_gfx_on_vsync_interrupt, 0},
    [FW_DXGK_PRESENT] = {fw_gfx_on_kernel_present, 1},
    [FW_DXGK_TOKEN_QUEUED_DETAILED] = {fw_gfx_on_token_queued, 1},
    [FW_DXGK_NODE_METADATA] = {fw_gfx_on_node, 0},
    [FW_DXGK_FLIP_OVERLAY] = {fw_gfx_on_flip, UINT8_MAX},
    [FW_DXGK_MMIO_FLIP_OVERLAY] = {fw_gfx_on_mmio_overlay_flip, 2},
    [FW_DXGK_INDEPENDENT_FLIP] = {fw_gfx_on_independent_flip, 1},
    [FW_DXGK_VSYNC_PLANES] = {fw_gfx_on_planes, 2},
    [FW_DXGK_HSYNC_PLANES] = {fw_gfx_on_planes, 0},
    [FW_DXGK_HW_QUEUE_CREATED] = {fw_gfx_on_hw_queue, 0},
    [FW_DXGK_HW_QUEUE_RUNDOWN] = {fw_gfx_on_hw_queue, 0},
};
static const event_kind dxgi_kinds[] = {
    [FW_DXGI_PRESENT] = {fw_gfx_on_present_call, 0},
    [FW_DXGI_PRESENT_RETURNS] = {fw_gfx_on_present_return, 0},
    [FW_DXGI_OVERLAY_PRESENT] = {fw_gfx_on_present_call, 0},
    [FW_DXGI_OVERLAY_PRESENT_RETURNS] = {fw_gfx_on_present_return, 0},
};
static const event_kind d3d9_kinds[] = {
    [FW_D3D9_PRESENT] = {fw_gfx_on_present_call, 0},
    [FW_D3D9_PRESENT_RETURNS] = {fw_gfx_on_present_return, 0},
};
static const event_kind steamvr_kinds[] = {{fw_gfx_on_steamvr, 1}};

static const struct {
    const event_kind *kinds;
    size_t count;
} providers[FW_ETW_GRAPHICS_PROVIDERS] = {
    [FW_ETW_DXGKRNL] = {dxgkrnl_kinds, FW_COUNT(dxgkrnl_kinds)},
    [FW_ETW_DXGI] = {dxgi_kinds, FW_COUNT(dxgi_kinds)},
    [FW_ETW_D3D9] = {d3d9_kinds, FW_COUNT(d3d9_kinds)},
    [FW_ETW_STEAMVR] = {steamvr_kinds, FW_COUNT(steamvr_kinds)},
    [FW_ETW_STEAMVR_LATER] = {steamvr_kinds, FW_COUNT(steamvr_kinds)},
};

fw_gfx_submitter fw_gfx_submitter_of(fw_gfx *gfx, const fw_gfx_event *event) {
    const fw_thread *thread =
        fw_etw_thread(gfx->context, event->record->pid, event->record->tid, event->time_ns);
    return (fw_gfx_submitter){thread ? thread->process : 0, thread ? thread->id : 0,
                              event->time_ns};
}

fw_gfx_thread *fw_gfx_thread_of(fw_gfx *gfx, const fw_gfx_event *event) {
    return fw_recent_get(&gfx->threads, event->record->tid, sizeof(fw_gfx_thread));
}

fw_gfx_thread *fw_gfx_shown_thread(fw_gfx *gfx, const fw_gfx_event *event) {
    if (!fw_etw_is_recorded(gfx->context, event->record->pid))
        return NULL;
    fw_gfx_submitter who = fw_gfx_submitter_of(gfx, event);
    if (!who.thread)
        return NULL;
    fw_gfx_thread *shown = fw_gfx_thread_of(gfx, event);
    if (shown->thread == who.thread)
        return shown;
    fw_sink *sink = gfx->board->sink;
    if (shown->track && !shown->has_pairs)
        sink->ops->close_track(sink, shown->track);
    fw_track_def track = {0, FW_TRACK_THREAD, .process = who.process, .thread = who.thread};
    *shown = (fw_gfx_thread){who.thread, fw_board_add_track(gfx->board, &track)};
    return shown;
}

static void *open_part(fw_etw_context *context) {
    fw_gfx *gfx = fw_alloc(sizeof *gfx);
    gfx->context = context;
    gfx->board = gfx->pairs.board = gfx->jobs.board = gfx->displays.board = context->board;
    return gfx;
}

static const event_kind *kind_of(const fw_etw_record *record) {
    for (unsigned i = 0; !record->is_classic && i < FW_COUNT(providers); i++)
        if (fw_etw_is_from(record, i))
            return record->id < providers[i].count ? &providers[i].kinds[record->id] : NULL;
    return NULL;
}

static bool take(void *part, const fw_etw_record *record, int64_t time_ns) {
    fw_gfx *gfx = part;
    const event_kind *kind = kind_of(record);
    if (!kind || !kind->take || record->schema.size)
        return false;
    fw_gfx_event event = {record, time_ns, record->payload};
    kind->take(gfx, &event);
    gfx->context->malformed += event.fields.failed;
    gfx->context->newer_than_known += record->version > kind->known_version;
    return true;
}

static void end_what_is_open(void *part, int64_t time_ns) {
    fw_gfx *gfx = part;
    gfx->losses++;
    fw_gfx_cut_calls(gfx, time_ns);
    fw_pairs_finish(&gfx->pairs, time_ns);
    fw_gpu_jobs_abandon(&gfx->jobs);
    fw_gfx_forget_flips(gfx);
}

static void finish(void *part, int64_t time_ns) {
    fw_gfx *gfx = part;
    end_what_is_open(gfx, time_ns);
    fw_gpu_jobs_finish(&gfx->jobs);
    fw_gfx_finish_vblanks(gfx);
    gfx->context->frames += gfx->displays.frames;
}

static void close_part(void *part) {
    fw_gfx *gfx = part;
    fw_gfx_forget_flips(gfx);
    fw_recent *tables[] = {&gfx->threads, &gfx->presenters, &gfx->devices, &gfx->gpu_contexts,
                           &gfx->engines, &gfx->targets,    &gfx->sources};
    for (size_t i = 0; i < FW_COUNT(tables); i++)
        fw_recent_free(tables[i]);
    fw_map_free(&gfx->adapters);
    fw_map_free(&gfx->set_names);
    fw_pairs_free(&gfx->pairs);
    fw_gpu_jobs_free(&gfx->jobs);
    fw_displays_free(&gfx->displays);
    fw_buffer_free(&gfx->text);
    free(gfx);
}

const fw_etw_part fw_etw_graphics_part = {open_part, take, end_what_is_open, finish, close_part};
