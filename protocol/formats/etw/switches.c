/* Context switches, one by one or in compact batches, and the events that make a thread ready. */
#include <stdio.h>

#include "formats/etw/kernel.h"

enum { MAX_HELD_WAKEUPS = 4096 };

typedef struct {
    int64_t time_ns, ticks;
    uint32_t leaving, coming; /* `coming` is FW_ETW_NO_ID if it is not known. */
    fw_thread_state state;
    int priority; /* Of `coming`. */
} change;

typedef struct {
    int64_t time_ns;
    uint32_t woken;
} wakeup;

typedef struct fw_etw_cpu {
    uint32_t number, track;
    uint32_t running; /* FW_ETW_NO_ID if it is not known. */
    int64_t since_ns;
    /* A compact switch names only who left: who came is who leaves next. */
    bool has_open_change;
    change open_change;
    /* In the same way, these wait for the next switch to say who was running. */
    FW_ARRAY(wakeup) wakeups;
} cpu_state;

static cpu_state *cpu_of(fw_etw_kernel *kernel, uint16_t number) {
    while (kernel->cpus.count <= number)
        FW_PUSH(kernel->cpus, NULL);
    cpu_state **cpu = &kernel->cpus.items[number];
    if (!*cpu) {
        *cpu = fw_alloc(sizeof **cpu);
        **cpu = (cpu_state){number, .running = FW_ETW_NO_ID};
    }
    return *cpu;
}

/* Fills in the two threads. What passes between bystanders alone is left out. */
static void give(fw_etw_kernel *kernel, cpu_state *cpu, fw_event *event, fw_etw_task *task,
                 fw_etw_task *other) {
    if (kernel->context->options.is_recorded && !fw_etw_task_is_recorded(kernel, task) &&
        !fw_etw_task_is_recorded(kernel, other))
        return;
    const fw_thread *thread = fw_etw_task_thread(kernel, task);
    const fw_thread *other_thread = fw_etw_task_thread(kernel, other);
    event->thread = thread ? thread->id : 0;
    event->other_thread = other_thread ? other_thread->id : 0;
    if (!cpu->track) {
        char name[24];
        snprintf(name, sizeof name, "CPU %u", cpu->number);
        cpu->track = fw_board_named_track(kernel->context->board,
                                          &(fw_track_def){.kind = FW_TRACK_CPU, .name = name});
    }
    fw_sink_event(kernel->context->sink, cpu->track, event);
}

static bool is_idle(const fw_etw_task *task) {
    return !task || task->pid == FW_ETW_IDLE_PID;
}

/* `waker` is 0 for an interrupt, or FW_ETW_NO_ID. An idle CPU wakes only by an interrupt. */
static void give_wakeup(fw_etw_kernel *kernel, cpu_state *cpu, wakeup wake, uint32_t waker) {
    fw_etw_task *woken = fw_etw_task_at(kernel, FW_ETW_NO_ID, wake.woken, wake.time_ns);
    fw_etw_task *by = fw_etw_task_at(kernel, FW_ETW_NO_ID, waker, wake.time_ns);
    fw_event event = {FW_EVENT_WAKEUP, wake.time_ns,
                      .flags = waker != FW_ETW_NO_ID && is_idle(by) ? FW_FLAG_INTERRUPT : 0};
    if (!is_idle(woken))
        give(kernel, cpu, &event, woken, by);
}

static void give_held_wakeups(fw_etw_kernel *kernel, cpu_state *cpu, int64_t up_to_ns,
                              uint32_t waker) {
    wakeup *held = cpu->wakeups.items;
    size_t count = 0;
    while (count < cpu->wakeups.count && held[count].time_ns <= up_to_ns)
        give_wakeup(kernel, cpu, held[count++], waker);
    cpu->wakeups.count -= count;
    if (count)
        memmove(held, held + count, cpu->wakeups.count * sizeof *held);
}

