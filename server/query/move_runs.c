#include "query/move_runs.h"

#include "query/work_ahead.h"

enum {
    MAX_JOB_BLOCKS = 64,
    JOB_EVENTS = 4096,            /* Enough to be worth handing over, and few enough for a cache. */
    UNSHARED_EVENTS = 1 << 15,    /* Starting a thread for fewer would cost more than it saves. */
    BYTES_WORTH_A_READ = 4 << 10, /* Copying so many costs about as much as a system call. */
};

typedef struct {
    size_t count;
    fw_stream_entry entries[MAX_JOB_BLOCKS];
    fw_move_run *runs[MAX_JOB_BLOCKS]; /* NULL where one was left to the query's thread. */
    size_t blocks_read, events_read;
    fw_block block;
} job;

struct fw_move_runs {
    fw_capture *capture;
    fw_move_filter filter;
    fw_entry_order entries;
    fw_work_ahead *work;
    size_t blocks_a_job, events_read;
    job *current;
    size_t given; /* Of its blocks. */
    job jobs[FW_JOB_SLOTS];
};

static int by_time(const void *first, const void *second) {
    const fw_move *a = first, *b = second;
    return a->time_ns != b->time_ns ? FW_ORDER(a->time_ns, b->time_ns)
                                    : FW_ORDER(a->place, b->place);
}

static fw_move_run *new_run(const fw_stream_entry *of, size_t room) {
    fw_move_run *run = fw_resize(NULL, 1, sizeof *run + room * sizeof *run->moves);
    *run = (fw_move_run){fw_move_origin_of(of->stream, &of->entry), of->entry.offset};
    return run;
}

static fw_move_run *run_of(const fw_move_runs *runs, const fw_stream_entry *of,
                           const fw_block *block) {
    fw_move_run *run = new_run(of, block->count);
    run->count = fw_moves_of(&runs->capture->tables, of->stream, block, &runs->filter, run->moves);
    bool in_order = true;
    for (size_t i = 1; i < run->count; i++)
        in_order &= run->moves[i - 1].time_ns <= run->moves[i].time_ns;
    if (!in_order)
        qsort(run->moves, run->count, sizeof *run->moves, by_time);
    return run;
}

static fw_move_run *damaged_run(const fw_move_runs *runs, const fw_stream_entry *of) {
    int64_t end_ns = fw_capture_time(of->stream, of->entry.last_ns);
    int64_t begin_ns =
        FW_MAX(fw_capture_time(of->stream, of->entry.first_ns), runs->filter.from_ns);
    fw_move_run *run = new_run(of, 0);
    run->is_damaged = true;
    run->gap = (fw_stretch){FW_MIN(begin_ns, end_ns), end_ns};
    return run;
}

static bool plan(void *context, size_t slot) {
    fw_move_runs *runs = context;
    job *next = &runs->jobs[slot];
    next->count = next->blocks_read = next->events_read = 0;
    while (next->count < runs->blocks_a_job &&
           fw_entry_order_next(&runs->entries, &next->entries[next->count]))
        next->count++;
    return next->count != 0;
}

static void preload_if_close(const job *blocks, fw_message_file *file) {
    uint64_t first = UINT64_MAX, last = 0;
    for (size_t i = 0; i < blocks->count; i++) {
        first = FW_MIN(first, blocks->entries[i].entry.offset);
        last = FW_MAX(last, blocks->entries[i].entry.offset);
    }
    if (last - first < (blocks->count - 1) * BYTES_WORTH_A_READ)
        fw_message_file_preload(file, first, (size_t)(last - first) + BYTES_WORTH_A_READ);
}

/* The blocks may be far larger than those that the job was planned by. Then it stops early. */
static void work(void *context, size_t slot, fw_message_file *file, fw_block_codec *codec) {
    fw_move_runs *runs = context;
    job *blocks = &runs->jobs[slot];
    preload_if_close(blocks, file);
    while (blocks->blocks_read < blocks->count && blocks->events_read / JOB_EVENTS < 4) {
        size_t i = blocks->blocks_read++;
        if (!fw_try_block(file, codec, &blocks->entries[i].entry, &blocks->block))
            continue;
        blocks->runs[i] = run_of(runs, &blocks->entries[i], &blocks->block);
        blocks->events_read += blocks->block.count;
    }
}

static bool start_job(fw_move_runs *runs) {
    size_t slot;
    if (!fw_work_ahead_next(runs->work, &slot))
        return false;
    fw_work_ahead_settle(runs->work);
    job *done = runs->current = &runs->jobs[slot];
    if (!done->blocks_read)
        work(runs, slot, &runs->capture->file, runs->capture->codec);
    size_t fitting = JOB_EVENTS * done->blocks_read / (done->events_read + 1);
    runs->blocks_a_job = FW_MIN(fitting + 1, MAX_JOB_BLOCKS);
    runs->events_read += done->events_read;
    fw_work_ahead_share(runs->work, runs->events_read > UNSHARED_EVENTS);
    runs->given = 0;
    return true;
}

const fw_stream_entry *fw_move_runs_next(fw_move_runs *runs) {
    if ((!runs->current || runs->given == runs->current->count) && !start_job(runs))
        return NULL;
    return &runs->current->entries[runs->given++];
}

fw_move_run *fw_move_runs_take(fw_move_runs *runs) {
    job *current = runs->current;
    const fw_stream_entry *of = &current->entries[runs->given - 1];
    fw_move_run *run = current->runs[runs->given - 1];
    current->runs[runs->given - 1] = NULL;
    if (run)
        return run;
    return fw_capture_block(runs->capture, of->stream, &of->entry, &current->block)
               ? run_of(runs, of, &current->block)
               : damaged_run(runs, of);
}

fw_move_runs *fw_move_runs_open(fw_query_context *context, const fw_move_filter *filter) {
    fw_move_runs *runs = fw_alloc(sizeof *runs);
    runs->capture = context->capture;
    runs->filter = *filter;
    runs->blocks_a_job = 1;
    fw_entry_order_start(&runs->entries, context, fw_move_entries(filter), FW_ANY_TRACK);
    runs->work = fw_work_ahead_open(context->capture, (fw_jobs){runs, plan, work});
    return runs;
}

void fw_move_runs_close(fw_move_runs *runs) {
    fw_work_ahead_close(runs->work);
    for (job *each = runs->jobs; each < runs->jobs + FW_JOB_SLOTS; each++) {
        for (size_t i = 0; i < each->count; i++)
            free(each->runs[i]);
        fw_block_free(&each->block);
    }
    fw_entry_order_free(&runs->entries);
    free(runs);
}
