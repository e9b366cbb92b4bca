#include "query/frame_gpu.h"

#include <string.h>

#include "base/units.h"
#include "query/event_order.h"
#include "query/gap_map.h"
#include "query/gpu_queue.h"
#include "query/schedule.h"

/* How far from the frames their jobs are sought. */
#define REACH_NS (5 * FW_SECOND)

enum { PIECE_FRAMES = 1 << 13, MOMENTS = 256, MOST_MOMENTS = MOMENTS * 95 / 100 };

/* A bit for each of a frame's evenly spaced moments. Stretches can be added in any order. */
typedef struct {
    uint64_t words[MOMENTS / 64];
} moments;

typedef enum { GPU_BUSY, CPU_BUSY, CPU_SEEN, ACTIVITIES } activity;

/* The game's own queues and the kernel's show the same work, so only one of them is counted. */
typedef enum { OWN_QUEUES, SHARED_QUEUES, SOURCES } source;

typedef struct {
    int64_t busy_ns, busy_until_ns;
    bool has_jobs, has_doubt;
} workload;

typedef struct {
    int64_t start_ns, end_ns;
    bool lost_marks;
    workload work[SOURCES];
    moments doing[ACTIVITIES];
} tally;

struct fw_frame_gpu_reader {
    fw_query_context *context;
    fw_frame_list *list;
    uint64_t end;
    fw_gap_map gaps;
    bool *game_threads, *submitters; /* By number. */
    /* Of the piece that has been read: */
    uint64_t first;
    FW_ARRAY(tally) frames;
    fw_stretch watched[SOURCES]; /* From the first submit to the last job's end. */
    bool knows_submitters;
};

const char *fw_bound_name(fw_bound bound) {
    static const char *const names[FW_BOUNDS] = {NULL, "cpu", "gpu", "wait"};
    return names[bound];
}

fw_frame_gpu_reader *fw_frame_gpu_open(fw_query_context *context, fw_frame_list *list,
                                       uint64_t end) {
    if (!fw_index_total(&context->capture->index, FW_TOTAL_GPU_ZONES))
        return NULL;
    const fw_tables *tables = &context->capture->tables;
    fw_frame_gpu_reader *reader = fw_alloc(sizeof *reader);
    *reader = (fw_frame_gpu_reader){context, list, end,
                                    .game_threads = fw_alloc(tables->threads.count * sizeof(bool)),
                                    .submitters = fw_alloc(tables->threads.count * sizeof(bool))};
    for (size_t i = 1; i < tables->threads.count; i++)
        reader->game_threads[i] = tables->threads.items[i]->process == list->process;
    /* The kernel's GPU events are lost from a CPU's buffer. */
    fw_gap_map_load(&reader->gaps, context->capture, 1U << FW_TRACK_GPU_QUEUE | 1U << FW_TRACK_CPU);
    return reader;
}

void fw_frame_gpu_close(fw_frame_gpu_reader *reader) {
    if (!reader)
        return;
    free(reader->gaps.items);
    free(reader->game_threads);
    free(reader->submitters);
    free(reader->frames.items);
    free(reader);
}

