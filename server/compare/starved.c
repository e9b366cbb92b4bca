#include "compare/starved.h"

#include "base/units.h"
#include "query/schedule.h"

/* An idle CPU wakes sooner than this. */
#define SHORT_WAIT_NS (100 * FW_US)

typedef struct {
    const fw_process_row *process;
    uint64_t *by_thread, most_ns;
} tally;

static void add_interval(void *context, const fw_run_interval *interval) {
    tally *self = context;
    const fw_thread_row *thread = interval->thread, *other = interval->cause.thread;
    int64_t ns = interval->end_ns - interval->begin_ns;
    if (interval->state != FW_RUN_WAITING || ns < SHORT_WAIT_NS ||
        (self->process && thread->process != self->process) ||
        (interval->cause.kind == FW_CAUSE_PREEMPTION && other && other->process == thread->process))
        return;
    self->by_thread[thread->number] += (uint64_t)ns;
    self->most_ns = FW_MAX(self->most_ns, self->by_thread[thread->number]);
}

uint64_t fw_starved_ns(fw_query_context *context, const fw_process_row *process, int64_t from_ns,
                       int64_t to_ns) {
    tally self = {process, fw_alloc(context->capture->tables.threads.count * sizeof(uint64_t))};
    if (fw_schedule_detail_of(context->capture).switches)
        fw_schedule_read(context,
                         &(fw_schedule_request){from_ns, to_ns, NULL, add_interval, &self});
    free(self.by_thread);
    return self.most_ns;
}
