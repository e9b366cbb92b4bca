/* The graphics part from inside: what its files share. */
#pragma once
#include "formats/common/displays.h"
#include "formats/common/gpu_jobs.h"
#include "formats/common/marker_pairs.h"
#include "formats/etw/graphics/recent.h"
#include "formats/etw/parts.h"
#include "formats/etw/providers.h"

enum { FW_MAX_COMPOSED_WINDOWS = 16, FW_MAX_SWAP_CHAINS = 16 };

/* The events of one call to present share a thread. */
typedef struct {
    uint32_t thread, track; /* The track is not the thread's own, where the SDK writes. */
    bool has_pairs;         /* Their spans may be written after it has gone. */
    uint32_t call;          /* The description of the call that it is in, or 0. */
    int64_t call_ns;
    bool has_sync_interval;
    uint32_t sync_interval;
    bool is_flipping;
    uint64_t token; /* Of a present that may yet bypass the compositor. */
} fw_gfx_thread;

typedef struct {
    uint32_t process, thread;
    int64_t time_ns;
} fw_gfx_submitter;

typedef struct {
    size_t count;
    fw_gfx_submitter items[FW_MAX_COMPOSED_WINDOWS];
} fw_gfx_windows;

typedef struct {
    fw_etw_context *context;
    fw_board *board;
    fw_buffer text;
    fw_recent threads;
    uint64_t losses;

    fw_recent presenters;
    fw_map set_names; /* The process that has each. */
    fw_marker_pairs pairs;

    fw_gpu_jobs jobs;
    fw_recent devices, gpu_contexts, engines;
    fw_map adapters;

    fw_displays displays;
    fw_recent targets, sources;
    uint64_t display_numbers; /* A bit for each that is taken. */

    fw_recent flips, tokens, token_packets;
    fw_gfx_windows composed; /* Taken by the compositor since its last flip. */
    uint32_t compositor_pid;
} fw_gfx;

/* An event, while it is read. A taker reads its fields, and does nothing if `fields` has failed. */
typedef struct {
    const fw_etw_record *record;
    int64_t time_ns;
    fw_reader fields;
} fw_gfx_event;

typedef void fw_gfx_taker(fw_gfx *gfx, fw_gfx_event *event);

static inline uint32_t fw_gfx_u32(fw_gfx_event *event) {
    return (uint32_t)fw_read_fixed(&event->fields, 4);
}

static inline uint64_t fw_gfx_u64(fw_gfx_event *event) {
    return fw_read_fixed(&event->fields, 8);
}

static inline uint64_t fw_gfx_pointer(fw_gfx_event *event) {
    return fw_read_fixed(&event->fields, event->record->pointer_bytes);
}

static inline void fw_gfx_skip(fw_gfx_event *event, size_t bytes) {
    fw_read_bytes(&event->fields, bytes);
}

static inline fw_tag fw_gfx_tag(fw_gfx *gfx, const char *key, int64_t number) {
    return (fw_tag){fw_board_key(gfx->board, key), {FW_VALUE_INT, .integer = number}};
}

/* part.c. Each is about the thread in the event's header. */
fw_gfx_submitter fw_gfx_submitter_of(fw_gfx *gfx, const fw_gfx_event *event);
fw_gfx_thread *fw_gfx_thread_of(fw_gfx *gfx, const fw_gfx_event *event);
/* With its `thread` and `track`. NULL for a bystander, and for no thread. */
fw_gfx_thread *fw_gfx_shown_thread(fw_gfx *gfx, const fw_gfx_event *event);

/* presents.c */
fw_gfx_taker fw_gfx_on_present_call, fw_gfx_on_present_return, fw_gfx_on_kernel_present;
void fw_gfx_headset_frame(fw_gfx *gfx, const fw_gfx_event *event);
void fw_gfx_cut_calls(fw_gfx *gfx, int64_t time_ns);

/* steamvr.c */
fw_gfx_taker fw_gfx_on_steamvr;

/* engines.c */
enum { FW_GFX_REMEMBERED_WAITS = 8 };

/* A GPU context, or the handle of a hardware queue of its `parent`. */
typedef struct {
    uint64_t device, adapter, parent;
    uint32_t node;
    bool has_node, has_dma;
    unsigned wait_count;
    struct {
        uint32_t sequence;
        int64_t end_ns;
    } waits[FW_GFX_REMEMBERED_WAITS];
} fw_gfx_gpu_context;

fw_gfx_taker fw_gfx_on_device, fw_gfx_on_context, fw_gfx_on_select_context, fw_gfx_on_hw_queue,
    fw_gfx_on_node;
fw_gfx_gpu_context *fw_gfx_gpu_context_of(fw_gfx *gfx, uint64_t handle);
fw_gpu_queue *fw_gfx_queue_of(fw_gfx *gfx, uint64_t handle);

/* packets.c */
fw_gfx_taker fw_gfx_on_submitted, fw_gfx_on_dma_queued, fw_gfx_on_dma_interrupt, fw_gfx_on_retired;

/* vblanks.c */
fw_gfx_taker fw_gfx_on_vsync_interrupt, fw_gfx_on_vsync, fw_gfx_on_planes;
/* The number of the display that shows this source; negative if that is not known yet. */
int fw_gfx_display_of(fw_gfx *gfx, uint64_t adapter, uint32_t source);
void fw_gfx_finish_vblanks(fw_gfx *gfx);

/* flips.c */
fw_gfx_taker fw_gfx_on_flip, fw_gfx_on_mmio_flip, fw_gfx_on_mmio_overlay_flip,
    fw_gfx_on_independent_flip, fw_gfx_on_token_queued, fw_gfx_on_token_taken;
/* A packet that belongs to a present was submitted. */
void fw_gfx_present_packet(fw_gfx *gfx, const fw_gfx_event *event, uint64_t handle,
                           uint32_t sequence, bool is_flip);
void fw_gfx_on_screen(fw_gfx *gfx, uint32_t sequence, int display, int64_t time_ns);
void fw_gfx_forget_flips(fw_gfx *gfx);
