/* Stack samples, on a sequence of their own with their interned stacks. */
#include <ctype.h>

#include "base/units.h"
#include "formats/perfetto/export/writer.h"
#include "model/limits.h"

enum { MOST_REMEMBERED_STACKS = 1 << 18, CPU_CLOCK = 1, USER_MODE = 2, BUILD_ID_BYTES = 64 };

struct fw_pf_sample_writer {
    fw_pf_writer *writer;
    bool *has_frame; /* By symbol. Its iid, and its name's, is its id + 1. */
    fw_map mappings, stacks;
    uint64_t last_stack, sampled_ns, waits;
    uint64_t frames[FW_MAX_STACK_FRAMES];
};

fw_pf_sample_writer *fw_pf_out_samples_open(fw_pf_writer *writer) {
    fw_pf_sample_writer *self = fw_alloc(sizeof *self);
    self->writer = writer;
    self->has_frame = fw_alloc(writer->export->symbols.count * sizeof *self->has_frame);
    return self;
}

static void put(fw_pf_sample_writer *self, Pf__TracePacket *packet, uint32_t flags) {
    FW_PF_SET(*packet, trusted_packet_sequence_id, FW_PF_SAMPLE_SEQUENCE);
    FW_PF_SET(*packet, sequence_flags, flags);
    fw_pf_out_packet(self->writer, packet);
}

static void put_interned(fw_pf_sample_writer *self, Pf__InternedData *data) {
    Pf__TracePacket packet = PF__TRACE_PACKET__INIT;
    packet.interned_data = data;
    put(self, &packet, FW_PF_NEEDS_STATE);
}

static void put_defaults(fw_pf_sample_writer *self, int64_t period_ns) {
    Pf__Timebase timebase = PF__TIMEBASE__INIT;
    FW_PF_SET(timebase, counter, CPU_CLOCK);
    timebase.period = (uint64_t)period_ns;
    timebase.has_period = period_ns > 0;
    Pf__PerfSampleDefaults sampling = PF__PERF_SAMPLE_DEFAULTS__INIT;
    sampling.timebase = &timebase;
    Pf__PacketDefaults defaults = PF__PACKET_DEFAULTS__INIT;
    defaults.perf_sample_defaults = &sampling;
    Pf__TracePacket packet = PF__TRACE_PACKET__INIT;
    packet.trace_packet_defaults = &defaults;
    put(self, &packet, FW_PF_STATE_CLEARED);
}

static size_t bytes_of_hex(const char *hex, uint8_t *out) {
    size_t size = 0;
    for (; size < BUILD_ID_BYTES && isxdigit((uint8_t)hex[0]) && isxdigit((uint8_t)hex[1]);
         hex += 2)
        out[size++] = (uint8_t)strtoul((char[]){hex[0], hex[1], '\0'}, NULL, 16);
    return size;
}

static uint64_t mapping_of(fw_pf_sample_writer *self, const fw_symbol_def *symbol) {
    uint64_t key = fw_hash_text(fw_hash_text(0, symbol->module), symbol->build_id);
    uint64_t iid = fw_map_number(&self->mappings, key);
    if (iid)
        return iid;
    iid = self->mappings.count + 1;
    fw_map_set_number(&self->mappings, key, iid);
    uint8_t bytes[BUILD_ID_BYTES];
    Pf__InternedBytes build_id = PF__INTERNED_BYTES__INIT, *build_ids = &build_id;
    FW_PF_SET(build_id, iid, iid);
    FW_PF_SET(build_id, value,
              ((ProtobufCBinaryData){bytes_of_hex(symbol->build_id, bytes), bytes}));
    /* Readers put a slash before each piece of a path. */
    Pf__InternedText path = PF__INTERNED_TEXT__INIT, *paths = &path;
    FW_PF_SET(path, iid, iid);
    path.text = fw_pf_out_text(self->writer, symbol->module + (*symbol->module == '/'));
    Pf__Mapping mapping = PF__MAPPING__INIT, *mappings = &mapping;
    FW_PF_SET(mapping, iid, iid);
    FW_PF_SET(mapping, build_id, iid);
    mapping.path_string_ids = &iid;
    mapping.n_path_string_ids = *symbol->module != '\0';
    Pf__InternedData data = PF__INTERNED_DATA__INIT;
    data.build_ids = &build_ids;
    data.mapping_paths = &paths;
    data.mappings = &mappings;
    data.n_build_ids = data.n_mapping_paths = data.n_mappings = 1;
    put_interned(self, &data);
    return iid;
}