void fw_etw_on_ready(fw_etw_kernel *kernel, const fw_etw_record *record, fw_reader *in,
                     int64_t time_ns) {
    enum { FLAGS_AT = 6, FROM_DPC = 1 };
    const uint8_t *bytes = fw_read_bytes(in, FLAGS_AT + 1);
    if (!bytes)
        return;
    cpu_state *cpu = cpu_of(kernel, record->cpu);
    wakeup wake = {time_ns, (uint32_t)fw_load_le(bytes, 4)};
    uint32_t waker = bytes[FLAGS_AT] & FROM_DPC ? 0
                     : cpu->has_open_change     ? FW_ETW_NO_ID
                                                : cpu->running;
    if (waker != FW_ETW_NO_ID) {
        give_wakeup(kernel, cpu, wake, waker);
        return;
    }
    if (cpu->wakeups.count == MAX_HELD_WAKEUPS)
        give_held_wakeups(kernel, cpu, INT64_MAX, FW_ETW_NO_ID);
    FW_PUSH(cpu->wakeups, wake);
}

enum { WAITING = 5 };

static fw_thread_state state_of(unsigned state, unsigned wait_reason) {
    enum { TERMINATED = 4, IN_TRANSITION = 6, GATE_WAIT = 8, SWAP_WAIT = 9 };
    if (state != WAITING)
        return state == TERMINATED                            ? FW_STATE_DEAD
               : state == IN_TRANSITION || state == SWAP_WAIT ? FW_STATE_IO
               : state == GATE_WAIT                           ? FW_STATE_SLEEPING
                                                              : FW_STATE_RUNNABLE;
    switch (wait_reason) {
    case 1:  /* FreePage */
    case 2:  /* PageIn */
    case 8:  /* WrFreePage */
    case 9:  /* WrPageIn */
    case 19: /* WrPageOut */
    case 39: /* WrPhysicalFault */
        return FW_STATE_IO;
    case 5:  /* Suspended */
    case 12: /* WrSuspended */
        return FW_STATE_STOPPED;
    default:
        return FW_STATE_SLEEPING;
    }
}

/* The stack on a switch is the coming thread's, and shows where it had been waiting. */
static void follow_waits(const fw_etw_kernel *kernel, const change *c, fw_etw_task *leaving,
                         fw_etw_task *coming) {
    if (leaving) {
        leaving->is_waiting = c->state != FW_STATE_RUNNABLE && c->state != FW_STATE_DEAD;
        leaving->left_ns = c->time_ns;
    }
    if (coming && coming->is_waiting && coming->left_ns >= kernel->lost_ns) {
        coming->waited_from_ns = coming->left_ns;
        coming->waited_ns = c->time_ns - coming->left_ns;
        coming->resumed_ticks = c->ticks;
    }
    if (coming)
        coming->is_waiting = false;
}

static void give_change(fw_etw_kernel *kernel, cpu_state *cpu, const change *c) {
    fw_etw_task *leaving = fw_etw_task_at(kernel, FW_ETW_NO_ID, c->leaving, c->time_ns);
    fw_etw_task *coming = fw_etw_task_at(kernel, FW_ETW_NO_ID, c->coming, c->time_ns);
    fw_event event = {FW_EVENT_SWITCH, c->time_ns, .state = c->state};
    if (!is_idle(coming))
        event.value = (fw_value){FW_VALUE_INT, .integer = c->priority};
    if (!is_idle(leaving) && cpu->running == c->leaving)
        event.duration_ns = FW_MAX(c->time_ns - cpu->since_ns, 0);
    give(kernel, cpu, &event, leaving, coming);
    follow_waits(kernel, c, leaving, coming);
    if (leaving && c->state == FW_STATE_DEAD)
        fw_etw_task_end(kernel, leaving, c->time_ns);
    cpu->running = c->coming;
    cpu->since_ns = c->time_ns;
}

/* `tid` turns out to have been running up to now. */
static void settle(fw_etw_kernel *kernel, cpu_state *cpu, uint32_t tid, int priority,
                   int64_t time_ns) {
    if (cpu->has_open_change) {
        cpu->has_open_change = false;
        cpu->open_change.coming = tid;
        cpu->open_change.priority = priority;
        give_change(kernel, cpu, &cpu->open_change);
    }
    if (cpu->wakeups.count)
        give_held_wakeups(kernel, cpu, time_ns, tid);
}

