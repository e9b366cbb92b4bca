#include "query/gpu_queue.h"

#include <stdio.h>

#include "query/gpu_passes.h"

typedef enum { RUN, WAIT, DRIVER_WAIT, RING_WAIT, LATENCY, TIMES } job_time;

typedef struct {
    int64_t start_ns, end_ns, submit_lead_ns, queue_lead_ns;
    const fw_process_row *process;
    bool is_kept;
} job;

/* Of the whole queue, or of one process's part in it. */
typedef struct {
    const fw_process_row *process;
    uint64_t unfinished, busy_ns;
    int64_t busy_until_ns;
    fw_zone_stats times[TIMES];
} share;

struct fw_gpu_queue {
    const fw_query_context *context;
    const fw_track_row *track;
    share *whole;
    fw_map by_process;
    fw_gpu_passes passes;
    job latest; /* Not yet counted, because a span that starts with it may hold it. */
    bool has_latest;
    bool knows_ring; /* Otherwise a `queue_lead_ns` of 0 may mean that it was not measured. */
};

int64_t fw_gpu_reading_start(const fw_query_context *context, int64_t start_ns) {
    fw_walk_filter filter = {FW_HAS_SPANS | 1U << FW_EVENT_SPAN, true, start_ns, start_ns};
    fw_walk walk = {0};
    for (size_t i = 0; i < context->capture->streams.count; i++) {
        const fw_stream *stream = &context->capture->streams.items[i];
        fw_walk_start(&walk, context->capture, stream, filter);
        for (const fw_entry *entry; (entry = fw_walk_next(&walk));)
            if (fw_track_of(&stream->ids, entry->track)->kind == FW_TRACK_GPU_QUEUE)
                start_ns = FW_MIN(start_ns, fw_capture_time(stream, entry->first_ns));
    }
    fw_walk_free(&walk);
    return start_ns;
}

static share *new_share(const fw_process_row *process) {
    share *part = fw_alloc(sizeof *part);
    part->process = process;
    part->busy_until_ns = INT64_MIN;
    for (size_t i = 0; i < TIMES; i++)
        part->times[i].min_ns = UINT64_MAX;
    return part;
}

static void free_share(share *part) {
    for (size_t i = 0; i < TIMES; i++)
        fw_histogram_free(&part->times[i].histogram);
    free(part);
}

fw_gpu_queue *fw_gpu_queue_new(const fw_query_context *context, const fw_track_row *track) {
    fw_gpu_queue *queue = fw_alloc(sizeof *queue);
    *queue = (fw_gpu_queue){context, track, new_share(NULL)};
    /* A queue of no process is the kernel's, which sees the ring. */
    queue->knows_ring = !track->process;
    return queue;
}

void fw_gpu_queue_free(fw_gpu_queue *queue) {
    if (!queue)
        return;
    FW_MAP_EACH(slot, &queue->by_process) {
        free_share(slot->pointer);
    }
    fw_map_free(&queue->by_process);
    fw_gpu_passes_free(&queue->passes);
    free_share(queue->whole);
    free(queue);
}

static share *share_of(fw_gpu_queue *queue, const fw_process_row *process) {
    share *part = fw_map_pointer(&queue->by_process, process->number);
    if (!part) {
        part = new_share(process);
        fw_map_set_pointer(&queue->by_process, process->number, part);
    }
    return part;
}

/* Two clocks can disagree by enough to make a short wait negative. */
static void add_time(share *part, job_time which, int64_t ns) {
    fw_zone_stats_add(&part->times[which], (uint64_t)FW_MAX(ns, 0), 0);
}

static void add_to_share(share *part, const job *done, const fw_query_context *context) {
    int64_t from_ns = FW_MAX(FW_MAX(done->start_ns, part->busy_until_ns), context->from_ns);
    int64_t to_ns = FW_MIN(done->end_ns, context->to_ns);
    part->busy_ns += from_ns < to_ns ? (uint64_t)(to_ns - from_ns) : 0;
    part->busy_until_ns = done->end_ns;
    if (done->end_ns >= context->to_ns)
        return;
    add_time(part, RUN, done->end_ns - done->start_ns);
    if (done->submit_lead_ns || done->queue_lead_ns)
        add_time(part, RING_WAIT, done->queue_lead_ns);
    if (!done->submit_lead_ns)
        return;
    add_time(part, WAIT, done->submit_lead_ns);
    add_time(part, DRIVER_WAIT, done->submit_lead_ns - done->queue_lead_ns);
    add_time(part, LATENCY, fw_time_add(done->end_ns - done->start_ns, done->submit_lead_ns));
}

static void count_latest(fw_gpu_queue *queue) {
    const job *done = &queue->latest;
    if (!queue->has_latest || !done->is_kept || done->end_ns < queue->context->from_ns)
        return;
    add_to_share(queue->whole, done, queue->context);
    add_to_share(share_of(queue, done->process), done, queue->context);
}

