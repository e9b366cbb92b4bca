/* What the parts of the Chrome importer share. */
#pragma once
#include "formats/chrome/record.h"
#include "formats/common/ordering.h"
#include "formats/ftrace/text.h"

enum {
    FW_CHROME_MAX_THREADS = 1 << 18,
    FW_CHROME_MAX_TRACKS = 1 << 18,
    FW_CHROME_MAX_STACK_FRAMES = 1 << 21,
};

/* The first byte of what is deferred. */
enum { FW_CHROME_FLOW, FW_CHROME_LATE_FLOW, FW_CHROME_SAMPLE, FW_CHROME_SYSTEM_LINE };

/* A pid and a tid: a thread, or in an export of ours a lane of any track. */
typedef struct {
    fw_thread *thread; /* NULL for a lane of a track that has none. */
    bool owns_thread;
    uint32_t process, track;
    fw_track_kind kind;
    bool has_whole_spans;
    int64_t first_ns;
} fw_chrome_row;

typedef struct fw_chrome_flows fw_chrome_flows;

typedef struct {
    fw_import *import;
    fw_ordering *ordering;
    fw_chrome_record record;
    fw_buffer scratch;
    fw_map rows, own_tracks, stack_frames, last_samples, async_names;
    fw_chrome_flows *flows;
    fw_ftrace_file system;
    fw_ftrace_text system_text;
    fw_ftrace_lines system_lines;
    bool has_system_events, has_frames;
    int64_t system_ns;
    uint64_t events, malformed, past_limits, skipped[128];
} fw_chrome_trace;

/* rows.c. These give NULL or 0, and count it, past a limit. */
uint32_t fw_chrome_process(fw_chrome_trace *trace, const char *pid, const char *name);
fw_chrome_row *fw_chrome_row_of(fw_chrome_trace *trace, const char *pid, const char *tid);
uint32_t fw_chrome_row_track(fw_chrome_trace *trace, fw_chrome_row *row);
uint32_t fw_chrome_named_track(fw_chrome_trace *trace, fw_track_kind kind, uint32_t process,
                               const char *name);
/* The record names a thread, or a lane. */
void fw_chrome_name_row(fw_chrome_trace *trace, const char *name);
/* Once all is read, threads begin at their first events. */
void fw_chrome_settle_rows(fw_chrome_trace *trace);
void fw_chrome_free_rows(fw_chrome_trace *trace);

/* events.c: the record is an item of `traceEvents`. */
void fw_chrome_event(fw_chrome_trace *trace);

/* flows.c. It stands in front of the import's sink from the opening to the closing. */
fw_chrome_flows *fw_chrome_flows_open(fw_import *import);
void fw_chrome_flows_close(fw_chrome_flows *flows, bool reports);
void fw_chrome_flow(fw_chrome_trace *trace, fw_chrome_row *row, int64_t time_ns, uint64_t key);
/* For the zone at this depth, which begins now, perhaps with others inside it. */
void fw_chrome_link(fw_chrome_trace *trace, uint32_t track, int64_t time_ns, uint64_t link,
                    uint32_t depth);
void fw_chrome_take_flow(fw_chrome_trace *trace, bool is_late, int64_t time_ns, fw_reader bytes);

/* system.c: samples and ftrace's text. */
void fw_chrome_stack_frame(fw_chrome_trace *trace, uint64_t key);
void fw_chrome_sample(fw_chrome_trace *trace);
void fw_chrome_take_sample(fw_chrome_trace *trace, int64_t time_ns, fw_reader bytes);
void fw_chrome_system_line(fw_chrome_trace *trace, const char *text, size_t size);
void fw_chrome_take_system_line(fw_chrome_trace *trace, fw_reader bytes);
/* The record is an item of Fuchsia's `systemTraceEvents`. */
void fw_chrome_fuchsia_event(fw_chrome_trace *trace);

/* document.c: reads the whole file. Says what is wrong with it in `damage`, or leaves that. */
void fw_chrome_read_document(fw_chrome_trace *trace, fw_error *damage);
