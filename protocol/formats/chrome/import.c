#include "formats/chrome/chrome.h"

#include <inttypes.h>

#include "formats/chrome/trace.h"

typedef struct {
    size_t depth;
    bool is_array, is_trace;
} guess;

static bool take_guess(void *context, fw_json_token token, const char *text, size_t size) {
    static const char *const keys[] = {"ph", "traceEvents", "systemTraceEvents", "stackFrames"};
    guess *self = context;
    if (token == FW_JSON_OBJECT || token == FW_JSON_ARRAY)
        self->is_array = self->depth++ ? self->is_array : token == FW_JSON_ARRAY;
    self->depth -= token == FW_JSON_END;
    for (size_t i = 0; token == FW_JSON_KEY && i < FW_COUNT(keys); i++)
        self->is_trace |= self->is_array == !i && self->depth == (i ? 1 : 2) &&
                          strlen(keys[i]) == size && memcmp(keys[i], text, size) == 0;
    return self->depth && !self->is_trace;
}

static bool probe(fw_reader head) {
    guess found = {0};
    size_t used;
    fw_json_stream *stream = fw_json_stream_new(take_guess, &found);
    fw_json_stream_feed(stream, head.data, head.size, &used);
    fw_json_stream_free(stream);
    return found.is_trace;
}

static void take_deferred(void *context, int64_t time_ns, fw_reader bytes) {
    uint64_t kind = fw_read_fixed(&bytes, 1);
    if (kind == FW_CHROME_SAMPLE)
        fw_chrome_take_sample(context, time_ns, bytes);
    else if (kind == FW_CHROME_SYSTEM_LINE)
        fw_chrome_take_system_line(context, bytes);
    else
        fw_chrome_take_flow(context, kind == FW_CHROME_LATE_FLOW, time_ns, bytes);
}

static void report(fw_chrome_trace *trace, const fw_error *damage) {
    fw_board *board = &trace->import->board;
    if (*damage->message)
        fw_board_damage(board, "%s: the events that are whole were read", damage->message);
    if (trace->malformed)
        fw_board_warn(board,
                      "events with no valid phase, time, duration or value were left out: %" PRIu64,
                      trace->malformed);
    if (trace->past_limits)
        fw_board_warn(board, "events of too many threads or tracks were left out: %" PRIu64,
                      trace->past_limits);
    if (trace->record.lost_args)
        fw_board_note(board, "args past an event's first %d, or too deep, were left out: %" PRIu64,
                      FW_MAX_EVENT_TAGS, trace->record.lost_args);
    for (int phase = 0; phase < (int)FW_COUNT(trace->skipped); phase++)
        if (trace->skipped[phase])
            fw_board_note(board, "events of phase '%c' were left out: %" PRIu64, phase,
                          trace->skipped[phase]);
}

static void drain(fw_chrome_trace *trace) {
    fw_import *import = trace->import;
    fw_chrome_settle_rows(trace);
    fw_ordering_drain(trace->ordering, &(fw_stream_info){.cpus = trace->system.info.cpus},
                      take_deferred, trace);
    if (trace->has_system_events) {
        trace->has_frames |= fw_ftrace_finish(trace->system.decoder, import->end_ns);
        fw_ftrace_text_report(&trace->system_text, &import->board);
    }
    if (!trace->has_frames)
        fw_import_add_seconds(import);
}

static bool read_trace(fw_import *import, fw_error *err) {
    fw_chrome_trace trace = {import, .flows = fw_chrome_flows_open(import)};
    trace.ordering = fw_ordering_open(import);
    fw_ftrace_file_open(&trace.system, import, false);
    trace.system.events = 1; /* The ordering stage begins the stream, not ftrace's first event. */
    trace.system_text.file = &trace.system;
    fw_error damage = {0};
    fw_chrome_read_document(&trace, &damage);
    bool is_usable = trace.events || !*damage.message;
    if (is_usable) {
        drain(&trace);
        report(&trace, &damage);
    }
    bool ok = fw_ordering_close(trace.ordering, err) &&
              (is_usable || fw_fail(err, "%s, and has no whole event", damage.message));
    fw_chrome_flows_close(trace.flows, ok);
    trace.system.events = 0;
    fw_ftrace_file_close(&trace.system);
    fw_chrome_free_rows(&trace);
    fw_map_free_all(&trace.stack_frames);
    fw_map_free(&trace.last_samples);
    fw_map_free(&trace.async_names);
    fw_chrome_record_free(&trace.record);
    fw_buffer_free(&trace.scratch);
    return ok;
}

const fw_importer fw_chrome_importer = {"chrome", "Chrome JSON (.json)", probe, read_trace};
