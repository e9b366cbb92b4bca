#include "formats/ftrace/decoder.h"

#include <stdio.h>

enum { ANY_TASK = -1, UNKNOWN_TASK = -2 };

typedef struct {
    uint32_t track;
    int64_t running_tid, running_since_ns, last_ns;
} cpu_state;

struct fw_ftrace_decoder {
    fw_ftrace_decoder_options options;
    fw_map cpus;
    /* A thread's last switch comes after other sources have seen it end, so tids are followed
     * here, from creation to that switch, rather than looked up each time. */
    fw_map living;
};

fw_ftrace_decoder *fw_ftrace_decoder_new(const fw_ftrace_decoder_options *options) {
    fw_ftrace_decoder *decoder = fw_alloc(sizeof *decoder);
    decoder->options = *options;
    return decoder;
}

void fw_ftrace_decoder_free(fw_ftrace_decoder *decoder) {
    if (!decoder)
        return;
    FW_MAP_EACH(slot, &decoder->living) {
        ((fw_thread *)slot->pointer)->holds--;
    }
    fw_map_free(&decoder->living);
    fw_map_free_all(&decoder->cpus);
    free(decoder);
}

static cpu_state *cpu_of(fw_ftrace_decoder *decoder, uint32_t number) {
    cpu_state *cpu = fw_map_pointer(&decoder->cpus, number);
    if (cpu)
        return cpu;
    char name[24];
    snprintf(name, sizeof name, "CPU %u", number);
    fw_track_def track = {.kind = FW_TRACK_CPU, .name = name};
    int64_t start_ns = decoder->options.start_ns;
    cpu = fw_alloc(sizeof *cpu);
    *cpu = (cpu_state){fw_board_add_track(decoder->options.threads->board, &track), ANY_TASK,
                       start_ns, start_ns};
    fw_map_set_pointer(&decoder->cpus, number, cpu);
    return cpu;
}

static void let_go(fw_ftrace_decoder *decoder, uint32_t tid) {
    fw_thread *thread = fw_map_pointer(&decoder->living, tid);
    if (thread) {
        thread->holds--;
        fw_map_remove(&decoder->living, tid);
    }
}

static fw_thread *follow(fw_ftrace_decoder *decoder, fw_thread *thread) {
    thread->holds++;
    fw_map_set_pointer(&decoder->living, thread->tid, thread);
    return thread;
}

/* NULL for the idle task. */
static fw_thread *thread_of(fw_ftrace_decoder *decoder, const fw_ftrace_task *task,
                            int64_t time_ns) {
    const fw_ftrace_decoder_options *options = &decoder->options;
    if (!task->tid)
        return NULL;
    fw_thread *thread = fw_map_pointer(&decoder->living, task->tid);
    if (!thread) {
        thread = fw_thread_find(options->threads, task->tid, time_ns);
        if (!thread) {
            uint32_t process = options->process_of(options->context, task, time_ns);
            thread = fw_thread_at(options->threads, process, task->tid, time_ns, task->comm);
        }
        follow(decoder, thread);
    }
    fw_thread_rename(options->threads, thread, task->comm, false);
    return thread;
}

static uint32_t id_of(const fw_thread *thread) {
    return thread ? thread->id : 0;
}

static void on_switch(fw_ftrace_decoder *decoder, cpu_state *cpu, const fw_ftrace_event *event) {
    fw_thread_table *threads = decoder->options.threads;
    fw_thread *leaving = thread_of(decoder, &event->current, event->time_ns);
    fw_event out = {FW_EVENT_SWITCH, event->time_ns, .thread = id_of(leaving),
                    .state = event->state,
                    .other_thread = id_of(thread_of(decoder, &event->subject, event->time_ns))};
    if (leaving && (cpu->running_tid == ANY_TASK || cpu->running_tid == event->current.tid))
        out.duration_ns = event->time_ns - cpu->running_since_ns;
    fw_sink_event(threads->board->sink, cpu->track, &out);
    cpu->running_tid = event->subject.tid;
    cpu->running_since_ns = event->time_ns;
    if (leaving && event->state == FW_STATE_DEAD) {
        fw_thread_end(threads, leaving, event->time_ns);
        let_go(decoder, event->current.tid);
    }
}

static void on_waking(fw_ftrace_decoder *decoder, cpu_state *cpu, const fw_ftrace_event *event) {
    fw_event out = {FW_EVENT_WAKEUP, event->time_ns,
                    .thread = id_of(thread_of(decoder, &event->subject, event->time_ns))};
    /* An interrupt runs on top of whichever task it finds, and that task woke nobody. */
    if (event->in_interrupt)
        out.flags = FW_FLAG_INTERRUPT;
    else
        out.other_thread = id_of(thread_of(decoder, &event->current, event->time_ns));
    fw_sink_event(decoder->options.threads->board->sink, cpu->track, &out);
}

static void on_new_task(fw_ftrace_decoder *decoder, const fw_ftrace_event *event) {
    fw_thread_table *threads = decoder->options.threads;
    const fw_ftrace_task *task = &event->subject;
    const fw_thread *creator = thread_of(decoder, &event->current, event->time_ns);
    if (!task->tid)
        return;
    uint32_t process = creator && event->is_thread ? creator->process : 0;
    if (!process)
        process = fw_process_find(threads, task->tid);
    if (!process)
        process = fw_process_set(threads,
                                 &(fw_process_def){.pid = task->tid,
                                                   .name = task->comm,
                                                   .first_ns = event->time_ns,
                                                   .bystander = !decoder->options.record_children});
    let_go(decoder, task->tid);
    follow(decoder, fw_thread_born(threads, process, task->tid, event->time_ns, task->comm));
}

void fw_ftrace_decode(fw_ftrace_decoder *decoder, const fw_ftrace_event *event) {
    cpu_state *cpu = cpu_of(decoder, event->cpu);
    cpu->last_ns = event->time_ns;
    switch (event->kind) {
    case FW_FTRACE_SWITCH:
        on_switch(decoder, cpu, event);
        break;
    case FW_FTRACE_WAKING:
        on_waking(decoder, cpu, event);
        break;
    case FW_FTRACE_NEW_TASK:
        on_new_task(decoder, event);
        break;
    case FW_FTRACE_RENAME:
        thread_of(decoder, &event->subject, event->time_ns);
        break;
    }
}

void fw_ftrace_lost(fw_ftrace_decoder *decoder, uint32_t number, int64_t time_ns, uint64_t count) {
    cpu_state *cpu = cpu_of(decoder, number);
    cpu->running_tid = UNKNOWN_TASK;
    fw_sink_gap(
        decoder->options.threads->board->sink,
        &(fw_gap){cpu->track, cpu->last_ns, time_ns, count, "the kernel's buffer was full"});
}
