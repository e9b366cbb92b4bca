#include "query/thread_states.h"

/* The waits for a CPU that had one cause. */
typedef struct {
    fw_cause cause;
    uint64_t count, wait_ns;
} waits;

struct fw_thread_tally {
    uint64_t state_ns[FW_RUN_STATES];
    uint64_t preempted_ns, longest_wait_ns, wakeups, preemptions;
    fw_map by_cause;
    bool is_seen;
};

static size_t number_of(const fw_cause *cause) {
    return cause->thread ? cause->thread->number : 0;
}

static void add_wait(fw_thread_tally *tally, const fw_run_interval *wait, uint64_t wait_ns) {
    uint64_t key = (uint64_t)wait->cause.kind << 56 | number_of(&wait->cause);
    waits *same = fw_map_pointer(&tally->by_cause, key);
    if (!same) {
        same = fw_alloc(sizeof *same);
        same->cause = wait->cause;
        fw_map_set_pointer(&tally->by_cause, key, same);
    }
    same->count += !wait->began_earlier;
    same->wait_ns += wait_ns;
    tally->longest_wait_ns = FW_MAX(tally->longest_wait_ns, wait_ns);
    if (wait->cause.kind == FW_CAUSE_PREEMPTION) {
        tally->preemptions += !wait->began_earlier;
        tally->preempted_ns += wait_ns;
    } else {
        tally->wakeups += !wait->began_earlier;
    }
}

static void add_interval(void *context, const fw_run_interval *interval) {
    fw_thread_tally **threads = context, *tally = threads[interval->thread->number];
    if (!tally)
        tally = threads[interval->thread->number] = fw_alloc(sizeof *tally);
    uint64_t duration_ns = (uint64_t)(interval->end_ns - interval->begin_ns);
    tally->state_ns[interval->state] += duration_ns;
    tally->is_seen |= interval->state != FW_RUN_UNKNOWN;
    if (interval->state == FW_RUN_WAITING)
        add_wait(tally, interval, duration_ns);
}

void fw_thread_states_load(fw_thread_states *states, fw_query_context *context) {
    size_t count = context->capture->tables.threads.count;
    *states = (fw_thread_states){fw_schedule_detail_of(context->capture),
                                 fw_alloc(count * sizeof(fw_thread_tally *)), count};
    if (states->detail.switches)
        fw_schedule_read(context,
                         &(fw_schedule_request){context->options->has_from ? context->from_ns : 0,
                                                context->to_ns, context->kept_threads, add_interval,
                                                states->threads});
}

void fw_thread_states_free(fw_thread_states *states) {
    for (size_t i = 0; i < states->count; i++) {
        if (states->threads[i])
            fw_map_free_all(&states->threads[i]->by_cause);
        free(states->threads[i]);
    }
    free(states->threads);
}

static int most_often_first(const void *first, const void *second) {
    const waits *a = first, *b = second;
    if (a->count != b->count)
        return FW_ORDER(b->count, a->count);
    if (a->cause.kind != b->cause.kind)
        return FW_ORDER(a->cause.kind, b->cause.kind);
    return FW_ORDER(number_of(&a->cause), number_of(&b->cause));
}

static void write_cause(fw_json *json, const waits *same) {
    const fw_thread_row *thread = same->cause.thread;
    bool is_interrupt = same->cause.kind == FW_CAUSE_INTERRUPT;
    fw_json_object(json, NULL);
    fw_json_text(json, "kind", thread ? "thread" : is_interrupt ? "interrupt" : "unknown");
    if (thread) {
        fw_json_count(json, "pid", thread->process->pid);
        fw_json_count(json, "tid", thread->tid);
        fw_json_text(json, "process", thread->process->name);
        fw_json_text(json, "name", thread->name);
    }
    fw_json_count(json, "count", same->count);
    fw_json_count(json, "wait_ns", same->wait_ns);
    fw_json_end(json);
}

static void write_causes(fw_rows *rows, const char *key, bool is_known,
                         const fw_thread_tally *tally, bool preemptions) {
    if (!is_known) {
        fw_row_null(rows, key);
        return;
    }
    FW_ARRAY(waits) sorted = {0};
    FW_MAP_EACH(slot, &tally->by_cause) {
        const waits *same = slot->pointer;
        if ((same->cause.kind == FW_CAUSE_PREEMPTION) == preemptions)
            FW_PUSH(sorted, *same);
    }
    FW_SORT(sorted, most_often_first);
    fw_json *json = fw_row_nest(rows, key, true);
    for (size_t i = 0; i < sorted.count; i++)
        write_cause(json, &sorted.items[i]);
    fw_row_end_nest(rows, key);
    free(sorted.items);
}

void fw_thread_states_write(const fw_thread_states *states, const fw_thread_row *thread,
                            fw_rows *rows) {
    static const fw_thread_tally nothing;
    const fw_thread_tally *found = states->count ? states->threads[thread->number] : NULL;
    const fw_thread_tally *tally = found ? found : &nothing;
    const uint64_t *state_ns = tally->state_ns;
    bool is_seen = tally->is_seen, has_wakeups = is_seen && states->detail.wakeups;
    fw_row_count_if(rows, "running_ns", is_seen, state_ns[FW_RUN_RUNNING]);
    fw_row_count_if(rows, "waiting_ns", has_wakeups, state_ns[FW_RUN_WAITING]);
    fw_row_count_if(rows, "sleeping_ns", is_seen, state_ns[FW_RUN_SLEEPING]);
    fw_row_count_if(rows, "io_ns", is_seen && states->detail.io, state_ns[FW_RUN_IO]);
    fw_row_count_if(rows, "stopped_ns", is_seen && states->detail.io, state_ns[FW_RUN_STOPPED]);
    fw_row_count_if(rows, "unknown_ns", found != NULL, state_ns[FW_RUN_UNKNOWN]);
    fw_row_count_if(rows, "preempted_ns", is_seen, tally->preempted_ns);
    fw_row_count_if(rows, "longest_wait_ns", has_wakeups, tally->longest_wait_ns);
    fw_row_count_if(rows, "wakeups", has_wakeups, tally->wakeups);
    fw_row_count_if(rows, "preemptions", is_seen, tally->preemptions);
    write_causes(rows, "woken_by", has_wakeups, tally, false);
    write_causes(rows, "preempted_by", is_seen, tally, true);
}
