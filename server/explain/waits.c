#include "explain/waits.h"

#include "explain/timed.h"

static fw_doing unknown_for(fw_unknown_reason reason) {
    return (fw_doing){{FW_SHARE_UNKNOWN, reason}};
}

/* A sample stands for its period, and for a little more where the next comes late. */
static bool is_sampled(const fw_thread_evidence *of, int64_t time_ns, int64_t *until_ns) {
    size_t past = FW_COUNT_BEFORE(of->samples, time_ns + 1);
    int64_t next_ns = past < of->samples.count ? of->samples.items[past].begin_ns : INT64_MAX;
    *until_ns = FW_MIN(*until_ns, next_ns);
    if (!past)
        return false;
    const fw_stack_span *last = &of->samples.items[past - 1];
    if (next_ns <= fw_time_add(last->end_ns, (last->end_ns - last->begin_ns) / 2))
        return true;
    if (time_ns < last->end_ns)
        *until_ns = FW_MIN(*until_ns, last->end_ns);
    return time_ns < last->end_ns;
}

static fw_doing without_state(const fw_thread_evidence *of, int64_t time_ns, int64_t *until_ns) {
    if (FW_COVERING(of->wait_stacks, time_ns, until_ns))
        return (fw_doing){{FW_SHARE_SLEEP, .is_unsure = true}};
    return (fw_doing){{FW_SHARE_WORK, .is_unsure = true}, !is_sampled(of, time_ns, until_ns)};
}

static fw_doing in_state(const fw_evidence *evidence, const fw_thread_row *thread,
                         const fw_state_span *span, int64_t time_ns, int64_t *until_ns) {
    switch (span->state) {
    case FW_RUN_RUNNING:
        return (fw_doing){{FW_SHARE_WORK}};
    case FW_RUN_WAITING: {
        const fw_thread_row *by = fw_evidence_on_cpu(evidence, span->cpu, time_ns, until_ns);
        if (!by || by == thread)
            by = span->cause == FW_CAUSE_PREEMPTION ? span->other : NULL;
        return (fw_doing){{FW_SHARE_PREEMPTED, .by = {by}}};
    }
    case FW_RUN_SLEEPING:
        if (span->cause == FW_CAUSE_WAKEUP && span->other)
            return (fw_doing){{FW_SHARE_BLOCKED, .by = {span->other}}};
        return (fw_doing){{FW_SHARE_SLEEP, .is_unsure = span->cause != FW_CAUSE_INTERRUPT}};
    case FW_RUN_IO:
        return (fw_doing){{FW_SHARE_IO}};
    default:
        return unknown_for(span->state == FW_RUN_STOPPED ? FW_UNKNOWN_STOPPED : FW_UNKNOWN_GAP);
    }
}

/* Here `by` is the thread that it waits for directly. */
static fw_doing own_doing(fw_evidence *evidence, const fw_thread_row *thread, int64_t time_ns,
                          int64_t *until_ns) {
    const fw_thread_evidence *of = fw_evidence_of(evidence, thread);
    if (FW_COVERING(evidence->gaps, time_ns, until_ns) || FW_COVERING(of->gaps, time_ns, until_ns))
        return unknown_for(FW_UNKNOWN_GAP);
    const fw_state_span *span = FW_COVERING(of->states, time_ns, until_ns);
    if (span && span->state == FW_RUN_UNKNOWN &&
        !fw_gap_map_touches(&evidence->cpu_gaps, span->begin_ns, span->end_ns))
        span = NULL;
    fw_doing doing = span ? in_state(evidence, thread, span, time_ns, until_ns)
                          : without_state(of, time_ns, until_ns);
    const fw_lock_span *wait = FW_COVERING(of->locks, time_ns, until_ns);
    /* Once it has been woken, it lacks only a CPU. */
    bool is_woken = span && span->state == FW_RUN_WAITING && span->cause != FW_CAUSE_PREEMPTION;
    if (!wait || is_woken || doing.share.unknown == FW_UNKNOWN_STOPPED)
        return doing;
    const fw_thread_row *waker =
        doing.share.kind == FW_SHARE_BLOCKED ? doing.share.by.thread : NULL;
    return (fw_doing){
        {FW_SHARE_BLOCKED, .lock = wait->lock, .by = {wait->holder ? wait->holder : waker}}};
}

fw_doing fw_doing_at(fw_evidence *evidence, const fw_thread_row *thread, int64_t time_ns,
                     int64_t *until_ns, uint64_t visit) {
    fw_doing doing = own_doing(evidence, thread, time_ns, until_ns);
    fw_share *share = &doing.share;
    if (share->kind != FW_SHARE_BLOCKED)
        return doing;
    fw_evidence_of(evidence, thread)->visit = visit;
    share->through = share->by.thread;
    share->by.kind = FW_SHARE_UNKNOWN;
    /* Holders are approximate, so a chain may come back to a thread that is in it already. */
    for (const fw_thread_row *next = share->through;
         next && fw_evidence_of(evidence, next)->visit != visit;) {
        fw_evidence_of(evidence, next)->visit = visit;
        fw_doing other = own_doing(evidence, next, time_ns, until_ns);
        share->by.thread = next;
        share->by.kind = other.share.kind;
        share->hops++;
        doing.by_needs_zone = other.needs_zone;
        next = other.share.kind == FW_SHARE_BLOCKED ? other.share.by.thread : NULL;
    }
    return doing;
}
