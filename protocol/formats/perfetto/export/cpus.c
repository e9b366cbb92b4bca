/* Switches and wake-ups, as the kernel's own events in a bundle for each CPU. */
#include <string.h>

#include "formats/perfetto/export/writer.h"
#include "formats/perfetto/scheduling_out.pb-c.h"

enum { MOST_CPUS = 4096, BUNDLE_BYTES = 8 << 10, USUAL_PRIORITY = 120, IN_INTERRUPT = 0x08 };

typedef struct {
    uint32_t number;
    bool has_switched;
    uint32_t running; /* A thread. */
    int32_t priority;
    fw_buffer bundle;
} cpu_state;

struct fw_pf_cpu_writer {
    fw_pf_writer *writer;
    fw_map by_track;
    bool is_taken[MOST_CPUS];
};

fw_pf_cpu_writer *fw_pf_out_cpus_open(fw_pf_writer *writer) {
    fw_pf_cpu_writer *self = fw_alloc(sizeof *self);
    self->writer = writer;
    return self;
}

/* It keeps the number in its name, unless another machine's CPU has that. */
static cpu_state *cpu_of(fw_pf_cpu_writer *self, uint32_t track) {
    cpu_state *cpu = fw_map_pointer(&self->by_track, track);
    if (cpu)
        return cpu;
    const fw_track_def *def = &self->writer->export->tracks.items[track];
    cpu = fw_alloc(sizeof *cpu);
    cpu->priority = USUAL_PRIORITY;
    if (def->kind == FW_TRACK_CPU) {
        cpu->number = strtoul(def->name + strcspn(def->name, "0123456789"), NULL, 10) % MOST_CPUS;
        while (cpu->number < MOST_CPUS - 1 && self->is_taken[cpu->number])
            cpu->number++;
        self->is_taken[cpu->number] = true;
    }
    fw_map_set_pointer(&self->by_track, track, cpu);
    return cpu;
}

static void put_bundle(fw_pf_cpu_writer *self, cpu_state *cpu) {
    Pf__TracePacket packet = PF__TRACE_PACKET__INIT;
    FW_PF_SET(packet, ftrace_events, ((ProtobufCBinaryData){cpu->bundle.size, cpu->bundle.data}));
    if (cpu->bundle.size)
        fw_pf_out_packet(self->writer, &packet);
    cpu->bundle.size = 0;
}

static void add_event(fw_pf_cpu_writer *self, cpu_state *cpu, PfOut__Event *event, int64_t time_ns,
                      uint32_t thread) {
    FW_PF_SET(*event, timestamp, fw_pf_out_time(self->writer, time_ns));
    FW_PF_SET(*event, pid, (uint32_t)self->writer->tids[thread]);
    PfOut__Bundle bundle = PF_OUT__BUNDLE__INIT;
    bundle.cpu = cpu->number;
    bundle.has_cpu = !cpu->bundle.size;
    bundle.event = event;
    uint8_t *room = fw_buffer_room(&cpu->bundle, pf_out__bundle__get_packed_size(&bundle));
    cpu->bundle.size += pf_out__bundle__pack(&bundle, room);
    if (cpu->bundle.size >= BUNDLE_BYTES)
        put_bundle(self, cpu);
}

static char *name_of(fw_pf_cpu_writer *self, uint32_t thread) {
    const fw_export *export = self->writer->export;
    return fw_pf_out_text(self->writer, thread ? export->threads.items[thread].name : "swapper");
}

static void add_switch(fw_pf_cpu_writer *self, cpu_state *cpu, const fw_event *source) {
    static const int64_t states[] = {[FW_STATE_RUNNABLE] = 0,
                                     [FW_STATE_SLEEPING] = 1,
                                     [FW_STATE_IO] = 2,
                                     [FW_STATE_STOPPED] = 4,
                                     [FW_STATE_DEAD] = 16};
    /* A capture lacks the switches among other programs. To Perfetto, it is an error if the one
     * that leaves is not the one that last came. */
    uint32_t left = cpu->has_switched ? cpu->running : source->thread;
    bool is_known = left == source->thread && source->state < FW_COUNT(states);
    PfOut__Switch change = PF_OUT__SWITCH__INIT;
    change.prev_comm = name_of(self, left);
    change.prev_pid = self->writer->tids[left];
    change.prev_prio = cpu->priority;
    change.prev_state = states[is_known ? source->state : FW_STATE_SLEEPING];
    cpu->has_switched = true;
    cpu->running = source->other_thread;
    cpu->priority =
        source->value.kind == FW_VALUE_INT ? (int32_t)source->value.integer : USUAL_PRIORITY;
    change.next_comm = name_of(self, cpu->running);
    change.next_pid = self->writer->tids[cpu->running];
    change.next_prio = cpu->priority;
    PfOut__Event event = PF_OUT__EVENT__INIT;
    event.sched_switch = &change;
    add_event(self, cpu, &event, source->time_ns, left);
}

static void add_wakeup(fw_pf_cpu_writer *self, cpu_state *cpu, const fw_event *source) {
    PfOut__Waking waking = PF_OUT__WAKING__INIT;
    waking.comm = name_of(self, source->thread);
    waking.pid = self->writer->tids[source->thread];
    waking.prio = USUAL_PRIORITY;
    waking.target_cpu = (int32_t)cpu->number;
    PfOut__Event event = PF_OUT__EVENT__INIT;
    event.sched_waking = &waking;
    FW_PF_SET(event, common_flags, source->flags & FW_FLAG_INTERRUPT ? IN_INTERRUPT : 0);
    add_event(self, cpu, &event, source->time_ns, source->other_thread);
}

void fw_pf_out_cpus_add(fw_pf_cpu_writer *cpus, const fw_export_event *event) {
    if (event->what == FW_HOLDS_SWITCHES)
        add_switch(cpus, cpu_of(cpus, event->track), &event->event);
    else
        add_wakeup(cpus, cpu_of(cpus, event->track), &event->event);
}

void fw_pf_out_cpus_close(fw_pf_cpu_writer *cpus) {
    FW_MAP_EACH(slot, &cpus->by_track) {
        put_bundle(cpus, slot->pointer);
        fw_buffer_free(&((cpu_state *)slot->pointer)->bundle);
    }
    fw_map_free_all(&cpus->by_track);
    free(cpus);
}
