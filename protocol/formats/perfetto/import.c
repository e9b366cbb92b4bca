#include "formats/perfetto/import.h"

#include <inttypes.h>

#include "base/text.h"
#include "formats/perfetto/state.h"
#include "formats/perfetto/system/parts.h"
#include "model/limits.h"

enum { STATE_CLEARED = 1, NEEDS_STATE = 2 };

static const fw_perfetto_part *const parts[] = {
    &fw_perfetto_track_events, &fw_perfetto_samples,           &fw_perfetto_kernel_part,
    &fw_perfetto_stages_part,  &fw_perfetto_gpu_counters_part, &fw_perfetto_frames_part,
};

_Static_assert(FW_COUNT(parts) <= FW_MAX_PERFETTO_PARTS, "the state has room for every part");

void fw_perfetto_defer(fw_perfetto *trace, const fw_perfetto_part *part, int64_t time_ns,
                       const void *bytes, size_t size) {
    fw_buffer *record = &fw_perfetto_state_of(trace)->record;
    uint8_t index = 0;
    while (parts[index] != part)
        index++;
    record->size = 0;
    fw_put_u8(record, index);
    fw_put_bytes(record, bytes, size);
    fw_perfetto_reach(trace, fw_time_clamp(time_ns));
    fw_ordering_defer(trace->ordering, time_ns, record->data, record->size);
}

static void take_deferred(void *context, int64_t time_ns, fw_reader r) {
    fw_perfetto_state *state = context;
    size_t index = fw_read_fixed(&r, 1);
    fw_arena_reset(&state->arena);
    parts[index]->take(state->parts[index], time_ns,
                       fw_reader_of(r.data + r.pos, fw_reader_left(&r)));
}

void *fw_perfetto_unpack(fw_perfetto *trace, const ProtobufCMessageDescriptor *type,
                         ProtobufCBinaryData bytes) {
    fw_perfetto_state *state = fw_perfetto_state_of(trace);
    void *message = fw_arena_unpack(&state->arena, type, bytes);
    state->damaged += !message;
    return message;
}

bool fw_perfetto_convert(fw_perfetto *trace, uint32_t clock, uint64_t time, int64_t *time_ns) {
    fw_perfetto_state *state = fw_perfetto_state_of(trace);
    bool has_way = fw_clocks_convert(state->clocks, NULL, clock, time, time_ns);
    state->timeless += !has_way;
    return has_way;
}

static bool has_event(const Pf__TracePacket *fields) {
    return fields->track_event || fields->perf_sample || fields->has_gpu_counter_event ||
           fields->has_gpu_render_stage_event || fields->has_graphics_frame_event ||
           fields->has_frame_timeline_event;
}

/* NULL if the packet cannot be used. */
static fw_perfetto_sequence *enter_sequence(fw_perfetto_state *state,
                                            const Pf__TracePacket *fields) {
    uint64_t key = (uint64_t)fields->machine_id << 32 | fields->trusted_packet_sequence_id;
    fw_perfetto_sequence *sequence = fw_map_pointer(&state->sequences, key);
    if (sequence && fields->previous_packet_dropped) {
        sequence->lost++;
        sequence->has_state = false;
    } else if (!sequence) {
        if (state->sequences.count == FW_MAX_SEQUENCES) {
            state->refused++;
            return NULL;
        }
        sequence = fw_alloc(sizeof *sequence);
        sequence->all_interned_bytes = &state->interned_bytes;
        fw_map_set_pointer(&state->sequences, key, sequence);
        if (fields->machine_id)
            fw_board_warn(&state->trace.import->board,
                          "the trace has several machines, and they are shown as one");
    }
    if (fields->sequence_flags & STATE_CLEARED || fields->incremental_state_cleared)
        fw_sequence_clear(sequence);
    if (fields->sequence_flags & NEEDS_STATE && !sequence->has_state) {
        sequence->lost++;
        return NULL;
    }
    if (fields->trace_packet_defaults)
        fw_sequence_set_defaults(sequence, fields->trace_packet_defaults);
    if (fields->interned_data)
        fw_sequence_intern(&state->trace, sequence, fields->interned_data);
    return sequence;
}