static uint64_t frame_of(fw_pf_sample_writer *self, uint32_t id) {
    uint64_t iid = (uint64_t)id + 1;
    if (self->has_frame[id])
        return iid;
    self->has_frame[id] = true;
    const fw_symbol_def *symbol = &self->writer->export->symbols.items[id];
    Pf__Frame frame = PF__FRAME__INIT, *frames = &frame;
    FW_PF_SET(frame, iid, iid);
    FW_PF_SET(frame, function_name_id, iid);
    FW_PF_SET(frame, mapping_id, mapping_of(self, symbol));
    FW_PF_SET(frame, rel_pc, symbol->offset);
    Pf__InternedText name = PF__INTERNED_TEXT__INIT, *names = &name;
    FW_PF_SET(name, iid, iid);
    name.text = fw_pf_out_text(self->writer, symbol->function);
    Pf__InternedData data = PF__INTERNED_DATA__INIT;
    data.frames = &frames;
    data.function_names = &names;
    data.n_frames = data.n_function_names = 1;
    put_interned(self, &data);
    return iid;
}

/* Perfetto takes an empty stack for an error, so that gets one nameless frame. */
static uint64_t stack_of(fw_pf_sample_writer *self, const fw_event *sample) {
    size_t depth = FW_MAX(sample->stack_depth, 1);
    uint64_t key = 0;
    for (size_t i = 0; i < depth; i++) {
        self->frames[i] = frame_of(self, sample->stack_depth ? sample->stack[depth - 1 - i] : 0);
        key = fw_hash_number(key, self->frames[i]);
    }
    uint64_t iid = fw_map_number(&self->stacks, key);
    if (iid)
        return iid;
    if (self->stacks.count == MOST_REMEMBERED_STACKS) {
        fw_map_free(&self->stacks);
        self->stacks = (fw_map){0};
    }
    fw_map_set_number(&self->stacks, key, ++self->last_stack);
    Pf__Callstack stack = PF__CALLSTACK__INIT, *stacks = &stack;
    FW_PF_SET(stack, iid, self->last_stack);
    stack.frame_ids = self->frames;
    stack.n_frame_ids = depth;
    Pf__InternedData data = PF__INTERNED_DATA__INIT;
    data.callstacks = &stacks;
    data.n_callstacks = 1;
    put_interned(self, &data);
    return self->last_stack;
}

void fw_pf_out_samples_add(fw_pf_sample_writer *samples, const fw_event *sample) {
    if (sample->flags & FW_FLAG_BLOCKED) {
        samples->waits++;
        return;
    }
    if (!samples->last_stack)
        put_defaults(samples, sample->duration_ns);
    samples->sampled_ns += (uint64_t)sample->duration_ns;
    Pf__PerfSample taken = PF__PERF_SAMPLE__INIT;
    FW_PF_SET(taken, cpu, 0);
    FW_PF_SET(taken, pid, (uint32_t)fw_pf_out_pid(samples->writer, sample->thread));
    FW_PF_SET(taken, tid, (uint32_t)samples->writer->tids[sample->thread]);
    FW_PF_SET(taken, callstack_iid, stack_of(samples, sample));
    FW_PF_SET(taken, cpu_mode, USER_MODE);
    FW_PF_SET(taken, timebase_count, samples->sampled_ns);
    Pf__TracePacket packet = PF__TRACE_PACKET__INIT;
    FW_PF_SET(packet, timestamp, fw_pf_out_time(samples->writer, sample->time_ns));
    packet.perf_sample = &taken;
    put(samples, &packet, FW_PF_NEEDS_STATE);
}

void fw_pf_out_samples_close(fw_pf_sample_writer *samples) {
    fw_export *export = samples->writer->export;
    if (samples->waits) {
        char *text = fw_format("A Perfetto trace cannot hold the stacks of waits (%s), which are "
                               "left out",
                               fw_show_count(samples->waits).text);
        export->ops->warn(export, text);
        free(text);
    }
    fw_map_free(&samples->mappings);
    fw_map_free(&samples->stacks);
    free(samples->has_frame);
    free(samples);
}
