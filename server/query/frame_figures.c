#include "query/frame_figures.h"

#include <string.h>

enum { SELECTION_BINS = 1 << 14, EVEN_BARS = 14 };

typedef struct {
    fw_frame_list *list;
    uint64_t first, end;
} frame_run;

/* Gives the next timed frame's duration. */
static bool next_duration(const frame_run *run, uint64_t *index, int64_t *duration_ns) {
    while (*index < run->end) {
        const fw_frame *frame = fw_frame_at(run->list, (*index)++);
        *duration_ns = frame->duration_ns;
        if (!frame->lost_marks)
            return true;
    }
    return false;
}

/* Each pass counts the frames into bins, and keeps to the bin that holds the rank. */
static int64_t duration_of_rank(const frame_run *run, const fw_frame_figures *figures,
                                uint64_t rank) {
    uint64_t *bins = fw_alloc(SELECTION_BINS * sizeof *bins);
    int64_t low = figures->min_ns, high = figures->max_ns;
    while (low < high) {
        int shift = 0;
        while ((high - low) >> shift >= SELECTION_BINS)
            shift++;
        memset(bins, 0, SELECTION_BINS * sizeof *bins);
        int64_t ns;
        for (uint64_t i = run->first; next_duration(run, &i, &ns);)
            if (ns >= low && ns <= high)
                bins[(ns - low) >> shift]++;
        int64_t bin = 0;
        for (; bin < (high - low) >> shift && bins[bin] < rank; bin++)
            rank -= bins[bin];
        low += bin << shift;
        high = low + FW_MIN(high - low, (INT64_C(1) << shift) - 1);
    }
    free(bins);
    return low;
}

int64_t fw_frame_duration_of_rank(fw_frame_list *list, uint64_t first, uint64_t end,
                                  const fw_frame_figures *figures, uint64_t rank) {
    return duration_of_rank(&(frame_run){list, first, end}, figures, rank);
}

static void note_if_worst(fw_frame_figures *figures, uint64_t index, const fw_frame *frame) {
    size_t place = (size_t)FW_MIN(figures->timed, FW_WORST_FRAMES);
    for (; place && figures->worst[place - 1].frame.duration_ns < frame->duration_ns; place--)
        if (place < FW_WORST_FRAMES)
            figures->worst[place] = figures->worst[place - 1];
    if (place < FW_WORST_FRAMES) {
        figures->worst[place].index = index;
        figures->worst[place].frame = *frame;
    }
}

static void add_up(const frame_run *run, fw_frame_figures *figures) {
    for (uint64_t i = run->first; i < run->end; i++) {
        const fw_frame *frame = fw_frame_at(run->list, i);
        figures->hitches += frame->hitch;
        figures->incomplete += frame->incomplete;
        if (frame->lost_marks)
            continue;
        note_if_worst(figures, i, frame);
        if (!figures->timed++ || frame->duration_ns < figures->min_ns)
            figures->min_ns = frame->duration_ns;
        figures->max_ns = FW_MAX(figures->max_ns, frame->duration_ns);
        figures->total_ns += (uint64_t)frame->duration_ns;
    }
}

/* The next of 1, 2, 5, 10, 20... */
static int64_t round_number_above(int64_t ns) {
    for (int64_t power = 1; power <= INT64_MAX / 10; power *= 10)
        if (ns < 5 * power)
            return ns < power ? power : ns < 2 * power ? 2 * power : 5 * power;
    return INT64_MAX;
}

/* Even bars over the usual frames, then ever wider ones, so that one hitch cannot squash them. */
static void choose_bars(fw_frame_figures *figures) {
    int64_t *edges = figures->bar_edges_ns;
    int64_t step = round_number_above(
        FW_MAX((figures->p90_ns - figures->min_ns) / (EVEN_BARS - 2), figures->p50_ns / 50));
    edges[0] = figures->min_ns - figures->min_ns % step;
    for (size_t i = 1; i <= FW_FRAME_BARS; i++)
        edges[i] = i <= EVEN_BARS && edges[i - 1] <= INT64_MAX - step
                       ? edges[i - 1] + step
                       : round_number_above(edges[i - 1]);
    edges[FW_FRAME_BARS] = FW_MAX(edges[FW_FRAME_BARS], round_number_above(figures->max_ns));
}

static void fill_bars_and_slowest(const frame_run *run, fw_frame_figures *figures) {
    uint64_t slowest = FW_MAX(figures->timed / 100, 1);
    int64_t threshold_ns = duration_of_rank(run, figures, figures->timed - slowest + 1), ns;
    uint64_t excess_ns = 0;
    for (uint64_t i = run->first; next_duration(run, &i, &ns);) {
        excess_ns += ns > threshold_ns ? (uint64_t)(ns - threshold_ns) : 0;
        size_t bar = 0;
        while (bar + 1 < FW_FRAME_BARS && ns >= figures->bar_edges_ns[bar + 1])
            bar++;
        figures->bars[bar]++;
    }
    figures->slowest_1pct_ns = threshold_ns + (int64_t)(excess_ns / slowest);
}

void fw_figure_frames(fw_frame_list *list, uint64_t first, uint64_t end,
                      fw_frame_figures *figures) {
    const frame_run run = {list, first, end};
    *figures = (fw_frame_figures){0};
    add_up(&run, figures);
    if (!figures->timed)
        return;
    figures->p50_ns = duration_of_rank(&run, figures, fw_nearest_rank(figures->timed, 50));
    figures->p90_ns = duration_of_rank(&run, figures, fw_nearest_rank(figures->timed, 90));
    figures->p99_ns = duration_of_rank(&run, figures, fw_nearest_rank(figures->timed, 99));
    choose_bars(figures);
    fill_bars_and_slowest(&run, figures);
}