static void adopt_thread(fw_perfetto_sequence *sequence, const Pf__ThreadDescriptor *thread) {
    sequence->has_thread = true;
    sequence->pid = (uint32_t)thread->pid;
    sequence->tid = (uint64_t)thread->tid;
    if (thread->has_reference_timestamp_us)
        sequence->time_us = (uint64_t)thread->reference_timestamp_us;
}

static void learn_system(fw_perfetto *trace, const Pf__SystemInfo *system) {
    if (system->has_num_cpus)
        trace->cpus = system->num_cpus;
    if (system->utsname) {
        FW_TEXT_SET(trace->os, system->utsname->sysname);
        FW_TEXT_SET(trace->release, system->utsname->release);
    }
}

static void learn_clocks(fw_perfetto_state *state, fw_perfetto_sequence *sequence,
                         const Pf__ClockSnapshot *snapshot) {
    if (!fw_clocks_add(state->clocks, &sequence->clocks, snapshot))
        fw_board_warn(&state->trace.import->board,
                      "the trace has too many clocks or snapshots of them: times may drift");
    for (size_t i = 0; i < snapshot->n_clocks && !state->realtime_ns; i++)
        if (snapshot->clocks[i]->clock_id == FW_PERFETTO_REALTIME)
            state->realtime_ns = snapshot->clocks[i]->timestamp;
}

/* For a time that does not name its clock. */
static int64_t convert_if_able(fw_perfetto_state *state, uint32_t clock, uint64_t time) {
    int64_t time_ns;
    return fw_clocks_convert(state->clocks, NULL, clock, time, &time_ns)
               ? time_ns
               : fw_time_clamp((int64_t)time);
}

/* False if it has a time that cannot be converted. */
static bool find_time(fw_perfetto_state *state, fw_perfetto_packet *packet) {
    const Pf__TracePacket *fields = packet->fields;
    const Pf__TrackEvent *event = fields->track_event;
    fw_perfetto_sequence *sequence = packet->sequence;
    uint32_t clock =
        fields->has_timestamp_clock_id ? fields->timestamp_clock_id : sequence->defaults.clock;
    if (event && event->has_timestamp_delta_us) {
        sequence->time_us += (uint64_t)event->timestamp_delta_us;
        packet->time_ns = convert_if_able(state, FW_PERFETTO_MONOTONIC, sequence->time_us * 1000);
    } else if (event && event->timestamp_absolute_us) {
        packet->time_ns = convert_if_able(state, FW_PERFETTO_MONOTONIC,
                                          (uint64_t)event->timestamp_absolute_us * 1000);
    } else if (!fields->has_timestamp || fields->clock_snapshot) {
        return true;
    } else if (!clock) {
        packet->time_ns = convert_if_able(state, FW_PERFETTO_BOOTTIME, fields->timestamp);
    } else if (!fw_clocks_convert(state->clocks, &sequence->clocks, clock, fields->timestamp,
                                  &packet->time_ns)) {
        return false;
    }
    packet->has_time = true;
    return true;
}

static void add_gap(fw_perfetto_state *state, int64_t begin_ns, int64_t end_ns, uint64_t count,
                    const char *reason) {
    if (count)
        fw_sink_gap(state->trace.import->sink,
                    &(fw_gap){0, FW_MIN(begin_ns, end_ns), end_ns, count, reason});
}

static void report_loss(fw_perfetto_state *state, fw_perfetto_sequence *sequence, int64_t end_ns) {
    add_gap(state, sequence->has_latest ? sequence->latest_ns : end_ns, end_ns, sequence->lost,
            "Perfetto dropped at least this many packets");
    sequence->lost = 0;
}

