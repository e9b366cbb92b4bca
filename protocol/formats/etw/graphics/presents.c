/* Presents: a frame set for each swap chain, and a zone for each call of DXGI or Direct3D 9. */
#include "formats/etw/graphics/state.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/units.h"

enum { DXGI_TEST_ONLY = 0x1, DXGI_OCCLUDED = 0x087A0001 };

/* For this long after a call to a runtime, DxgKrnl's presents are taken to be the same ones. */
#define RUNTIME_HOLD_NS (5 * FW_SECOND)

typedef struct {
    uint64_t handle; /* The swap chain, or without a runtime, the window. */
    bool is_window, has_mark, has_frames;
    uint32_t track;
    int64_t mark_ns;
    uint64_t losses;
} frame_set;

typedef struct {
    uint32_t process;
    bool has_runtime;
    int64_t runtime_ns;
    frame_set chains[FW_MAX_SWAP_CHAINS], headset;
} presenter;

static presenter *presenter_of(fw_gfx *gfx, const fw_gfx_event *event) {
    uint32_t pid = event->record->pid;
    if (!pid || pid == FW_ETW_NO_ID || !fw_etw_is_recorded(gfx->context, pid))
        return NULL;
    uint32_t process = fw_etw_process(gfx->context, pid, event->time_ns);
    presenter *found = fw_recent_get(&gfx->presenters, pid, sizeof *found);
    if (found->process != process)
        *found = (presenter){process};
    return found;
}

/* Sets are chosen by name, so only the first process to use one has it plain. */
static uint32_t track_of(fw_gfx *gfx, uint32_t pid, uint32_t process, const char *name) {
    uint64_t key = fw_hash_text(0, name);
    if (!fw_map_number(&gfx->set_names, key))
        fw_map_set_number(&gfx->set_names, key, process);
    char longer[48];
    snprintf(longer, sizeof longer, "%s (pid %" PRIu32 ")", name, pid);
    if (fw_map_number(&gfx->set_names, key) != process)
        name = longer;
    return fw_board_named_track(gfx->board, &(fw_track_def){0, FW_TRACK_FRAMES, name, process,
                                                            .priority = FW_FRAMES_PRESENTS});
}

static void mark(fw_gfx *gfx, const fw_gfx_event *event, const presenter *owner, frame_set *set,
                 const char *name) {
    const fw_etw_options *options = &gfx->context->options;
    int64_t time_ns = set->has_mark ? FW_MAX(event->time_ns, set->mark_ns) : event->time_ns;
    if (options->on_present) {
        options->on_present(options->context, event->record->pid, name, time_ns);
    } else if (set->has_mark) {
        if (!set->track)
            set->track = track_of(gfx, event->record->pid, owner->process, name);
        fw_sink_event(gfx->board->sink, set->track,
                      &(fw_event){FW_EVENT_FRAME, time_ns, .duration_ns = time_ns - set->mark_ns,
                                  .flags = set->losses != gfx->losses ? FW_FLAG_LOST_MARKS : 0});
        gfx->context->frames++;
    }
    set->has_frames = set->has_mark;
    set->has_mark = true;
    set->mark_ns = time_ns;
    set->losses = gfx->losses;
}

/* Games make new swap chains as they go, so with no set free, the one idle longest is used again.
 */
static frame_set *chain_of(presenter *owner, uint64_t handle, bool is_window) {
    frame_set *spare = owner->chains;
    for (frame_set *set = owner->chains; set < owner->chains + FW_MAX_SWAP_CHAINS; set++) {
        if (set->has_mark && set->handle == handle && set->is_window == is_window)
            return set;
        if (spare->has_mark && (!set->has_mark || set->mark_ns < spare->mark_ns))
            spare = set;
    }
    *spare = (frame_set){handle, is_window};
    return spare;
}

static void mark_chain(fw_gfx *gfx, const fw_gfx_event *event, presenter *owner, uint64_t handle,
                       bool is_window) {
    frame_set *set = chain_of(owner, handle, is_window);
    char name[24] = "Presents";
    if (set != owner->chains)
        snprintf(name, sizeof name, "Presents %d", (int)(set - owner->chains) + 1);
    mark(gfx, event, owner, set, name);
}