static job job_of(const fw_gpu_queue *queue, const fw_item *span) {
    const fw_tables *tables = &queue->context->capture->tables;
    const fw_id_table *ids = &span->stream->ids;
    const fw_thread_row *thread = fw_thread_of(tables, ids, span->thread);
    return (job){span->start_ns,
                 fw_time_add(span->start_ns, span->duration_ns),
                 span->event->submit_lead_ns,
                 span->event->queue_lead_ns,
                 thread->number ? thread->process
                                : fw_process_of(tables, ids, queue->track->process),
                 fw_query_keeps_thread(queue->context, thread)};
}

/* Of two spans with the same times, the submit is the one that knows when it was made. */
static bool holds(const job *outer, const job *inner) {
    if (outer->start_ns != inner->start_ns || inner->start_ns == inner->end_ns)
        return false;
    return outer->end_ns > inner->end_ns ||
           (outer->end_ns == inner->end_ns && outer->submit_lead_ns && !inner->submit_lead_ns);
}

void fw_gpu_queue_add(fw_gpu_queue *queue, const fw_item *span) {
    job next = job_of(queue, span);
    const job *latest = &queue->latest;
    fw_gpu_passes_add(&queue->passes, queue->context, span);
    queue->knows_ring |= !span->depth && next.queue_lead_ns; /* A draw's is its pre-start. */
    /* Its end was never seen, so its length says nothing about the queue. */
    if (span->unfinished) {
        if (next.is_kept && !span->depth && next.start_ns >= queue->context->from_ns) {
            queue->whole->unfinished++;
            share_of(queue, next.process)->unfinished++;
        }
        return;
    }
    if (queue->has_latest && !holds(&next, latest)) {
        if (next.start_ns < latest->end_ns && next.end_ns <= latest->end_ns)
            return;
        count_latest(queue);
    }
    queue->latest = next;
    queue->has_latest = true;
}

static void write_times(fw_rows *rows, const char *name, const fw_zone_stats *stats,
                        bool is_known) {
    static const struct {
        const char *name;
        unsigned percent;
    } figures[] = {{"p50", 50}, {"p99", 99}, {"max", 100}};
    for (size_t i = 0; i < FW_COUNT(figures); i++) {
        char key[32];
        snprintf(key, sizeof key, "%s_%s_ns", name, figures[i].name);
        fw_row_count_if(rows, key, is_known,
                        is_known ? fw_zone_percentile(stats, figures[i].percent) : 0);
    }
}

static void begin_share(const fw_gpu_queue *queue, const share *part, int64_t window_ns,
                        fw_rows *rows) {
    static const char *const names[TIMES] = {"run", "wait", "driver_wait", "ring_wait", "latency"};
    const fw_process_row *process = part->process;
    fw_row_begin(rows);
    if (!rows->json)
        fw_row_text(rows, "kind", process ? "process" : "queue");
    if (!rows->json || !process)
        fw_row_text(rows, "name", queue->track->name);
    if (process) {
        fw_row_count_if(rows, "pid", process->number != 0, process->pid);
        if (process->number)
            fw_row_text(rows, "process", process->name);
        else
            fw_row_null(rows, "process");
    }
    fw_row_count(rows, "jobs", part->times[RUN].count);
    fw_row_count(rows, "unfinished", part->unfinished);
    fw_row_count(rows, "busy_ns", part->busy_ns);
    if (window_ns > 0)
        fw_row_double(rows, "load", (double)part->busy_ns / (double)window_ns);
    else
        fw_row_null(rows, "load");
    for (size_t i = 0; i < TIMES; i++) {
        bool needs_ring = i == DRIVER_WAIT || i == RING_WAIT;
        write_times(rows, names[i], &part->times[i],
                    part->times[i].count && (queue->knows_ring || !needs_ring));
    }
}

static int busiest_first(const void *first, const void *second) {
    const share *a = *(const share *const *)first, *b = *(const share *const *)second;
    return a->busy_ns != b->busy_ns ? FW_ORDER(b->busy_ns, a->busy_ns)
                                    : FW_ORDER(a->process->number, b->process->number);
}

void fw_gpu_queue_write(fw_gpu_queue *queue, int64_t window_ns, fw_rows *rows) {
    count_latest(queue);
    FW_ARRAY(const share *) parts = {0};
    FW_MAP_EACH(slot, &queue->by_process) {
        FW_PUSH(parts, slot->pointer);
    }
    FW_SORT(parts, busiest_first);
    begin_share(queue, queue->whole, window_ns, rows);
    if (!rows->json)
        fw_row_end(rows);
    fw_rows_list(rows, "processes");
    for (size_t i = 0; i < parts.count; i++) {
        begin_share(queue, parts.items[i], window_ns, rows);
        fw_row_end(rows);
    }
    fw_rows_end(rows);
    fw_gpu_passes_write(&queue->passes, queue->track->name, window_ns, rows);
    if (rows->json)
        fw_row_end(rows);
    free(parts.items);
}