static void take_packet(fw_perfetto_state *state, const Pf__TracePacket *fields) {
    state->packets++;
    fw_perfetto_sequence *sequence = enter_sequence(state, fields);
    if (!sequence)
        return;
    if (fields->system_info)
        learn_system(&state->trace, fields->system_info);
    if (fields->clock_snapshot)
        learn_clocks(state, sequence, fields->clock_snapshot);
    if (fields->thread_descriptor)
        adopt_thread(sequence, fields->thread_descriptor);
    if (fields->track_descriptor && fields->track_descriptor->thread && sequence->has_state)
        adopt_thread(sequence, fields->track_descriptor->thread);
    fw_perfetto_learn_tasks(&state->tasks, fields);
    fw_perfetto_packet packet = {fields, sequence};
    if (!find_time(state, &packet) && has_event(fields)) {
        state->timeless++;
        return;
    }
    if (packet.has_time && has_event(fields)) {
        report_loss(state, sequence, packet.time_ns);
        sequence->has_latest = true;
        sequence->latest_ns = packet.time_ns;
    }
    for (size_t i = 0; i < FW_COUNT(parts); i++)
        parts[i]->read(state->parts[i], &packet);
}

static void report_trouble(fw_perfetto_state *state) {
    fw_import *import = state->trace.import;
    FW_MAP_EACH(slot, &state->sequences) {
        fw_perfetto_sequence *sequence = slot->pointer;
        report_loss(state, sequence, import->end_ns);
        if (sequence->refused)
            fw_board_warn(&import->board, "the trace interns more than %d MiB: names are missing",
                          FW_MAX_INTERNED_BYTES >> 20);
    }
    add_gap(state, import->origin_ns, import->end_ns, state->timeless,
            "their times are missing, or on a clock that no snapshot relates to the trace's");
    add_gap(state, import->origin_ns, import->end_ns, state->refused,
            "the trace has too many sequences or tracks");
    if (state->damaged)
        fw_board_damage(&import->board, "damaged packets were left out: %" PRIu64, state->damaged);
}

static int64_t date_of(fw_perfetto_state *state) {
    int64_t time_ns;
    if (!state->realtime_ns || state->first_ns > state->last_ns ||
        !fw_clocks_convert(state->clocks, NULL, FW_PERFETTO_REALTIME, state->realtime_ns, &time_ns))
        return 0;
    return fw_time_add((int64_t)state->realtime_ns, state->first_ns - time_ns);
}

static void give_all(fw_perfetto_state *state) {
    fw_perfetto *trace = &state->trace;
    if (*trace->release)
        fw_board_meta(&trace->import->board, "kernel", trace->release);
    fw_stream_info info = {.os = trace->os, .cpus = trace->cpus, .started_unix_ns = date_of(state)};
    fw_ordering_drain(trace->ordering, &info, take_deferred, state);
    for (size_t i = 0; i < FW_COUNT(parts); i++)
        if (parts[i]->finish)
            parts[i]->finish(state->parts[i]);
    fw_perfetto_name_tasks(trace);
    report_trouble(state);
    if (!trace->has_frames)
        fw_import_add_seconds(trace->import);
}

static bool read_trace(fw_import *import, fw_error *err) {
    fw_perfetto_state state = {{import, fw_ordering_open(import)},
                               .clocks = fw_clocks_new(),
                               .first_ns = INT64_MAX,
                               .last_ns = INT64_MIN};
    for (size_t i = 0; i < FW_COUNT(parts); i++)
        state.parts[i] = parts[i]->open(&state.trace);
    fw_perfetto_read_packets(&state, take_packet);
    if (state.packets && !fw_input_has_failed(import->input))
        give_all(&state);
    for (size_t i = 0; i < FW_COUNT(parts); i++)
        parts[i]->free(state.parts[i]);
    FW_MAP_EACH(slot, &state.sequences) {
        fw_sequence_free(slot->pointer);
    }
    fw_map_free(&state.sequences);
    fw_perfetto_tasks_free(&state.tasks);
    fw_clocks_free(state.clocks);
    fw_arena_free(&state.arena);
    fw_buffer_free(&state.record);
    return fw_ordering_close(state.trace.ordering, err) &&
           (state.packets ||
            fw_fail(err, "the Perfetto trace is cut short or damaged: it has no whole packet"));
}

const fw_importer fw_perfetto_importer = {"perfetto", "Perfetto (.pftrace)", fw_perfetto_probe,
                                          read_trace};
