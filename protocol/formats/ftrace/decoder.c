#include "formats/ftrace/state.h"

#include <stdio.h>

#include "base/units.h"
#include "model/limits.h"

enum { ANY_TASK = -1, UNKNOWN_TASK = -2 };

typedef struct {
    uint32_t track;
    int64_t running_tid, running_since_ns, last_ns;
} cpu_state;

fw_ftrace_decoder *fw_ftrace_decoder_new(const fw_ftrace_decoder_options *options) {
    fw_ftrace_decoder *decoder = fw_alloc(sizeof *decoder);
    decoder->options = *options;
    decoder->board = decoder->pairs.board = decoder->jobs.board = decoder->displays.board =
        options->threads->board;
    return decoder;
}

void fw_ftrace_decoder_free(fw_ftrace_decoder *decoder) {
    if (!decoder)
        return;
    fw_ftrace_free_tasks(decoder);
    fw_map_free_all(&decoder->cpus);
    fw_pairs_free(&decoder->pairs);
    fw_buffer_free(&decoder->text);
    fw_gpu_jobs_free(&decoder->jobs);
    fw_displays_free(&decoder->displays);
    free(decoder);
}

static cpu_state *cpu_of(fw_ftrace_decoder *decoder, uint32_t number, int64_t time_ns) {
    cpu_state *cpu = fw_map_pointer(&decoder->cpus, number);
    if (cpu)
        return cpu;
    int64_t start_ns = decoder->options.start_ns;
    if (!decoder->cpus.count)
        decoder->first_ns = start_ns ? start_ns : time_ns;
    if (!start_ns && decoder->pairs.has_missed_end)
        decoder->late_cpu_ns = time_ns;
    char name[24];
    snprintf(name, sizeof name, "CPU %u", number);
    fw_track_def track = {.kind = FW_TRACK_CPU, .name = name};
    cpu = fw_alloc(sizeof *cpu);
    *cpu = (cpu_state){fw_board_add_track(decoder->board, &track),
                       start_ns ? ANY_TASK : UNKNOWN_TASK, start_ns, decoder->first_ns};
    fw_map_set_pointer(&decoder->cpus, number, cpu);
    return cpu;
}

static void on_switch(fw_ftrace_decoder *decoder, cpu_state *cpu, const fw_ftrace_event *event) {
    fw_followed *leaving = fw_ftrace_follow_named(decoder, &event->current, event->time_ns);
    const fw_followed *coming = fw_ftrace_follow_named(decoder, &event->subject, event->time_ns);
    fw_event out = {FW_EVENT_SWITCH,
                    event->time_ns,
                    .thread = fw_ftrace_thread_id(leaving),
                    .other_thread = fw_ftrace_thread_id(coming),
                    .state = event->state,
                    .value = event->value};
    if (leaving && (cpu->running_tid == ANY_TASK || cpu->running_tid == event->current.tid))
        out.duration_ns = event->time_ns - cpu->running_since_ns;
    fw_sink_event(decoder->board->sink, cpu->track, &out);
    cpu->running_tid = event->subject.tid;
    cpu->running_since_ns = event->time_ns;
    if (leaving && event->state == FW_STATE_DEAD)
        fw_ftrace_task_died(decoder, leaving, event->time_ns);
}

/* An interrupt runs on top of whichever task it finds, and that task did nothing. */
static uint32_t doer_of(fw_ftrace_decoder *decoder, const fw_ftrace_event *event) {
    if (event->in_interrupt)
        return 0;
    return fw_ftrace_thread_id(fw_ftrace_follow(decoder, &event->current, event->time_ns));
}

static void on_wake(fw_ftrace_decoder *decoder, const cpu_state *cpu,
                    const fw_ftrace_event *event) {
    decoder->has_waking |= event->kind == FW_FTRACE_WAKING;
    if (event->kind == FW_FTRACE_WAKEUP && decoder->has_waking)
        return;
    const fw_followed *woken = fw_ftrace_follow_named(decoder, &event->subject, event->time_ns);
    fw_event out = {FW_EVENT_WAKEUP, event->time_ns, .thread = fw_ftrace_thread_id(woken),
                    .other_thread = doer_of(decoder, event)};
    if (event->in_interrupt || !event->current.tid)
        out.flags = FW_FLAG_INTERRUPT;
    else if (event->lacks_flags)
        out.flags = FW_FLAG_UNSURE;
    decoder->has_unsure_waker |= out.flags == FW_FLAG_UNSURE;
    fw_sink_event(decoder->board->sink, cpu->track, &out);
}

