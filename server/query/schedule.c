#include "query/schedule.h"

#include <string.h>

#include "query/move_order.h"

#define LOOK_AHEAD_NS (100 * FW_MS)

/* The interval that a thread is in. */
typedef struct {
    fw_run_state state;
    int64_t since_ns;
    const fw_track_row *cpu;
    fw_cause cause;
    /* A wake-up that came while it ran. Either the thread then never slept, or it was already on
     * its way out: the latter if it comes back with no other. */
    fw_cause early;
    const fw_stream *stream; /* Of its last move. */
    bool has_switched, is_dead;
} open_interval;

typedef struct {
    const fw_schedule_request *request;
    const fw_tables *tables;
    fw_gap_map gaps;
    bool *wanted;
    open_interval *open; /* By thread number. */
} machine;

static void deliver(const machine *m, fw_run_interval *interval, int64_t begin_ns, int64_t end_ns) {
    const fw_schedule_request *request = m->request;
    bool is_unknown = interval->state == FW_RUN_UNKNOWN;
    if (is_unknown)
        begin_ns = FW_MAX(begin_ns, FW_MAX(interval->thread->first_ns, 0));
    bool began_earlier = begin_ns < request->from_ns;
    interval->began_earlier = began_earlier;
    interval->begin_ns = begin_ns = FW_MAX(begin_ns, request->from_ns);
    interval->end_ns = end_ns = FW_MIN(end_ns, request->to_ns);
    if (begin_ns < end_ns ||
        (begin_ns == end_ns && begin_ns < request->to_ns && !began_earlier && !is_unknown))
        request->take(request->context, interval);
}

/* The state holds until `known_ns`, and is unknown from there to `end_ns`. `wake` may be NULL. */
static void close_interval(const machine *m, const fw_thread_row *thread, int64_t known_ns,
                           int64_t end_ns, const fw_cause *wake) {
    const open_interval *open = &m->open[thread->number];
    known_ns = FW_MAX(FW_MIN(known_ns, end_ns), open->since_ns);
    bool is_whole = known_ns >= end_ns || open->state == FW_RUN_UNKNOWN;
    deliver(m,
            &(fw_run_interval){thread, open->state, .cpu = open->cpu,
                               .cause = wake && is_whole ? *wake : open->cause},
            open->since_ns, is_whole ? end_ns : known_ns);
    if (!is_whole)
        deliver(m,
                &(fw_run_interval){thread, FW_RUN_UNKNOWN, .cause = wake ? *wake : (fw_cause){0}},
                known_ns, end_ns);
}

static void enter(open_interval *open, fw_run_state state, int64_t time_ns, fw_cause cause) {
    *open = (open_interval){state, time_ns, .cause = cause, .has_switched = open->has_switched};
}

static int64_t next_gap_ns(const machine *m, const open_interval *open) {
    return m->gaps.count ? fw_gap_map_next(&m->gaps, open->since_ns) : INT64_MAX;
}

/* Where an event is missing, a gap says from when. Without one, none of the interval is sure. */
static int64_t last_sure_ns(const machine *m, const open_interval *open, int64_t end_ns) {
    int64_t gap_ns = next_gap_ns(m, open);
    return gap_ns < end_ns ? gap_ns : open->since_ns;
}

static const fw_thread_row *other_of(const machine *m, const fw_thread_row *thread,
                                     const fw_move *move) {
    return move->other && move->other != thread->number ? m->tables->threads.items[move->other]
                                                        : NULL;
}

static void on_woken(const machine *m, const fw_thread_row *thread, const fw_move *move) {
    open_interval *open = &m->open[thread->number];
    fw_cause wake = {FW_CAUSE_INTERRUPT, move->time_ns};
    if (!move->by_interrupt)
        wake = (fw_cause){FW_CAUSE_WAKEUP, move->time_ns, other_of(m, thread, move)};
    int64_t gap_ns = next_gap_ns(m, open);
    if (open->state == FW_RUN_RUNNING) {
        open->early = wake;
    } else if (open->state != FW_RUN_WAITING || gap_ns < move->time_ns) {
        close_interval(m, thread, gap_ns, move->time_ns,
                       open->state == FW_RUN_WAITING ? NULL : &wake);
        enter(open, FW_RUN_WAITING, move->time_ns, wake);
    }
}

