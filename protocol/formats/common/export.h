/* What an exporter has to hand: a capture's tables, and its events as often as it asks. Other
 * formats want whole spans and several passes, so an exporter pulls, and is not a sink. Times are
 * on the source's own clock, which stands at `info.origin_ns` at the capture's start. */
#pragma once
#include "base/buffer.h"
#include "base/error.h"
#include "model/definitions.h"
#include "model/events.h"

/* What a format can hold. `convert` tells the user of the rest. */
enum {
    FW_HOLDS_ZONES = 1 << 0, /* FW_EVENT_SPAN, on any track but a GPU queue. */
    FW_HOLDS_GPU = 1 << 1,   /* FW_EVENT_SPAN on a GPU queue. */
    FW_HOLDS_INSTANTS = 1 << 2,
    FW_HOLDS_COUNTERS = 1 << 3,
    FW_HOLDS_SWITCHES = 1 << 4,
    FW_HOLDS_WAKEUPS = 1 << 5,
    FW_HOLDS_SAMPLES = 1 << 6,
    FW_HOLDS_GAPS = 1 << 7, /* An FW_EVENT_INSTANT: `value` says why, `link` how many. */
    FW_HOLDS_FRAMES = 1 << 8,
    FW_HOLDS_ATTACHMENTS = 1 << 9,
};

typedef struct {
    uint32_t what; /* One FW_HOLDS_. */
    uint32_t track;
    int64_t start_ns;
    /* A span is whole, with all its tags, its depth and its thread, and ends at `time_ns`. */
    fw_event event;
    /* False for a span that may overlap others on its track without lying inside them. */
    bool is_nested;
    const uint64_t *links; /* Of a nested span: the `link` of each span that it asked for. */
    size_t link_count;
} fw_export_event;

typedef struct fw_export fw_export;
typedef void fw_attachment_taker(void *context, const fw_attachment_def *attachment);

typedef struct {
    void (*rewind)(fw_export *export, uint32_t what);
    bool (*next)(fw_export *export, fw_export_event *event);
    void (*attachments)(fw_export *export, fw_attachment_taker *take, void *context);
    bool (*flush)(fw_export *export);
    void (*warn)(fw_export *export, const char *text);
} fw_export_ops;

struct fw_export {
    const fw_export_ops *ops;
    fw_stream_info info;
    int64_t end_ns;
    /* By id, across all the capture's streams. Row 0 stands for none, and text is never NULL. */
    FW_ARRAY(fw_description_def) descriptions;
    FW_ARRAY(fw_process_def) processes;
    FW_ARRAY(fw_thread_def) threads;
    FW_ARRAY(fw_track_def) tracks;
    FW_ARRAY(fw_symbol_def) symbols;
    FW_ARRAY(fw_meta_def) meta;
    uint32_t default_frames; /* A track, or 0. */
    const char *scratch_directory;
    fw_buffer out;        /* The exporter appends the file's bytes here. */
    const void *settings; /* The exporter's. */
};

/* Starts a pass over these FW_HOLDS_. Frames come first, set by set. The rest follow in order of
 * start, a parent before its children. */
static inline void fw_export_rewind(fw_export *export, uint32_t what) {
    export->ops->rewind(export, what);
}

/* The event is valid until the next call. False at the end, or once the output has failed. */
static inline bool fw_export_next(fw_export *export, fw_export_event *event) {
    return export->ops->next(export, event);
}

/* Passes `out` on and empties it, if it is large. Call it between records. False once that fails;
 * the exporter need not report that. */
static inline bool fw_export_flush(fw_export *export) {
    return export->ops->flush(export);
}

typedef struct {
    const char *name;       /* For `--to`. */
    const char *title;      /* For people. */
    const char *extensions; /* With spaces between them; the first is the usual one. */
    uint32_t holds;
    bool (*write)(fw_export *export, fw_error *err);
    const void *settings; /* Optional, and its own. */
} fw_exporter;
