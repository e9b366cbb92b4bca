#include "formats/chrome/trace.h"

#include "base/units.h"

/* The format has no sampling period: it is the time since the thread's last sample, if that is
 * believable. */
#define USUAL_PERIOD_NS FW_MS
#define LONGEST_PERIOD_NS (100 * FW_MS)

typedef struct {
    uint64_t parent; /* 0 for the outermost. */
    uint32_t symbol;
} stack_frame;

void fw_chrome_stack_frame(fw_chrome_trace *trace, uint64_t key) {
    const fw_chrome_record *record = &trace->record;
    if (trace->stack_frames.count == FW_CHROME_MAX_STACK_FRAMES ||
        fw_map_pointer(&trace->stack_frames, key))
        return;
    fw_symbol_def symbol = {0, fw_chrome_text(record, FW_CHROME_NAME),
                            fw_chrome_text(record, FW_CHROME_CATEGORY)};
    const char *parent = fw_chrome_text(record, FW_CHROME_PARENT);
    stack_frame *frame = fw_alloc(sizeof *frame);
    *frame = (stack_frame){*parent ? fw_hash_text(0, parent) : 0,
                           fw_board_symbol(&trace->import->board, &symbol)};
    fw_map_set_pointer(&trace->stack_frames, key, frame);
}

static fw_buffer *begin_deferred(fw_chrome_trace *trace, uint8_t kind) {
    trace->scratch.size = 0;
    fw_put_u8(&trace->scratch, kind);
    return &trace->scratch;
}

static void put_field(fw_buffer *out, const fw_chrome_record *record, fw_chrome_field field) {
    fw_put_text(out, fw_chrome_text(record, field));
    fw_put_u8(out, 0);
}

/* Its stack's frames, and its thread's process, may come later in the file. */
void fw_chrome_sample(fw_chrome_trace *trace) {
    const fw_chrome_record *record = &trace->record;
    int64_t time_ns;
    if (!record->fields[FW_CHROME_SF] ||
        !fw_chrome_time(fw_chrome_text(record, FW_CHROME_TS), &time_ns)) {
        trace->malformed++;
        return;
    }
    trace->events++;
    fw_buffer *out = begin_deferred(trace, FW_CHROME_SAMPLE);
    put_field(out, record, FW_CHROME_PID);
    put_field(out, record, FW_CHROME_TID);
    put_field(out, record, FW_CHROME_SF);
    fw_ordering_defer(trace->ordering, time_ns, out->data, out->size);
}

void fw_chrome_take_sample(fw_chrome_trace *trace, int64_t time_ns, fw_reader bytes) {
    const char *pid = (const char *)bytes.data + bytes.pos, *tid = pid + strlen(pid) + 1;
    fw_thread_table *threads = &trace->import->threads;
    fw_thread *thread = *pid ? NULL : fw_thread_find(threads, strtoull(tid, NULL, 10), time_ns);
    if (!thread) {
        const fw_chrome_row *row = fw_chrome_row_of(trace, pid, tid);
        if (!row || !(thread = row->thread))
            return;
    }
    uint32_t stack[FW_MAX_STACK_FRAMES];
    fw_event sample = {FW_EVENT_SAMPLE, time_ns, .thread = thread->id, .stack = stack};
    uint64_t key = fw_hash_text(0, tid + strlen(tid) + 1);
    for (const stack_frame *frame; sample.stack_depth < FW_COUNT(stack) &&
                                   (frame = fw_map_pointer(&trace->stack_frames, key));
         key = frame->parent)
        stack[sample.stack_depth++] = frame->symbol;
    sample.flags = key ? FW_FLAG_INCOMPLETE : 0;
    int64_t since_ns = time_ns - (int64_t)fw_map_number(&trace->last_samples, thread->id);
    bool is_period = since_ns > 0 && since_ns <= LONGEST_PERIOD_NS && since_ns != time_ns;
    sample.duration_ns = is_period ? since_ns : USUAL_PERIOD_NS;
    if (time_ns)
        fw_map_set_number(&trace->last_samples, thread->id, (uint64_t)time_ns);
    fw_sink_event(trace->import->sink, fw_thread_track(threads, thread), &sample);
}

void fw_chrome_take_system_line(fw_chrome_trace *trace, fw_reader bytes) {
    fw_buffer *line = &trace->record.text;
    line->size = 0;
    fw_put_bytes(line, bytes.data + bytes.pos, fw_reader_left(&bytes));
    fw_buffer_text(line);
    trace->system_text.number++;
    fw_ftrace_text_line(&trace->system_text, &(fw_line){(char *)line->data, line->size, true});
}

void fw_chrome_system_line(fw_chrome_trace *trace, const char *text, size_t size) {
    while (size && (text[size - 1] == '\n' || text[size - 1] == '\r'))
        size--;
    fw_buffer *out = begin_deferred(trace, FW_CHROME_SYSTEM_LINE);
    fw_put_bytes(out, text, size);
    const char *line = fw_buffer_text(out) + 1;
    fw_ftrace_event event;
    if (*line != '#' && strlen(line) == size &&
        fw_ftrace_read_line(&trace->system_lines, line, &event) != FW_LINE_NO_EVENT) {
        trace->system_ns = event.time_ns;
        trace->has_system_events = true;
        trace->events++;
    }
    if (trace->has_system_events)
        fw_ordering_defer(trace->ordering, trace->system_ns, out->data, out->size);
    else if (*line == '#') /* The header has no time. */
        fw_chrome_take_system_line(trace, fw_reader_of(line, size));
}

void fw_chrome_fuchsia_event(fw_chrome_trace *trace) {
    const fw_chrome_record *record = &trace->record;
    const char *name = fw_chrome_text(record, FW_CHROME_NAME);
    char phase = *fw_chrome_text(record, FW_CHROME_PH);
    if (phase == 'p')
        fw_chrome_process(trace, fw_chrome_text(record, FW_CHROME_PID), name);
    else if (phase == 't')
        fw_chrome_name_row(trace, name);
    else
        trace->skipped[phase > ' ' && phase <= '~' ? (size_t)phase : '?']++;
}
