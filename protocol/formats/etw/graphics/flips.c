/* The time from a present to the screen. A flip is followed by its packet's sequence number, which
 * is exact. A window's present has a token, which the compositor takes; that it is shown by the
 * compositor's next flip is an estimate. */
#include "formats/etw/graphics/state.h"

#include "base/units.h"

enum { MMIO_IMMEDIATE = 0x2, STATUS_WAITS_FOR_VSYNC = 5, STATUS_WAITS_FOR_HSYNC = 15 };
enum { MODEL_GDI = 1, MODEL_FLIP = 2, MODEL_CAPTURE = 5, MODEL_GDI_MEMORY = 6 };

typedef struct {
    fw_gfx_submitter submitter;
    bool is_immediate;
    fw_gfx_windows windows;
} flip;

typedef struct {
    fw_gfx_submitter submitter;
    uint64_t token;
} token_packet;

void fw_gfx_forget_flips(fw_gfx *gfx) {
    fw_recent_free(&gfx->flips);
    fw_recent_free(&gfx->tokens);
    fw_recent_free(&gfx->token_packets);
    gfx->composed.count = 0;
}

void fw_gfx_on_flip(fw_gfx *gfx, fw_gfx_event *event) {
    fw_gfx_thread_of(gfx, event)->is_flipping = true;
}

static flip *add_flip(fw_gfx *gfx, uint32_t sequence, fw_gfx_submitter submitter) {
    flip *added = fw_recent_get(&gfx->flips, sequence, sizeof *added);
    *added = (flip){submitter};
    return added;
}

void fw_gfx_present_packet(fw_gfx *gfx, const fw_gfx_event *event, uint64_t handle,
                           uint32_t sequence, bool is_flip) {
    fw_gfx_thread *thread = fw_gfx_thread_of(gfx, event);
    const fw_gfx_submitter *queued =
        thread->token ? fw_recent_find(&gfx->tokens, thread->token) : NULL;
    if (is_flip || thread->is_flipping) {
        flip *added = add_flip(gfx, sequence, fw_gfx_submitter_of(gfx, event));
        if (event->record->pid == gfx->compositor_pid) {
            added->windows = gfx->composed;
            gfx->composed.count = 0;
        }
    } else if (queued) {
        token_packet *packet =
            fw_recent_get(&gfx->token_packets, fw_hash_number(handle, sequence), sizeof *packet);
        *packet = (token_packet){*queued, thread->token};
    }
    thread->is_flipping = false;
    thread->token = 0;
}

void fw_gfx_on_token_queued(fw_gfx *gfx, fw_gfx_event *event) {
    fw_gfx_pointer(event);
    uint64_t token = fw_gfx_pointer(event);
    uint32_t model = fw_gfx_u32(event);
    if (event->fields.failed)
        return;
    fw_recent_remove(&gfx->tokens, token); /* They are used again within milliseconds. */
    if (model == MODEL_GDI || model == MODEL_CAPTURE || model == MODEL_GDI_MEMORY ||
        !fw_etw_is_recorded(gfx->context, event->record->pid))
        return;
    fw_gfx_submitter *queued = fw_recent_get(&gfx->tokens, token, sizeof *queued);
    *queued = fw_gfx_submitter_of(gfx, event);
    if (model == MODEL_FLIP)
        fw_gfx_thread_of(gfx, event)->token = token;
}

void fw_gfx_on_token_taken(fw_gfx *gfx, fw_gfx_event *event) {
    fw_gfx_pointer(event);
    uint64_t token = fw_gfx_pointer(event);
    const fw_gfx_submitter *queued = fw_recent_find(&gfx->tokens, token);
    if (event->fields.failed || !queued)
        return;
    gfx->compositor_pid = event->record->pid;
    /* A thread's earlier present that no flip has shown is replaced, and never seen. */
    fw_gfx_windows *composed = &gfx->composed;
    size_t place = 0;
    while (place < composed->count && composed->items[place].thread != queued->thread)
        place++;
    if (place < FW_MAX_COMPOSED_WINDOWS) {
        composed->items[place] = *queued;
        composed->count = FW_MAX(composed->count, place + 1);
    }
    fw_recent_remove(&gfx->tokens, token);
}

