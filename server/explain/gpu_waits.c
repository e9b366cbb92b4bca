#include "base/units.h"
#include "explain/devices.h"
#include "query/event_order.h"
#include "query/gpu_passes.h"
#include "query/gpu_queue.h"

/* How far the GPU's clock may be from the host's. */
#define SLACK_NS (2 * FW_MS)

enum { MAX_JOBS = 1 << 20 };

typedef struct {
    fw_stretch time;
    uint32_t depth;
    const fw_description_row *pass; /* NULL if it is not one. */
    const fw_process_row *stranger; /* NULL for the game's own. */
} job;

typedef FW_ARRAY(job) job_list;

static void read_jobs(const fw_baseline *baseline, const fw_process_row *game, job_list *jobs) {
    const fw_tables *tables = &baseline->context->capture->tables;
    fw_item_filter filter = {1U << FW_ITEM_GPU,
                             fw_gpu_reading_start(baseline->context, baseline->whole.begin_ns),
                             baseline->whole.end_ns, .tracks = 1U << FW_TRACK_GPU_QUEUE};
    fw_event_order *order = fw_event_order_open(baseline->context, &filter);
    for (fw_item span; jobs->count < MAX_JOBS && fw_event_order_next(order, &span);) {
        int64_t end_ns = fw_time_add(span.start_ns, span.duration_ns);
        if (span.kind != FW_ITEM_GPU || span.unfinished || end_ns <= baseline->whole.begin_ns)
            continue;
        const fw_id_table *ids = &span.stream->ids;
        const fw_track_row *queue = fw_track_of(ids, span.track);
        const fw_description_row *name = fw_description_of(tables, ids, span.description);
        const fw_thread_row *thread = fw_thread_of(tables, ids, span.thread);
        const fw_process_row *owner =
            thread->number ? thread->process : fw_process_of(tables, ids, queue->process);
        FW_PUSH(*jobs, (job){{span.start_ns, end_ns},
                             span.depth,
                             fw_is_gpu_pass(name, queue) ? name : NULL,
                             game && owner->number && owner != game ? owner : NULL});
    }
    fw_event_order_close(order);
}

static int64_t overlap(fw_stretch a, fw_stretch b) {
    int64_t from_ns = FW_MAX(a.begin_ns, b.begin_ns), to_ns = FW_MIN(a.end_ns, b.end_ns);
    return from_ns < to_ns ? to_ns - from_ns : 0;
}

/* How long any of the jobs that were done by `done_ns` ran. */
static int64_t busy_in(const job_list *jobs, fw_stretch window, int64_t done_ns) {
    int64_t busy_ns = 0;
    for (size_t i = 0; i < jobs->count; i++) {
        fw_stretch time = jobs->items[i].time;
        if (time.end_ns > done_ns)
            continue;
        busy_ns += overlap(time, window);
        window.begin_ns = FW_MAX(window.begin_ns, time.end_ns);
    }
    return busy_ns;
}

/* The deepest pass, or else the other program, that has most of the growth. */
static void name_work(const fw_baseline *baseline, const job_list *jobs, fw_suspect *suspect) {
    fw_map tallies = {0};
    for (size_t i = 0; i < jobs->count; i++) {
        const job *j = &jobs->items[i];
        uint64_t key = fw_hash_number(j->stranger ? j->stranger->number : 0,
                                      j->pass ? fw_hash_text(j->depth, j->pass->name) : j->depth);
        for (size_t w = 0; (j->pass || j->stranger) && w < baseline->count; w++)
            fw_tally_add(&tallies, key, j, w, overlap(j->time, baseline->windows[w]));
    }
    const fw_tally *best = fw_most_grown(baseline, &tallies);
    int64_t enough_ns = fw_growth(baseline, &suspect->gpu_ns) / 2;
    FW_MAP_EACH(slot, &tallies) {
        const fw_tally *tally = slot->pointer;
        if (best && ((const job *)tally->thing)->depth > ((const job *)best->thing)->depth &&
            fw_growth(baseline, &tally->amounts) > enough_ns)
            best = tally;
    }
    if (best && fw_growth(baseline, &best->amounts) >= enough_ns / 2) {
        const job *grown = best->thing;
        suspect->pass = grown->pass;
        suspect->gpu_process = grown->stranger;
        suspect->gpu_ns = best->amounts;
    }
    fw_map_free_all(&tallies);
}

/* A job that outlasts the wait was not what ended it: a stalled thread stretches such jobs. */
static int64_t part_of(const fw_suspect *suspect, const job_list *jobs, int64_t unclaimed_ns) {
    const fw_share *share = &suspect->share;
    int64_t busy_ns = busy_in(jobs, (fw_stretch){share->from_ns, share->to_ns},
                              fw_time_add(share->to_ns, SLACK_NS));
    int64_t part_ns = FW_MIN(busy_ns, unclaimed_ns);
    if (part_ns >= suspect->grown_ns - suspect->grown_ns / 4)
        return suspect->grown_ns;
    return fw_may_await_device(suspect) && part_ns >= suspect->grown_ns / 4 ? part_ns : 0;
}

void fw_blame_gpu(const fw_baseline *baseline, const fw_process_row *game, fw_suspects *suspects) {
    if (!fw_index_total(&baseline->context->capture->index, FW_TOTAL_GPU_ZONES))
        return;
    job_list jobs = {0};
    read_jobs(baseline, game, &jobs);
    fw_amounts busy_ns = {0};
    for (size_t i = 0; i < baseline->count; i++)
        busy_ns.in[i] = busy_in(&jobs, baseline->windows[i], INT64_MAX);
    int64_t unclaimed_ns = fw_growth(baseline, &busy_ns);
    for (size_t i = 0, count = suspects->count;
         i < count && unclaimed_ns > baseline->excess_ns / 10; i++) {
        fw_suspect *suspect = &suspects->items[i], gpu = *suspect;
        if (!fw_may_await_device(suspect) && !fw_may_be_waiting(suspect))
            continue;
        gpu.grown_ns = part_of(suspect, &jobs, unclaimed_ns);
        if (!gpu.grown_ns)
            continue;
        gpu.kind = FW_HITCH_GPU;
        gpu.gpu_ns = busy_ns;
        name_work(baseline, &jobs, &gpu);
        unclaimed_ns -= gpu.grown_ns;
        if (gpu.grown_ns == suspect->grown_ns) {
            *suspect = gpu;
            continue;
        }
        suspect->grown_ns -= gpu.grown_ns;
        suspect->ns.in[0] -= gpu.grown_ns;
        gpu.ns = (fw_amounts){{gpu.grown_ns}};
        (gpu.grown_ns < suspect->grown_ns ? &gpu : suspect)->function = gpu.next_function;
        FW_PUSH(*suspects, gpu);
    }
    free(jobs.items);
}
