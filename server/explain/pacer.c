#include "explain/pacer.h"

#include "query/event_order.h"
#include "query/schedule.h"

enum { MAX_MARKS = 5, STEPS = 1000 };

/* How near each mark a thread had an edge of a zone, or ran: from 0 for not near, to STEPS. */
typedef struct {
    int64_t zones[MAX_MARKS], runs[MAX_MARKS];
    int64_t zoned_ns, running_ns;
} fit;

typedef struct {
    int64_t marks[MAX_MARKS], reach_ns;
    size_t mark_count;
    fw_stretch range;
    bool *candidates; /* These two are by thread number. */
    fit *fits;
} search;

static void note(const search *s, int64_t *nearness, int64_t from_ns, int64_t to_ns) {
    for (size_t i = 0; i < s->mark_count; i++) {
        double away =
            FW_MAX((double)from_ns - (double)s->marks[i], (double)s->marks[i] - (double)to_ns) /
            (double)s->reach_ns;
        if (away < 1)
            nearness[i] = FW_MAX(nearness[i], (int64_t)((1 - FW_MAX(away, 0)) * STEPS));
    }
}

static void read_zones(search *s, fw_query_context *context) {
    fw_item_filter filter = {1U << FW_ITEM_ZONE, s->range.begin_ns, s->range.end_ns};
    fw_event_order *order = fw_event_order_open(context, &filter);
    for (fw_item zone; fw_event_order_next(order, &zone);) {
        if (zone.kind != FW_ITEM_ZONE || zone.depth > 1)
            continue;
        size_t thread =
            fw_thread_of(&context->capture->tables, &zone.stream->ids, zone.thread)->number;
        fit *found = &s->fits[thread];
        int64_t end_ns = fw_time_add(zone.start_ns, zone.duration_ns);
        note(s, found->zones, zone.start_ns, zone.start_ns);
        note(s, found->zones, end_ns, end_ns);
        found->zoned_ns = fw_time_add(found->zoned_ns, zone.depth ? 0 : zone.duration_ns);
    }
    fw_event_order_close(order);
}

static void take_interval(void *context, const fw_run_interval *interval) {
    search *s = context;
    if (interval->state != FW_RUN_RUNNING)
        return;
    fit *found = &s->fits[interval->thread->number];
    note(s, found->runs, interval->begin_ns, interval->end_ns);
    found->running_ns = fw_time_add(found->running_ns, interval->end_ns - interval->begin_ns);
}

static int64_t score_of(const fit *found) {
    int64_t score = 0;
    for (size_t i = 0; i < MAX_MARKS; i++)
        score += found->zones[i] + found->runs[i];
    return score;
}

static bool is_first_of_process(const fw_thread_row *thread) {
    return thread->tid == thread->process->pid;
}

/* A thread that never rests runs at every mark too, so of two alike, the one that rests wins. */
static bool fits_better(const search *s, const fw_thread_row *thread, const fw_thread_row *other) {
    const fit *a = &s->fits[thread->number], *b = &s->fits[other->number];
    if (score_of(a) != score_of(b))
        return score_of(a) > score_of(b);
    if (is_first_of_process(thread) != is_first_of_process(other))
        return is_first_of_process(thread);
    return a->zoned_ns != b->zoned_ns ? a->zoned_ns > b->zoned_ns : a->running_ns < b->running_ns;
}

static const fw_thread_row *best_fit(const search *s, const fw_tables *tables) {
    const fw_thread_row *best = NULL, *only = NULL;
    size_t candidates = 0;
    for (size_t i = 1; i < tables->threads.count; i++) {
        if (!s->candidates[i])
            continue;
        only = tables->threads.items[i];
        candidates++;
        if (score_of(&s->fits[i]) && (!best || fits_better(s, only, best)))
            best = only;
    }
    return candidates == 1 ? only : best;
}

static bool lives_in(const fw_thread_row *thread, fw_stretch frame) {
    return thread->first_ns < frame.end_ns && thread->last_ns > frame.begin_ns;
}

const fw_thread_row *fw_pacing_thread(fw_query_context *context, const fw_frame_list *list,
                                      const fw_stretch *frames, size_t count) {
    if (list->thread && lives_in(list->thread, frames[0]))
        return list->thread;
    const fw_tables *tables = &context->capture->tables;
    const fw_stretch *typical = &frames[count > 1];
    search s = {.reach_ns = FW_MAX((typical->end_ns - typical->begin_ns) / 4, 1),
                .mark_count = FW_MIN(count, MAX_MARKS),
                .range = {INT64_MAX, INT64_MIN},
                .candidates = fw_alloc(tables->threads.count * sizeof(bool)),
                .fits = fw_alloc(tables->threads.count * sizeof(fit))};
    for (size_t i = 0; i < s.mark_count; i++) {
        s.marks[i] = frames[i].end_ns;
        s.range.begin_ns = FW_MIN(s.range.begin_ns, frames[i].begin_ns);
        s.range.end_ns = FW_MAX(s.range.end_ns, fw_time_add(frames[i].end_ns, s.reach_ns));
    }
    for (size_t i = 1; i < tables->threads.count; i++) {
        const fw_thread_row *thread = tables->threads.items[i];
        s.candidates[i] = !thread->process->bystander && lives_in(thread, frames[0]) &&
                          (!list->process || thread->process == list->process);
    }
    read_zones(&s, context);
    if (fw_schedule_detail_of(context->capture).switches)
        fw_schedule_read(context, &(fw_schedule_request){s.range.begin_ns, s.range.end_ns,
                                                         s.candidates, take_interval, &s});
    const fw_thread_row *best = best_fit(&s, tables);
    free(s.candidates);
    free(s.fits);
    return best;
}
