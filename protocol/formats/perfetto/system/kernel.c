/* Ftrace bundles. Each CPU's are flushed apart, so their events are taken out, put in time order
 * and given to ftrace's decoder. */
#include <inttypes.h>

#include "base/text.h"
#include "formats/ftrace/decoder.h"
#include "formats/perfetto/system/kernel_events.h"
#include "formats/perfetto/system/parts.h"
#include "model/limits.h"

enum { GLOBAL_CLOCK = 2, LOCAL_CLOCK = 3, RAW_CLOCK = 4 };
enum { NO_FLAGS = 1 << 8, INTERRUPT_FLAGS = 0x08 | 0x10 | 0x40 };

typedef enum { WHOLE, COMPACT_SWITCH, COMPACT_WAKING, LOSS } record_kind;

typedef struct {
    fw_perfetto *trace;
    fw_ftrace_decoder *decoder; /* Made at the first event. */
    bool has_old_states;
    int64_t to_boottime_ns; /* From ftrace's own clocks. */
    uint64_t unread;
    fw_buffer record;
    uint32_t running[FW_FTRACE_MAX_CPUS]; /* 0 if idle or not known. */
} kernel;

typedef struct {
    kernel *part;
    const Pfs__FtraceBundle *fields;
} bundle;

static void *open_part(fw_perfetto *trace) {
    kernel *self = fw_alloc(sizeof *self);
    self->trace = trace;
    return self;
}

static fw_buffer *begin_record(bundle *from, record_kind kind) {
    fw_buffer *record = &from->part->record;
    record->size = 0;
    fw_put_u8(record, (uint8_t)kind);
    fw_put_varint(record, from->fields->cpu);
    return record;
}

static bool convert(const bundle *from, uint64_t time, int64_t *time_ns) {
    uint32_t clock = from->fields->clock;
    if (clock == GLOBAL_CLOCK || clock == LOCAL_CLOCK)
        time += (uint64_t)from->part->to_boottime_ns;
    return fw_perfetto_convert(
        from->part->trace, clock == RAW_CLOCK ? FW_PERFETTO_MONOTONIC_RAW : FW_PERFETTO_BOOTTIME,
        time, time_ns);
}

static void defer(const bundle *from, uint64_t time) {
    const kernel *self = from->part;
    int64_t time_ns;
    if (convert(from, time, &time_ns))
        fw_perfetto_defer(self->trace, &fw_perfetto_kernel_part, time_ns, self->record.data,
                          self->record.size);
}

/* Writers put the timestamp first, which saves unpacking each event twice. */
static bool time_of(kernel *self, ProtobufCBinaryData bytes, uint64_t *time) {
    enum { TIMESTAMP_TAG = 1 << 3 };
    fw_reader r = fw_reader_of(bytes.data, bytes.len);
    if (fw_read_fixed(&r, 1) == TIMESTAMP_TAG) {
        *time = fw_read_varint(&r);
        if (!r.failed)
            return true;
    }
    const Pfs__FtraceEvent *event =
        fw_perfetto_unpack(self->trace, &pfs__ftrace_event__descriptor, bytes);
    *time = event ? event->timestamp : 0;
    self->unread += event && !event->has_timestamp;
    return event && event->has_timestamp;
}

/* The loss lies before the bundle's first event. */
static void defer_loss(bundle *from) {
    const Pfs__FtraceBundle *fields = from->fields;
    const Pfs__CompactSched *compact = fields->compact;
    uint64_t first = UINT64_MAX, time;
    if (fields->n_events && time_of(from->part, fields->events[0], &time))
        first = time;
    if (compact && compact->n_switch_timestamp)
        first = FW_MIN(first, compact->switch_timestamp[0]);
    if (compact && compact->n_waking_timestamp)
        first = FW_MIN(first, compact->waking_timestamp[0]);
    begin_record(from, LOSS);
    if (first != UINT64_MAX)
        defer(from, first);
    else
        fw_board_warn(&from->part->trace->import->board,
                      "the kernel lost events on CPU %u, at a time that the trace does not give",
                      fields->cpu);
}