static void on_comes(const machine *m, const fw_thread_row *thread, const fw_move *move,
                     const fw_track_row *cpu) {
    open_interval *open = &m->open[thread->number];
    int64_t known_ns = next_gap_ns(m, open);
    if (open->state == FW_RUN_RUNNING && open->cpu == cpu)
        known_ns = last_sure_ns(m, open, move->time_ns);
    if (open->state != FW_RUN_RUNNING && open->early.kind && known_ns >= move->time_ns)
        enter(open, FW_RUN_WAITING, open->since_ns, open->early);
    if (open->state == FW_RUN_WAITING && known_ns >= move->time_ns)
        open->cpu = cpu;
    close_interval(m, thread, known_ns, move->time_ns, NULL);
    enter(open, FW_RUN_RUNNING, move->time_ns, (fw_cause){0});
    open->cpu = cpu;
    open->has_switched = true;
}

/* A thread leaves a CPU that it was not seen to come to. The switch may say since when it ran. */
static void assume_run(const machine *m, const fw_thread_row *thread, const fw_move *move,
                       const fw_track_row *cpu) {
    open_interval *open = &m->open[thread->number];
    int64_t begin_ns = fw_time_add(move->time_ns, -move->ran_ns);
    fw_cause early = open->state == FW_RUN_RUNNING ? open->early : (fw_cause){0};
    if (begin_ns < open->since_ns && open->has_switched) {
        begin_ns = move->time_ns;
    } else if (begin_ns < open->since_ns) { /* So it was woken as it ran, and never waited. */
        begin_ns = open->since_ns;
        early = open->cause;
        open->state = FW_RUN_UNKNOWN;
    }
    close_interval(m, thread, last_sure_ns(m, open, begin_ns), begin_ns, NULL);
    enter(open, FW_RUN_RUNNING, begin_ns, (fw_cause){0});
    open->cpu = cpu;
    open->early = early;
}

static fw_run_state state_after(fw_thread_state state) {
    static const fw_run_state states[] = {[FW_STATE_RUNNABLE] = FW_RUN_WAITING,
                                          [FW_STATE_SLEEPING] = FW_RUN_SLEEPING,
                                          [FW_STATE_IO] = FW_RUN_IO,
                                          [FW_STATE_STOPPED] = FW_RUN_STOPPED};
    return state < FW_COUNT(states) ? states[state] : FW_RUN_UNKNOWN;
}

static void on_leaves(const machine *m, const fw_thread_row *thread, const fw_move *move,
                      const fw_track_row *cpu) {
    open_interval *open = &m->open[thread->number];
    int64_t time_ns = move->time_ns;
    bool runs = open->state == FW_RUN_RUNNING;
    /* It has moved, and the clock put its coming to the new CPU first. */
    if (runs && open->cpu != cpu && time_ns - open->since_ns <= FW_MOVE_RACE_NS)
        return;
    if (!runs || open->cpu != cpu || (move->ran_ns && move->ran_ns < time_ns - open->since_ns))
        assume_run(m, thread, move, cpu);
    /* A run of known length is whole, whatever was lost elsewhere. */
    close_interval(m, thread, move->ran_ns ? time_ns : next_gap_ns(m, open), time_ns, NULL);
    fw_cause early = open->early, cause = {0};
    bool races = early.time_ns > open->since_ns && time_ns - early.time_ns <= FW_MOVE_RACE_NS;
    if (move->state == FW_STATE_RUNNABLE)
        cause = (fw_cause){FW_CAUSE_PREEMPTION, time_ns, other_of(m, thread, move)};
    enter(open, state_after(move->state), time_ns, cause);
    if (races && !cause.kind)
        open->early = early;
    open->has_switched = true;
    open->is_dead = move->state == FW_STATE_DEAD;
}