static void on_other(fw_ftrace_decoder *decoder, const cpu_state *cpu,
                     const fw_ftrace_event *event) {
    fw_tag tags[FW_MAX_EVENT_TAGS];
    size_t count = FW_MIN(event->other.detail_count, FW_COUNT(tags));
    for (size_t i = 0; i < count; i++)
        tags[i] = (fw_tag){fw_board_key(decoder->board, event->other.details[i].name),
                           event->other.details[i].value};
    fw_description_def name = {.name = event->other.name, .category = "Kernel"};
    fw_event out = {FW_EVENT_INSTANT,
                    event->time_ns,
                    fw_board_describe(decoder->board, &name),
                    .thread = doer_of(decoder, event),
                    .value = event->value,
                    .tags = tags,
                    .tag_count = count};
    fw_sink_event(decoder->board->sink, cpu->track, &out);
}

static void on_vblank(fw_ftrace_decoder *decoder, const fw_ftrace_event *event) {
    bool is_precise = decoder->options.is_monotonic && event->vblank.precise_ns;
    fw_displays_vblank(&decoder->displays, event->vblank.crtc,
                       is_precise ? event->vblank.precise_ns : event->time_ns, event->vblank.count);
}

void fw_ftrace_decode(fw_ftrace_decoder *decoder, const fw_ftrace_event *event) {
    cpu_state *cpu = cpu_of(decoder, event->cpu, event->time_ns);
    cpu->last_ns = event->time_ns;
    switch (event->kind) {
    case FW_FTRACE_SWITCH:
        on_switch(decoder, cpu, event);
        break;
    case FW_FTRACE_WAKING:
    case FW_FTRACE_WAKEUP:
    case FW_FTRACE_FIRST_WAKEUP:
        on_wake(decoder, cpu, event);
        break;
    case FW_FTRACE_NEW_TASK:
        fw_ftrace_task_born(decoder, event);
        break;
    case FW_FTRACE_RENAME:
        fw_ftrace_follow_named(decoder, &event->subject, event->time_ns);
        break;
    case FW_FTRACE_MARKER:
        fw_ftrace_on_marker(decoder, event, cpu->track);
        break;
    case FW_FTRACE_COUNTER:
        fw_ftrace_count(decoder, 0, event->counter, event->time_ns, event->value);
        break;
    case FW_FTRACE_VBLANK:
        on_vblank(decoder, event);
        break;
    case FW_FTRACE_GPU:
        fw_ftrace_on_gpu(decoder, event);
        break;
    case FW_FTRACE_WAIT_BEGIN:
    case FW_FTRACE_WAIT_END:
        fw_ftrace_on_wait(decoder, event);
        break;
    case FW_FTRACE_OTHER:
        on_other(decoder, cpu, event);
        break;
    }
}

void fw_ftrace_lost(fw_ftrace_decoder *decoder, const fw_ftrace_loss *loss, int64_t time_ns) {
    cpu_state *cpu = cpu_of(decoder, loss->cpu, time_ns);
    if (!loss->spares_switches)
        cpu->running_tid = UNKNOWN_TASK;
    /* Any thread may have run there, and an end says nothing of which zone it ends. */
    if (!loss->spares_markers && decoder->open_zones) {
        FW_MAP_EACH(slot, &decoder->living) {
            fw_ftrace_cut_zones(decoder, slot->pointer, time_ns);
        }
    }
    fw_sink_gap(decoder->board->sink,
                &(fw_gap){cpu->track, cpu->last_ns, time_ns, loss->count,
                          loss->reason ? loss->reason : "the kernel's buffer was full"});
}

bool fw_ftrace_finish(fw_ftrace_decoder *decoder, int64_t time_ns) {
    fw_pairs_finish(&decoder->pairs, time_ns);
    fw_gpu_jobs_finish(&decoder->jobs);
    if (decoder->late_cpu_ns > decoder->first_ns)
        fw_board_warn(decoder->board,
                      "some CPUs' events begin late, so early zones may be missing or too long: "
                      "--from %lldms leaves that part out",
                      (long long)((decoder->late_cpu_ns - decoder->first_ns + FW_MS - 1) / FW_MS));
    if (decoder->has_unsure_waker)
        fw_board_note(decoder->board,
                      "the trace does not say which events ran in an interrupt, so a thread may be "
                      "listed by `events` as the waker when it was only interrupted");
    return decoder->displays.frames != 0;
}