static void put_task(fw_buffer *record, const Pfs__CompactSched *compact, int32_t tid,
                     uint32_t name) {
    const char *comm = name < compact->n_names ? compact->names[name] : "";
    fw_put_varint(record, (uint32_t)tid);
    fw_put_counted(record, comm, strnlen(comm, FW_COMM_BYTES - 1));
}

static void defer_compact(bundle *from, const Pfs__CompactSched *c) {
    size_t switches = FW_MIN(FW_MIN(c->n_switch_timestamp, c->n_switch_prev_state),
                             FW_MIN(c->n_switch_next_pid, c->n_switch_next_name));
    size_t wakings = FW_MIN(c->n_waking_timestamp, FW_MIN(c->n_waking_pid, c->n_waking_name));
    if (switches != c->n_switch_timestamp || wakings != c->n_waking_timestamp)
        fw_board_damage(&from->part->trace->import->board,
                        "some scheduling events are left out: their lists differ in length");
    uint64_t time = 0;
    for (size_t i = 0; i < wakings; i++) {
        fw_buffer *record = begin_record(from, COMPACT_WAKING);
        put_task(record, c, c->waking_pid[i], c->waking_name[i]);
        fw_put_varint(record, i < c->n_waking_flags ? c->waking_flags[i] & 0xff : NO_FLAGS);
        defer(from, time += c->waking_timestamp[i]);
    }
    time = 0;
    for (size_t i = 0; i < switches; i++) {
        fw_buffer *record = begin_record(from, COMPACT_SWITCH);
        put_task(record, c, c->switch_next_pid[i], c->switch_next_name[i]);
        fw_put_varint(record, (uint64_t)c->switch_prev_state[i]);
        fw_put_signed(record, i < c->n_switch_next_prio ? c->switch_next_prio[i] : 0);
        defer(from, time += c->switch_timestamp[i]);
    }
}

static void read_packet(void *context, const fw_perfetto_packet *packet) {
    kernel *self = context;
    if (!packet->fields->has_ftrace_events)
        return;
    const Pfs__FtraceBundle *fields = fw_perfetto_unpack(
        self->trace, &pfs__ftrace_bundle__descriptor, packet->fields->ftrace_events);
    if (!fields)
        return;
    if (fields->cpu >= FW_FTRACE_MAX_CPUS) {
        fw_board_damage(&self->trace->import->board,
                        "kernel events of a CPU numbered above %d are left out",
                        FW_FTRACE_MAX_CPUS - 1);
        return;
    }
    if (fields->has_ftrace_timestamp && fields->has_boot_timestamp)
        self->to_boottime_ns =
            fw_time_clamp(fields->boot_timestamp) - fw_time_clamp(fields->ftrace_timestamp);
    bundle from = {self, fields};
    if (fields->lost_events)
        defer_loss(&from);
    for (size_t i = 0; i < fields->n_events; i++) {
        uint64_t time;
        if (!time_of(self, fields->events[i], &time))
            continue;
        fw_put_bytes(begin_record(&from, WHOLE), fields->events[i].data, fields->events[i].len);
        defer(&from, time);
    }
    if (fields->compact)
        defer_compact(&from, fields->compact);
}

static void set_flags(fw_ftrace_event *event, uint64_t flags) {
    event->lacks_flags = flags == NO_FLAGS;
    event->in_interrupt = flags & INTERRUPT_FLAGS;
}

static bool read_whole(kernel *self, fw_reader r, fw_ftrace_detail *details,
                       fw_ftrace_event *event) {
    const Pfs__FtraceEvent *from =
        fw_perfetto_unpack(self->trace, &pfs__ftrace_event__descriptor, fw_perfetto_rest_of(r));
    if (!from)
        return false;
    event->current.tid = from->tid;
    set_flags(event, from->has_flags ? from->flags & 0xff : NO_FLAGS);
    bool is_read = fw_perfetto_kernel_event(from, self->has_old_states, details, event);
    self->unread += !is_read;
    return is_read;
}