void fw_etw_on_switch(fw_etw_kernel *kernel, const fw_etw_record *record, fw_reader *in,
                      int64_t time_ns) {
    enum { LEAVING_AT = 4, PRIORITIES_AT = 8, REASON_AT = 12, STATE_AT = 14, SIZE = 16 };
    const uint8_t *bytes = fw_read_bytes(in, SIZE);
    if (!bytes)
        return;
    change c = {time_ns,
                record->ticks,
                (uint32_t)fw_load_le(bytes + LEAVING_AT, 4),
                (uint32_t)fw_load_le(bytes, 4),
                state_of(bytes[STATE_AT], bytes[REASON_AT]),
                bytes[PRIORITIES_AT]};
    cpu_state *cpu = cpu_of(kernel, record->cpu);
    settle(kernel, cpu, c.leaving, bytes[PRIORITIES_AT + 1], time_ns);
    give_change(kernel, cpu, &c);
}

/* A compact switch has one number for both: a wait reason, or a state after all of those. */
static fw_thread_state compact_state(unsigned number, uint32_t build) {
    unsigned reasons = build < 9200    ? 37
                       : build < 18362 ? 39
                       : build < 22000 ? 40
                       : build < 26100 ? 42
                                       : 43;
    return number < reasons ? state_of(WAITING, number) : state_of(number - reasons, 0);
}

static unsigned bits(uint64_t packet, unsigned first, unsigned count) {
    return (unsigned)(packet >> first) & ((1U << count) - 1);
}

void fw_etw_on_switch_batch(fw_etw_kernel *kernel, const fw_etw_record *record, fw_reader *in,
                            int64_t time_ns) {
    enum { IDLE_SHORT, IDLE_LONG, SHORT, LONG, THREADS = 16 };
    static const size_t sizes[] = {2, 4, 4, 8};
    (void)time_ns;
    const fw_etw_options *options = &kernel->context->options;
    uint64_t ticks = fw_read_fixed(in, 8);
    const uint8_t *tids = fw_read_bytes(in, (size_t)4 * THREADS);
    const uint8_t *priorities = fw_read_bytes(in, THREADS);
    cpu_state *cpu = cpu_of(kernel, record->cpu);
    while (fw_reader_left(in)) {
        unsigned form = bits(in->data[in->pos], 0, 2);
        uint64_t packet = fw_read_fixed(in, sizes[form]);
        if (in->failed)
            return;
        ticks += form == SHORT ? bits(packet, 15, 17) : bits(packet, 2, 30);
        change c = {fw_etw_time(&options->clock, (int64_t)ticks), (int64_t)ticks};
        unsigned priority = 0;
        if (form >= SHORT) {
            size_t index = bits(packet, form == SHORT ? 2 : 32, 4);
            c.leaving = (uint32_t)fw_load_le(tids + 4 * index, 4);
            c.state = compact_state(bits(packet, form == SHORT ? 9 : 36, 6), options->os_build);
            priority = form == SHORT ? priorities[index] + bits(packet, 6, 3) : bits(packet, 42, 5);
        }
        settle(kernel, cpu, c.leaving, (int)priority, c.time_ns);
        cpu->open_change = c;
        cpu->has_open_change = true;
    }
}

void fw_etw_flush_cpus(fw_etw_kernel *kernel) {
    for (size_t i = 0; i < kernel->cpus.count; i++) {
        cpu_state *cpu = kernel->cpus.items[i];
        if (cpu) {
            settle(kernel, cpu, FW_ETW_NO_ID, 0, INT64_MAX);
            cpu->running = FW_ETW_NO_ID;
        }
    }
}

void fw_etw_free_cpus(fw_etw_kernel *kernel) {
    for (size_t i = 0; i < kernel->cpus.count; i++) {
        if (kernel->cpus.items[i])
            free(kernel->cpus.items[i]->wakeups.items);
        free(kernel->cpus.items[i]);
    }
    free(kernel->cpus.items);
}