static void on_move(const machine *m, const fw_move_origin *origin, const fw_move *move) {
    const fw_thread_row *thread = m->tables->threads.items[move->thread];
    open_interval *open = &m->open[move->thread];
    if (move->time_ns < open->since_ns)
        return;
    if (move->kind == FW_MOVE_WOKEN)
        on_woken(m, thread, move);
    else if (move->kind == FW_MOVE_COMES)
        on_comes(m, thread, move, origin->cpu);
    else
        on_leaves(m, thread, move, origin->cpu);
    open->stream = origin->stream;
}

static void on_moves(void *context, const fw_move_origin *origin, const fw_move *moves,
                     size_t count) {
    for (const fw_move *move = moves; move < moves + count; move++) {
        on_move(context, origin, move);
        if (move->other_comes) {
            fw_move coming = fw_coming_after(move);
            on_move(context, origin, &coming);
        }
    }
}

static void close_last_interval(const machine *m, const fw_thread_row *thread,
                                int64_t capture_end_ns) {
    const open_interval *open = &m->open[thread->number];
    if (!m->wanted[thread->number] || open->is_dead)
        return;
    int64_t known_ns = next_gap_ns(m, open), end_ns = FW_MIN(thread->last_ns, capture_end_ns);
    if (open->stream)
        known_ns = FW_MIN(known_ns, fw_capture_time(open->stream, open->stream->index->last_ns));
    close_interval(m, thread, known_ns, FW_MAX(end_ns, open->since_ns), NULL);
}

void fw_schedule_read(fw_query_context *context, const fw_schedule_request *request) {
    const fw_tables *tables = &context->capture->tables;
    size_t count = tables->threads.count;
    machine m = {request, tables, .wanted = fw_alloc(count * sizeof *m.wanted),
                 .open = fw_alloc(count * sizeof *m.open)};
    for (size_t i = 1; i < count; i++) {
        const fw_thread_row *thread = tables->threads.items[i];
        /* A thread's last switch comes a little after it is seen to end. */
        m.wanted[i] = (!request->threads || request->threads[i]) && !thread->process->bystander &&
                      fw_time_add(thread->last_ns, LOOK_AHEAD_NS) >= request->from_ns;
        m.open[i].since_ns = -FW_MAX_TIME_NS;
    }
    fw_gap_map_load(&m.gaps, context->capture, 1U << FW_TRACK_CPU);
    fw_last_moves(context, m.wanted, request->from_ns, &m.gaps, on_moves, &m);
    int64_t to_ns =
        request->to_ns > FW_MAX_TIME_NS ? request->to_ns : request->to_ns + LOOK_AHEAD_NS;
    fw_read_moves(context, &(fw_move_filter){m.wanted, request->from_ns, to_ns}, &m.gaps, on_moves,
                  &m);
    fw_overview overview;
    fw_index_overview(&context->capture->index, &overview);
    for (size_t i = 1; i < count; i++)
        close_last_interval(&m, tables->threads.items[i], overview.duration_ns);
    free(m.gaps.items);
    free(m.wanted);
    free(m.open);
}

fw_schedule_detail fw_schedule_detail_of(const fw_capture *capture) {
    fw_schedule_detail detail = {0};
    for (size_t i = 0; i < capture->index.streams.count; i++) {
        const fw_stream_index *stream = capture->index.streams.items[i];
        bool is_imported = stream->start && strcmp(stream->start->format, "framewake") != 0;
        detail.switches |= stream->totals[FW_TOTAL_SWITCHES] != 0;
        detail.wakeups |= stream->totals[FW_TOTAL_WAKEUPS] != 0;
        detail.io |= detail.wakeups || (is_imported && stream->totals[FW_TOTAL_SWITCHES]);
    }
    return detail;
}