/* A compact event does not say who was running: that is who came at the CPU's last switch. */
static void read_compact(const kernel *self, record_kind kind, fw_reader r,
                         fw_ftrace_event *event) {
    event->current.tid = self->running[event->cpu];
    event->subject.tid = (uint32_t)fw_read_varint(&r);
    fw_reader comm = fw_read_counted(&r);
    memcpy(event->subject.comm, comm.data, comm.size);
    if (kind == COMPACT_WAKING) {
        event->kind = FW_FTRACE_WAKING;
        set_flags(event, fw_read_varint(&r));
        return;
    }
    event->kind = FW_FTRACE_SWITCH;
    event->state = fw_ftrace_state_of_bits(fw_read_varint(&r), self->has_old_states);
    event->value = (fw_value){FW_VALUE_INT, .integer = fw_read_signed(&r)};
}

/* The decoder learns what the process tree says when a task first appears. */
static void introduce(kernel *self, fw_ftrace_task *task, int64_t time_ns) {
    fw_thread_table *threads = &self->trace->import->threads;
    if (!task->tid || fw_thread_find(threads, task->tid, time_ns))
        return;
    fw_ftrace_task listed = {task->tid,
                             .tgid = (uint32_t)fw_perfetto_pid_of(self->trace, task->tid)};
    FW_TEXT_SET(listed.comm, fw_perfetto_thread_name(self->trace, task->tid));
    if (listed.tgid)
        fw_perfetto_process(self->trace, listed.tgid, time_ns);
    fw_ftrace_expect(self->decoder, &listed);
}

static bool is_before_4_14(const char *release) {
    char *rest;
    unsigned long major = strtoul(release, &rest, 10);
    return *rest == '.' && (major < 4 || (major == 4 && strtoul(rest + 1, NULL, 10) < 14));
}

static void take(void *context, int64_t time_ns, fw_reader r) {
    kernel *self = context;
    if (!self->decoder) {
        self->decoder =
            fw_ftrace_decoder_new(&(fw_ftrace_decoder_options){&self->trace->import->threads});
        self->has_old_states = is_before_4_14(self->trace->release);
    }
    record_kind kind = (record_kind)fw_read_fixed(&r, 1);
    fw_ftrace_event event = {.time_ns = time_ns, .cpu = (uint32_t)fw_read_varint(&r)};
    fw_ftrace_detail details[FW_FTRACE_MAX_DETAILS];
    if (kind == LOSS) {
        self->running[event.cpu] = 0;
        fw_ftrace_lost(self->decoder, &(fw_ftrace_loss){event.cpu}, time_ns);
        return;
    }
    if (kind != WHOLE)
        read_compact(self, kind, r, &event);
    else if (!read_whole(self, r, details, &event))
        return;
    if (event.kind == FW_FTRACE_SWITCH)
        self->running[event.cpu] = event.subject.tid;
    introduce(self, &event.current, time_ns);
    if (event.kind != FW_FTRACE_NEW_TASK)
        introduce(self, &event.subject, time_ns);
    fw_ftrace_decode(self->decoder, &event);
}

static void finish(void *context) {
    kernel *self = context;
    fw_import *import = self->trace->import;
    if (self->decoder)
        self->trace->has_frames |= fw_ftrace_finish(self->decoder, import->end_ns);
    if (self->unread)
        fw_board_note(&import->board,
                      "kernel events of kinds that are not read were left out: %" PRIu64,
                      self->unread);
}

static void free_part(void *context) {
    kernel *self = context;
    fw_ftrace_decoder_free(self->decoder);
    fw_buffer_free(&self->record);
    free(self);
}

const fw_perfetto_part fw_perfetto_kernel_part = {open_part, read_packet, take, finish, free_part};
