#include "query/move_order.h"

#include "query/move_runs.h"

static void queue(fw_heap *open, fw_move_run *run) {
    if (run->next < run->count)
        fw_heap_push(open, run->moves[run->next].time_ns, run->offset, run);
    else if (run->is_damaged)
        fw_heap_push(open, run->gap.begin_ns, run->offset, run);
    else
        free(run);
}

typedef struct {
    const fw_stream_entry *block; /* NULL after the last. */
    int64_t start_ns;
} unopened;

static unopened next_unopened(fw_move_runs *runs) {
    const fw_stream_entry *block = fw_move_runs_next(runs);
    return (unopened){block,
                      block ? fw_capture_time(block->stream, block->entry.first_ns) : INT64_MAX};
}

static bool is_due(unopened next, const fw_heap *open) {
    int64_t open_ns = fw_heap_next_time(open);
    return next.start_ns != open_ns ? next.start_ns < open_ns
                                    : next.block->entry.offset < open->items[0].rank;
}

/* The next move, and those after it that come before `time_ns`. */
static size_t count_before(const fw_move_run *run, int64_t time_ns) {
    size_t end = run->next + 1;
    while (end < run->count && run->moves[end].time_ns < time_ns)
        end++;
    return end - run->next;
}

void fw_read_moves(fw_query_context *context, const fw_move_filter *filter, fw_gap_map *gaps,
                   fw_move_taker *take, void *take_context) {
    fw_move_runs *runs = fw_move_runs_open(context, filter);
    fw_heap open = {0};
    unopened next = next_unopened(runs);
    while ((next.block || open.count) && !context->cancelled) {
        if (is_due(next, &open)) {
            fw_query_reached(context, &next.block->entry);
            queue(&open, fw_move_runs_take(runs));
            next = next_unopened(runs);
            continue;
        }
        fw_move_run *run = fw_heap_pop(&open);
        if (run->is_damaged) {
            fw_gap_map_add(gaps, run->gap.begin_ns, run->gap.end_ns);
            free(run);
            continue;
        }
        size_t count = count_before(run, FW_MIN(fw_heap_next_time(&open), next.start_ns));
        take(take_context, &run->origin, &run->moves[run->next], count);
        run->next += count;
        queue(&open, run);
    }
    for (size_t i = 0; i < open.count; i++)
        free(open.items[i].item);
    free(open.items);
    fw_move_runs_close(runs);
}
