/* What the game's kernel tracer saw: context switches and system calls. */
#include <stdio.h>

#include "base/text.h"
#include "formats/optick/decode/state.h"

enum { MAX_CPUS = 4096, SWITCH_BYTES_BUT_TIME = 18, TIMELESS_CALL_BYTES = 16 };
enum { ONLY_COMES = 1 }; /* A switch that says nothing of who left. */

typedef struct {
    uint32_t track, capture;
    uint64_t running;
    int64_t since_ns;
} cpu_state;

static fw_thread_state state_of(const fw_optick_decoder *self, uint64_t reason) {
    /* R is runnable, S sleeping, D waiting for I/O, T stopped and X dead. */
    static const char windows[] = "SDDSSTSSDDSSTSSSSSSDSSXSSSSSSSRRRRSSSSRD";
    static const char others[] = "SDRSTXXS" /* Linux */ "SRRSSSRRSSTRR" /* FreeBSD */;
    static const char letters[] = "RSDTX";
    bool is_windows = reason < FW_OPTICK_LINUX_OTHER || fw_starts_with(self->platform, "Windows");
    const char *table = is_windows ? windows : others;
    uint64_t index = is_windows ? reason : reason - FW_OPTICK_LINUX_OTHER;
    return index < strlen(table) ? (fw_thread_state)(strchr(letters, table[index]) - letters)
                                 : FW_STATE_SLEEPING;
}

static void defer_at(fw_optick_decoder *self, const fw_optick_fields *in, int64_t time_ns,
                     fw_optick_later later) {
    if (in->failed || time_ns == FW_OPTICK_NO_TIME)
        return;
    fw_optick_reach(self, (fw_optick_span){time_ns, time_ns});
    fw_optick_defer(self, time_ns, later, NULL, 0);
}

void fw_optick_read_switches(fw_optick_decoder *self, fw_optick_fields *in) {
    for (uint32_t left = fw_optick_count(in, SWITCH_BYTES_BUT_TIME); left && !in->failed; left--) {
        int64_t time_ns = fw_optick_time(in);
        fw_optick_later change = {FW_OPTICK_LATER_SWITCH, .tid = fw_optick_number(in, 8)};
        change.other = fw_optick_number(in, 8);
        change.cpu = (uint32_t)fw_optick_number(in, 1);
        change.state = state_of(self, fw_optick_number(in, 1));
        defer_at(self, in, time_ns, change);
    }
}

/* Before there was one list of switches, each thread had the intervals in which it ran. */
void fw_optick_read_thread_sync(fw_optick_decoder *self, fw_optick_fields *in) {
    const fw_optick_rows *threads = &self->capture.board.threads;
    uint32_t position = fw_optick_u32(in);
    in->failed |= position >= threads->count + self->capture.board.fibers.count;
    if (position >= threads->count)
        return;
    uint64_t tid = threads->items[position].id;
    for (uint32_t left = fw_optick_count(in, 20); left && !in->failed; left--) {
        fw_optick_span span = fw_optick_times(in);
        uint64_t cpu = fw_optick_number(in, in->version < 8 ? 4 : 8);
        fw_optick_later leaves = {FW_OPTICK_LATER_SWITCH, .cpu = (uint32_t)cpu, .tid = tid};
        leaves.state = state_of(self, in->version < 9 ? 0 : fw_optick_number(in, 1));
        leaves.other = in->version < 11 ? 0 : fw_optick_number(in, 8);
        in->failed |= cpu >= MAX_CPUS;
        defer_at(self, in, span.start_ns,
                 (fw_optick_later){FW_OPTICK_LATER_SWITCH, .cpu = leaves.cpu, .flags = ONLY_COMES,
                                   .other = tid});
        if (fw_optick_is_span(span)) {
            leaves.duration_ns = span.end_ns - span.start_ns;
            defer_at(self, in, span.end_ns, leaves);
        }
    }
}

static uint32_t thread_id(fw_optick_decoder *self, uint64_t tid, int64_t time_ns) {
    const fw_thread *thread = fw_optick_thread_at(self, tid, time_ns);
    return thread ? thread->id : 0;
}

