/* PerfSample packets: call stacks of running threads. */
#include "base/text.h"
#include "base/units.h"
#include "formats/common/parcel.h"
#include "formats/perfetto/state.h"
#include "model/limits.h"

enum { MAX_BUILD_ID_BYTES = 64 };

typedef struct {
    fw_perfetto *trace;
    fw_buffer record, path;
    fw_block_cursor cursor;
} samples;

static void *open_samples(fw_perfetto *trace) {
    samples *self = fw_alloc(sizeof *self);
    self->trace = trace;
    return self;
}

/* A build id is bytes, but some writers give it as its digits. */
static void spell_build_id(const fw_interned *id, char out[2 * MAX_BUILD_ID_BYTES + 1]) {
    if (strspn(id->bytes, "0123456789abcdefABCDEF") == id->size)
        fw_text_set(out, 2 * MAX_BUILD_ID_BYTES + 1, id->bytes);
    else
        fw_hex(out, (const uint8_t *)id->bytes, FW_MIN(id->size, MAX_BUILD_ID_BYTES));
}

static uint32_t symbol_of(samples *self, const fw_perfetto_sequence *sequence, fw_interned *frame) {
    if (frame->symbol)
        return frame->symbol;
    const fw_interned *mapping =
        fw_sequence_find(sequence, FW_INTERNED_MAPPINGS, frame->numbers[1]);
    self->path.size = 0;
    for (size_t i = 0; mapping && i < mapping->count && self->path.size < FW_MAX_TEXT_BYTES; i++) {
        const char *piece = fw_sequence_text(sequence, FW_INTERNED_PATHS, mapping->numbers[i]);
        fw_put_format(&self->path, "%s%s", mapping->count > 1 ? "/" : "", piece ? piece : "");
    }
    uint64_t iid = 0;
    if (mapping)
        memcpy(&iid, mapping->bytes, sizeof iid);
    const fw_interned *id = fw_sequence_find(sequence, FW_INTERNED_BUILD_IDS, iid);
    char build_id[2 * MAX_BUILD_ID_BYTES + 1] = "";
    if (id)
        spell_build_id(id, build_id);
    fw_symbol_def symbol = {0, fw_sequence_text(sequence, FW_INTERNED_FUNCTIONS, frame->numbers[0]),
                            fw_buffer_text(&self->path), build_id, frame->numbers[2]};
    frame->symbol = fw_board_symbol(&self->trace->import->board, &symbol);
    return frame->symbol;
}

static void read_sample(void *context, const fw_perfetto_packet *packet) {
    samples *self = context;
    const Pf__PerfSample *sample = packet->fields->perf_sample;
    if (!sample)
        return;
    int64_t time_ns = packet->time_ns;
    if (packet->has_time && (sample->kernel_records_lost || sample->has_sample_skipped_reason)) {
        fw_sink_gap(self->trace->import->sink,
                    &(fw_gap){0, time_ns, time_ns, FW_MAX(sample->kernel_records_lost, 1),
                              "Perfetto lost samples"});
        return;
    }
    if (!sample->has_tid)
        return;
    if (!packet->has_time) {
        fw_perfetto_state_of(self->trace)->timeless++;
        return;
    }
    const fw_perfetto_sequence *sequence = packet->sequence;
    const fw_interned *ids = fw_sequence_find(sequence, FW_INTERNED_STACKS, sample->callstack_iid);
    int64_t period_ns = sequence->defaults.sample_period_ns;
    uint32_t stack[FW_MAX_STACK_FRAMES];
    fw_event event = {FW_EVENT_SAMPLE, .duration_ns = period_ns ? period_ns : FW_SECOND / 1000,
                      .stack = stack};
    size_t count = ids ? ids->count : 0;
    while (event.stack_depth < FW_MIN(count, FW_MAX_STACK_FRAMES)) {
        fw_interned *frame = fw_sequence_find(sequence, FW_INTERNED_FRAMES,
                                              ids->numbers[count - 1 - event.stack_depth]);
        if (!frame)
            break;
        stack[event.stack_depth++] = symbol_of(self, sequence, frame);
    }
    if (!count || event.stack_depth < count || sample->has_unwind_error)
        event.flags = FW_FLAG_INCOMPLETE;
    self->record.size = 0;
    fw_put_varint(&self->record, sample->pid);
    fw_put_varint(&self->record, sample->tid);
    fw_put_event_parcel(&self->record, &event);
    fw_perfetto_defer(self->trace, &fw_perfetto_samples, time_ns, self->record.data,
                      self->record.size);
}

static void take_sample(void *context, int64_t time_ns, fw_reader r) {
    samples *self = context;
    fw_import *import = self->trace->import;
    uint64_t pid = fw_read_varint(&r), tid = fw_read_varint(&r);
    fw_thread *thread = fw_perfetto_thread(self->trace, pid, tid, time_ns);
    fw_event event;
    fw_read_event_parcel(r, &self->cursor, &event);
    event.time_ns = time_ns;
    event.thread = thread->id;
    fw_sink_event(import->sink, fw_thread_track(&import->threads, thread), &event);
}

static void free_samples(void *context) {
    samples *self = context;
    fw_buffer_free(&self->record);
    fw_buffer_free(&self->path);
    free(self);
}

const fw_perfetto_part fw_perfetto_samples = {open_samples, read_sample, take_sample, NULL,
                                              free_samples};