void fw_gfx_on_independent_flip(fw_gfx *gfx, fw_gfx_event *event) {
    uint64_t handle = fw_gfx_pointer(event);
    uint32_t sequence = fw_gfx_u32(event);
    uint64_t key = fw_hash_number(handle, sequence);
    const token_packet *packet = fw_recent_find(&gfx->token_packets, key);
    if (event->fields.failed || !packet)
        return;
    add_flip(gfx, sequence, packet->submitter);
    const fw_gfx_submitter *queued = fw_recent_find(&gfx->tokens, packet->token);
    if (queued && queued->time_ns == packet->submitter.time_ns)
        fw_recent_remove(&gfx->tokens, packet->token);
    fw_recent_remove(&gfx->token_packets, key);
}

static void write_span(fw_gfx *gfx, const char *name, const fw_gfx_submitter *from, int64_t time_ns,
                       const fw_tag *tags, size_t tag_count) {
    fw_track_def track = {0, FW_TRACK_ASYNC, "To screen", from->process};
    time_ns = FW_MAX(time_ns, from->time_ns);
    fw_sink_event(
        gfx->board->sink, fw_board_named_track(gfx->board, &track),
        &(fw_event){FW_EVENT_SPAN, time_ns,
                    fw_board_describe(gfx->board, &(fw_description_def){0, name, NULL, "Present"}),
                    .thread = from->thread, .duration_ns = time_ns - from->time_ns, .tags = tags,
                    .tag_count = tag_count});
}

void fw_gfx_on_screen(fw_gfx *gfx, uint32_t sequence, int display, int64_t time_ns) {
    const flip *shown = sequence ? fw_recent_find(&gfx->flips, sequence) : NULL;
    if (!shown)
        return;
    fw_tag tags[3] = {fw_gfx_tag(gfx, "sequence", sequence)};
    size_t count = 1;
    if (display >= 0)
        tags[count++] = fw_gfx_tag(gfx, "display", display);
    if (shown->is_immediate)
        tags[count++] = fw_gfx_tag(gfx, "immediate", 1);
    write_span(gfx, "Flip to screen", &shown->submitter, time_ns, tags, count);
    for (size_t i = 0; i < shown->windows.count; i++) {
        /* The compositor rests while a game has the whole screen, or the window is hidden. */
        if (shown->submitter.time_ns - shown->windows.items[i].time_ns < FW_SECOND)
            write_span(gfx, "Window to screen (estimate)", &shown->windows.items[i], time_ns, NULL,
                       0);
    }
    fw_recent_remove(&gfx->flips, sequence);
}

static void show_at_once(fw_gfx *gfx, const fw_gfx_event *event, uint64_t adapter, uint32_t source,
                         uint32_t sequence) {
    flip *shown = fw_recent_find(&gfx->flips, sequence);
    if (event->fields.failed || !shown)
        return;
    shown->is_immediate = true;
    fw_gfx_on_screen(gfx, sequence, fw_gfx_display_of(gfx, adapter, source), event->time_ns);
}

void fw_gfx_on_mmio_flip(fw_gfx *gfx, fw_gfx_event *event) {
    uint64_t adapter = fw_gfx_pointer(event);
    uint32_t source = fw_gfx_u32(event);
    uint32_t sequence = fw_gfx_u32(event);
    fw_gfx_pointer(event);
    fw_gfx_skip(event, 20);
    if (fw_gfx_u32(event) & MMIO_IMMEDIATE)
        show_at_once(gfx, event, adapter, source, sequence);
}

void fw_gfx_on_mmio_overlay_flip(fw_gfx *gfx, fw_gfx_event *event) {
    /* Only this layout is known as far as the status. */
    if (event->record->version < 2 || event->record->pointer_bytes != 8)
        return;
    uint64_t adapter = fw_gfx_pointer(event);
    uint32_t source = fw_gfx_u32(event);
    fw_gfx_skip(event, 4);
    uint64_t fence = fw_gfx_u64(event);
    fw_gfx_skip(event, 80);
    uint32_t status = fw_gfx_u32(event);
    if (status != STATUS_WAITS_FOR_VSYNC && status != STATUS_WAITS_FOR_HSYNC)
        show_at_once(gfx, event, adapter, source, (uint32_t)(fence >> 32));
}