void fw_optick_take_switch(fw_optick_decoder *self, int64_t time_ns, const fw_optick_later *later) {
    cpu_state *cpu = fw_map_pointer(&self->cpus, later->cpu);
    if (!cpu) {
        char name[24];
        snprintf(name, sizeof name, "CPU %u", (unsigned)later->cpu);
        fw_map_set_pointer(&self->cpus, later->cpu, cpu = fw_alloc(sizeof *cpu));
        cpu->track =
            fw_board_named_track(&self->import->board, &(fw_track_def){0, FW_TRACK_CPU, name});
    }
    uint64_t running = cpu->capture == later->capture ? cpu->running : 0;
    if (later->flags == ONLY_COMES && running == later->other)
        return;
    fw_event event = {FW_EVENT_SWITCH, time_ns, .state = later->state,
                      .duration_ns = later->duration_ns};
    event.thread = thread_id(self, later->tid, time_ns);
    event.other_thread = thread_id(self, later->other, time_ns);
    if (event.thread && running == later->tid && !event.duration_ns)
        event.duration_ns = time_ns - cpu->since_ns;
    fw_sink_event(self->import->sink, cpu->track, &event);
    *cpu = (cpu_state){cpu->track, later->capture, later->other, time_ns};
}

static uint32_t call_track(fw_optick_decoder *self, uint32_t process) {
    fw_track_def track = {0, FW_TRACK_ASYNC, "System calls", process};
    return fw_board_named_track(&self->import->board, &track);
}

static uint32_t unnamed_call(fw_optick_decoder *self) {
    return fw_board_describe(&self->import->board, &(fw_description_def){.name = "System call"});
}

static fw_tag call_tag(fw_optick_decoder *self, uint64_t id) {
    return (fw_tag){fw_board_key(&self->import->board, "id"),
                    {FW_VALUE_INT, .integer = (int64_t)id}};
}

/* The first form has neither a thread nor an end. */
static void read_call_moments(fw_optick_decoder *self, fw_optick_fields *in, uint32_t count) {
    for (; count && !in->failed; count--) {
        int64_t time_ns = fw_optick_long_time(in);
        fw_tag tag = call_tag(self, fw_optick_number(in, 8));
        if (in->failed || time_ns == FW_OPTICK_NO_TIME)
            continue;
        fw_optick_reach(self, (fw_optick_span){time_ns, time_ns});
        fw_event moment = {FW_EVENT_INSTANT, time_ns, unnamed_call(self), .tags = &tag,
                           .tag_count = 1};
        fw_sink_event(self->import->sink, call_track(self, self->capture.process), &moment);
    }
}

void fw_optick_read_syscalls(fw_optick_decoder *self, fw_optick_fields *in) {
    uint32_t count = in->left ? fw_optick_count(in, 8) : 0;
    if (in->version <= 12 ||
        (in->version <= 22 && in->left == (uint64_t)count * TIMELESS_CALL_BYTES)) {
        read_call_moments(self, in, in->version <= 12 ? count / 2 : count);
        return;
    }
    for (; count && !in->failed; count--) {
        fw_optick_span span = fw_optick_times(in);
        fw_optick_later call = {FW_OPTICK_LATER_SYSCALL,
                                .description = fw_optick_read_name(self, in)};
        call.tid = fw_optick_number(in, 8);
        call.other = fw_optick_number(in, 8);
        if (!fw_optick_is_span(span)) {
            call.flags = FW_FLAG_UNFINISHED;
            span.end_ns = FW_MAX(span.start_ns, self->capture.extent.end_ns);
        }
        if (in->failed || !fw_optick_is_span(span))
            continue;
        call.duration_ns = span.end_ns - span.start_ns;
        fw_optick_reach(self, span);
        fw_optick_defer(self, span.start_ns, call, NULL, 0);
    }
}

void fw_optick_take_syscall(fw_optick_decoder *self, int64_t time_ns,
                            const fw_optick_later *later) {
    const fw_thread *thread = fw_optick_thread_at(self, later->tid, time_ns);
    fw_tag tag = call_tag(self, later->other);
    fw_event event = {FW_EVENT_SPAN,
                      time_ns + later->duration_ns,
                      later->description ? later->description : unnamed_call(self),
                      later->flags,
                      thread ? thread->id : 0,
                      .duration_ns = later->duration_ns,
                      .tags = &tag,
                      .tag_count = 1};
    fw_sink_event(self->import->sink, call_track(self, thread ? thread->process : 0), &event);
    fw_optick_span *last = fw_map_pointer(&self->last_calls, later->tid);
    if (!last)
        fw_map_set_pointer(&self->last_calls, later->tid, last = fw_alloc(sizeof *last));
    *last = (fw_optick_span){time_ns, event.time_ns};
}