static size_t first_ending_after(const fw_frame_gpu_reader *reader, int64_t time_ns) {
    size_t low = 0;
    for (size_t high = reader->frames.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (reader->frames.items[middle].end_ns <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static tally *frame_holding(const fw_frame_gpu_reader *reader, int64_t time_ns) {
    size_t place = first_ending_after(reader, time_ns);
    return place < reader->frames.count && reader->frames.items[place].start_ns <= time_ns
               ? &reader->frames.items[place]
               : NULL;
}

static unsigned moments_before(const tally *frame, int64_t time_ns) {
    if (time_ns <= frame->start_ns)
        return 0;
    if (time_ns >= frame->end_ns)
        return MOMENTS;
    double start = (double)frame->start_ns;
    return (unsigned)(((double)time_ns - start) / FW_MAX((double)frame->end_ns - start, 1) *
                          MOMENTS +
                      0.5);
}

static void mark(fw_frame_gpu_reader *reader, activity what, int64_t from_ns, int64_t to_ns) {
    for (size_t i = first_ending_after(reader, from_ns);
         i < reader->frames.count && reader->frames.items[i].start_ns < to_ns; i++) {
        tally *frame = &reader->frames.items[i];
        unsigned end = moments_before(frame, to_ns);
        for (unsigned at = moments_before(frame, from_ns); at < end;) {
            unsigned count = FW_MIN(end - at, 64 - at % 64);
            frame->doing[what].words[at / 64] |= UINT64_MAX >> (64 - count) << at % 64;
            at += count;
        }
    }
}

static int count_either(const moments *a, const moments *b) {
    int count = 0;
    for (size_t i = 0; i < FW_COUNT(a->words); i++)
        count += __builtin_popcountll(a->words[i] | b->words[i]);
    return count;
}

static int count_of(const moments *set) {
    return count_either(set, set);
}

/* Spans come in order of start, so a span inside another adds nothing. */
static void add_work(workload *work, int64_t start_ns, int64_t end_ns) {
    int64_t from_ns = FW_MAX(start_ns, work->busy_until_ns);
    work->busy_ns = fw_time_add(work->busy_ns, from_ns < end_ns ? end_ns - from_ns : 0);
    work->busy_until_ns = FW_MAX(from_ns, end_ns);
    work->has_jobs = true;
}

/* `queue_ends` has, by track, the end of the latest job. */
static void add_span(fw_frame_gpu_reader *reader, const fw_item *span, fw_map *queue_ends) {
    const fw_capture *capture = reader->context->capture;
    const fw_id_table *ids = &span->stream->ids;
    const fw_thread_row *thread = fw_thread_of(&capture->tables, ids, span->thread);
    const fw_process_row *owner =
        fw_process_of(&capture->tables, ids, fw_track_of(ids, span->track)->process);
    const fw_process_row *process = thread->number ? thread->process : owner;
    const fw_process_row *game = reader->list->process;
    if (span->depth || (game ? process != game : !process->number && !thread->number))
        return;
    int64_t end_ns = fw_time_add(span->start_ns, span->duration_ns);
    int64_t lead_ns = span->event->submit_lead_ns;
    int64_t submit_ns = fw_time_add(span->start_ns, -lead_ns);
    uint64_t queue = (uint64_t)(span->stream - capture->streams.items) << 32 | span->track;
    int64_t *queue_end_ns = fw_map_pointer(queue_ends, queue);
    if (!queue_end_ns) {
        queue_end_ns = fw_alloc(sizeof *queue_end_ns);
        *queue_end_ns = INT64_MIN;
        fw_map_set_pointer(queue_ends, queue, queue_end_ns);
    }
    if (!lead_ns && end_ns <= *queue_end_ns)
        return;

    source from = owner == game ? OWN_QUEUES : SHARED_QUEUES;
    tally *frame = frame_holding(reader, submit_ns);
    if (frame && (span->unfinished || (!lead_ns && !thread->number)))
        frame->work[from].has_doubt = true;
    if (span->unfinished)
        return;
    if (frame)
        add_work(&frame->work[from], span->start_ns, end_ns);
    *queue_end_ns = FW_MAX(*queue_end_ns, end_ns);
    reader->watched[from].begin_ns = FW_MIN(reader->watched[from].begin_ns, submit_ns);
    reader->watched[from].end_ns = FW_MAX(reader->watched[from].end_ns, end_ns);
    reader->submitters[thread->number] = true;
    reader->knows_submitters |= thread->number != 0;
    /* In the ring it waited for the GPU, whoever had it. */
    mark(reader, GPU_BUSY, fw_time_add(span->start_ns, -FW_MAX(span->event->queue_lead_ns, 0)),
         end_ns);
}

static void read_jobs(fw_frame_gpu_reader *reader, fw_stretch piece) {
    fw_item_filter filter = {
        1U << FW_ITEM_GPU,
        fw_gpu_reading_start(reader->context, fw_time_add(piece.begin_ns, -REACH_NS)),
        fw_time_add(piece.end_ns, REACH_NS)};
    fw_map queue_ends = {0};
    fw_event_order *order = fw_event_order_open(reader->context, &filter);
    for (fw_item item; fw_event_order_next(order, &item);)
        if (item.kind == FW_ITEM_GAP)
            fw_gap_map_add(&reader->gaps, item.start_ns,
                           fw_time_add(item.start_ns, item.duration_ns));
        else
            add_span(reader, &item, &queue_ends);
    fw_event_order_close(order);
    fw_map_free_all(&queue_ends);
}

static void add_interval(void *context, const fw_run_interval *interval) {
    fw_frame_gpu_reader *reader = context;
    if (interval->state == FW_RUN_RUNNING || interval->state == FW_RUN_WAITING)
        mark(reader, CPU_BUSY, interval->begin_ns, interval->end_ns);
    /* A thread that never stirs has no known state, so only those that submit must have one. */
    if (interval->state != FW_RUN_UNKNOWN &&
        (!reader->knows_submitters || reader->submitters[interval->thread->number]))
        mark(reader, CPU_SEEN, interval->begin_ns, interval->end_ns);
}

static bool has_jobs(const fw_frame_gpu_reader *reader, source from) {
    return reader->watched[from].begin_ns != INT64_MAX;
}

static void read_piece(fw_frame_gpu_reader *reader, uint64_t first) {
    reader->first = first;
    reader->frames.count = 0;
    fw_stretch piece = {INT64_MAX, INT64_MIN};
    for (uint64_t i = first; i < FW_MIN(reader->end, first + PIECE_FRAMES); i++) {
        const fw_frame *frame = fw_frame_at(reader->list, i);
        tally next = {frame->start_ns, fw_time_add(frame->start_ns, frame->duration_ns),
                      frame->lost_marks};
        for (size_t j = 0; j < SOURCES; j++)
            next.work[j].busy_until_ns = INT64_MIN;
        FW_PUSH(reader->frames, next);
        piece =
            (fw_stretch){FW_MIN(piece.begin_ns, next.start_ns), FW_MAX(piece.end_ns, next.end_ns)};
    }
    fw_capture *capture = reader->context->capture;
    for (size_t i = 0; i < SOURCES; i++)
        reader->watched[i] = (fw_stretch){INT64_MAX, INT64_MIN};
    memset(reader->submitters, 0, capture->tables.threads.count * sizeof(bool));
    reader->knows_submitters = false;
    read_jobs(reader, piece);
    if (reader->list->process && fw_schedule_detail_of(capture).switches &&
        (has_jobs(reader, OWN_QUEUES) || has_jobs(reader, SHARED_QUEUES)))
        fw_schedule_read(reader->context,
                         &(fw_schedule_request){piece.begin_ns, piece.end_ns, reader->game_threads,
                                                add_interval, reader});
}

static fw_bound bound_of(const tally *frame) {
    const moments *gpu = &frame->doing[GPU_BUSY], *cpu = &frame->doing[CPU_BUSY];
    if (count_of(gpu) >= MOST_MOMENTS)
        return FW_BOUND_GPU;
    if (count_either(&frame->doing[CPU_SEEN], cpu) < MOST_MOMENTS)
        return FW_BOUND_UNKNOWN;
    if (count_either(gpu, cpu) < MOST_MOMENTS)
        return FW_BOUND_WAIT;
    return count_of(gpu) > count_of(cpu) ? FW_BOUND_GPU : FW_BOUND_CPU;
}

fw_frame_gpu fw_frame_gpu_at(fw_frame_gpu_reader *reader, uint64_t index) {
    if (!reader || index >= reader->end)
        return (fw_frame_gpu){0};
    if (index - reader->first >= reader->frames.count)
        read_piece(reader, index);
    const tally *frame = &reader->frames.items[index - reader->first];
    source from = has_jobs(reader, OWN_QUEUES) ? OWN_QUEUES : SHARED_QUEUES;
    const workload *work = &frame->work[from];
    fw_stretch watched = reader->watched[from];
    bool is_inside = watched.begin_ns <= frame->start_ns && frame->end_ns <= watched.end_ns;
    if (frame->lost_marks || !(work->has_jobs || is_inside) ||
        fw_gap_map_touches(&reader->gaps, frame->start_ns,
                           FW_MAX(frame->end_ns, work->busy_until_ns)))
        return (fw_frame_gpu){0};
    return (fw_frame_gpu){!work->has_doubt, work->has_doubt ? 0 : work->busy_ns,
                          reader->list->process ? bound_of(frame) : FW_BOUND_UNKNOWN};
}