static void end_call(fw_gfx *gfx, fw_gfx_thread *caller, int64_t time_ns, uint32_t flags,
                     uint32_t result) {
    fw_tag tags[2];
    size_t count = 0;
    char text[16] = "occluded";
    if (caller->has_sync_interval)
        tags[count++] = fw_gfx_tag(gfx, "sync_interval", caller->sync_interval);
    if (result && result != DXGI_OCCLUDED)
        snprintf(text, sizeof text, "0x%08" PRIX32, result);
    if (result)
        tags[count++] = (fw_tag){fw_board_key(gfx->board, "result"),
                                 {FW_VALUE_TEXT, .text = {text, strlen(text)}}};
    time_ns = FW_MAX(time_ns, caller->call_ns);
    fw_sink_event(gfx->board->sink, caller->track,
                  &(fw_event){FW_EVENT_SPAN, time_ns, caller->call, flags, caller->thread,
                              .duration_ns = time_ns - caller->call_ns, .tags = tags,
                              .tag_count = count});
    caller->call = 0;
}

static void note_runtime(presenter *owner, int64_t time_ns) {
    /* A log that starts in the middle of a call has DxgKrnl's present alone for that one. */
    if (!owner->has_runtime && !owner->chains[0].has_frames)
        owner->chains[0].has_mark = false;
    owner->has_runtime = true;
    owner->runtime_ns = time_ns;
}

void fw_gfx_on_present_call(fw_gfx *gfx, fw_gfx_event *event) {
    bool is_dxgi = fw_etw_is_from(event->record, FW_ETW_DXGI);
    uint64_t chain = fw_gfx_pointer(event);
    bool is_test = (fw_gfx_u32(event) & DXGI_TEST_ONLY) && is_dxgi;
    uint32_t sync_interval = is_dxgi ? fw_gfx_u32(event) : 0;
    presenter *owner = event->fields.failed ? NULL : presenter_of(gfx, event);
    if (!owner)
        return;
    note_runtime(owner, event->time_ns);
    if (!is_test)
        mark_chain(gfx, event, owner, chain, false);

    fw_gfx_thread *caller = fw_gfx_shown_thread(gfx, event);
    if (!caller)
        return;
    if (caller->call)
        end_call(gfx, caller, event->time_ns, FW_FLAG_UNFINISHED, 0);
    const char *name = is_test ? "DXGI Present (test)" : is_dxgi ? "DXGI Present" : "D3D9 Present";
    caller->call = fw_board_describe(gfx->board, &(fw_description_def){0, name, NULL, "Present"});
    caller->call_ns = event->time_ns;
    caller->has_sync_interval = is_dxgi;
    caller->sync_interval = sync_interval;
}

void fw_gfx_on_present_return(fw_gfx *gfx, fw_gfx_event *event) {
    uint32_t result = fw_gfx_u32(event);
    fw_gfx_thread *caller = fw_recent_find(&gfx->threads, event->record->tid);
    if (!event->fields.failed && caller && caller->call)
        end_call(gfx, caller, event->time_ns, 0, result);
}

void fw_gfx_on_kernel_present(fw_gfx *gfx, fw_gfx_event *event) {
    fw_gfx_skip(event, 4);
    uint64_t window = fw_gfx_pointer(event);
    presenter *owner = event->fields.failed ? NULL : presenter_of(gfx, event);
    if (owner && (!owner->has_runtime || event->time_ns - owner->runtime_ns > RUNTIME_HOLD_NS))
        mark_chain(gfx, event, owner, window, true);
}

void fw_gfx_headset_frame(fw_gfx *gfx, const fw_gfx_event *event) {
    presenter *owner = presenter_of(gfx, event);
    if (owner)
        mark(gfx, event, owner, &owner->headset, "Headset");
}

void fw_gfx_cut_calls(fw_gfx *gfx, int64_t time_ns) {
    FW_MAP_EACH(slot, &gfx->threads.entries) {
        fw_gfx_thread *caller = fw_recent_value(slot);
        if (caller->call)
            end_call(gfx, caller, time_ns, FW_FLAG_UNFINISHED, 0);
    }
}
