#include "lookup/frame_runs.h"
#include "lookup/lookups.h"

enum { DEFAULT_COLUMNS = 1000, MEDIAN_OF = 4096 };

/* Column `i` has those frames from `first` to `end` that lie from `base + i * column_frames` on. */
typedef struct {
    uint64_t first, end, base, column_frames, run_frames;
    fw_frame_sum *columns;
    size_t column_count;
    int64_t p50_ns;
} strip;

/* Wide columns are made of whole runs, so that only the two ends need frames to be read. */
static void lay_out(strip *s, uint64_t width) {
    uint64_t run_frames = s->run_frames;
    s->base = s->first;
    s->column_frames = FW_MAX((s->end - s->first + width - 1) / width, 1);
    if (s->column_frames > run_frames / 2) {
        s->base -= s->first % run_frames;
        uint64_t runs = (s->end - s->base + run_frames - 1) / run_frames;
        s->column_frames = FW_MAX((runs + width - 1) / width, 1) * run_frames;
    }
    s->column_count = (size_t)((s->end - s->base + s->column_frames - 1) / s->column_frames);
    s->columns = fw_alloc((s->column_count + 1) * sizeof *s->columns);
}

static fw_frame_sum *column_of(const strip *s, uint64_t index) {
    return &s->columns[(index - s->base) / s->column_frames];
}

static void add_frames(strip *s, const fw_frame_runs *runs, fw_frame_source *source, uint64_t first,
                       uint64_t end) {
    if (first < end)
        fw_seek_frame(runs, source, first);
    for (const fw_frame *frame; first < end && (frame = fw_frame_source_next(source, NULL));)
        fw_frame_sum_add_frame(column_of(s, first++), frame);
}

static void fill(strip *s, const fw_frame_runs *runs, fw_frame_source *source) {
    uint64_t each = FW_MAX(s->run_frames, 1), index = s->end;
    if (s->column_frames >= each)
        index = FW_MIN((s->first + each - 1) / each * each, s->end);
    add_frames(s, runs, source, s->first, index);
    while (index < s->end) {
        const fw_frame_sum *sum = &runs->runs.items[index / each].sum;
        if (sum->count > s->end - index)
            break;
        fw_frame_sum_add(column_of(s, index), sum);
        index += sum->count;
    }
    add_frames(s, runs, source, index, s->end);
}

static int by_length(const void *a, const void *b) {
    return FW_ORDER(*(const int64_t *)a, *(const int64_t *)b);
}

/* Of more than a few frames, it is the median of local medians, which no rhythm can mislead. */
static int64_t median_of(const strip *s, const fw_frame_runs *runs) {
    uint64_t first = s->first / s->run_frames;
    uint64_t count = (s->end + s->run_frames - 1) / s->run_frames - first;
    bool is_exact = s->run_frames == 1 && count <= MEDIAN_OF;
    FW_ARRAY(int64_t) lengths = {0};
    for (uint64_t i = 0, taken = FW_MIN(count, MEDIAN_OF); i < taken; i++) {
        const fw_frame_run *run = &runs->runs.items[first + i * count / taken];
        if (run->sum.timed)
            FW_PUSH(lengths, is_exact ? run->sum.max_ns : run->typical_ns);
    }
    FW_SORT(lengths, by_length);
    int64_t median_ns = lengths.count ? lengths.items[(lengths.count - 1) / 2] : 0;
    free(lengths.items);
    return median_ns;
}

static void make_strip(strip *s, fw_query_context *context, fw_frame_source *source) {
    const fw_frame_runs *runs = fw_frame_runs_take(context, source);
    uint64_t width = context->options->width ? context->options->width : DEFAULT_COLUMNS;
    s->first = fw_find_frame(runs, source, context->from_ns);
    if (context->options->earlier && s->first > 0)
        s->first--;
    s->end = fw_find_frame(runs, source, context->to_ns);
    if (s->first < s->end) {
        s->run_frames = FW_MAX(runs->run_frames, 1);
        lay_out(s, width);
        fill(s, runs, source);
        s->p50_ns = median_of(s, runs);
    }
    fw_frame_runs_release(runs);
}

static void write_column(fw_rows *rows, uint64_t first, const fw_frame_sum *sum) {
    fw_row_begin(rows);
    fw_row_count(rows, "first", first);
    fw_row_count(rows, "count", sum->count);
    fw_row_int(rows, "start_ns", sum->start_ns);
    fw_row_int(rows, "end_ns", sum->end_ns);
    fw_row_int(rows, "mean_ns", sum->timed ? sum->total_ns / (int64_t)sum->timed : 0);
    fw_row_int(rows, "max_ns", sum->max_ns);
    fw_row_count(rows, "worst", first + sum->worst);
    fw_row_int(rows, "worst_start_ns", sum->worst_start_ns);
    fw_row_count(rows, "hitches", sum->hitches);
    fw_row_count(rows, "incomplete", sum->incomplete);
    fw_row_end(rows);
}

static void write_strip(fw_query_context *context, const char *set, const strip *s) {
    static const char *const columns[] = {"first",   "count",      "start_ns", "end_ns",
                                          "mean_ns", "max_ns",     "worst",    "worst_start_ns",
                                          "hitches", "incomplete", NULL};
    fw_rows *rows = fw_query_begin(context, columns);
    fw_rows_group(rows, NULL);
    if (rows->json) {
        fw_write_frame_sets(rows, context->capture, set);
        fw_json_count(rows->json, "count", s->end - FW_MIN(s->first, s->end));
        fw_json_int(rows->json, "p50_ns", s->p50_ns);
    }
    fw_rows_list(rows, "columns");
    for (size_t i = 0; i < s->column_count && fw_query_flush(context); i++)
        if (s->columns[i].count)
            write_column(rows, FW_MAX(s->first, s->base + i * s->column_frames), &s->columns[i]);
    fw_rows_end(rows);
    fw_rows_end(rows);
}

static bool run(fw_query_context *context, fw_error *err) {
    fw_frame_source source;
    strip s = {0};
    bool ok = fw_frame_source_open(&source, context, err);
    if (ok && source.set)
        make_strip(&s, context, &source);
    if (ok)
        write_strip(context, source.set, &s);
    free(s.columns);
    fw_frame_source_close(&source);
    return ok;
}

static const fw_query_parameter earlier_parameter = {"earlier", NULL,
                                                     "also the frame in which the range starts",
                                                     FW_PARAMETER_SWITCH, FW_OPTION(earlier)};
static const fw_query_parameter *const parameters[] = {&fw_width_parameter,
                                                       &fw_from_parameter,
                                                       &fw_to_parameter,
                                                       &fw_set_parameter,
                                                       &fw_frames_from_parameter,
                                                       &earlier_parameter,
                                                       NULL};
const fw_query fw_strip_query = {"strip", parameters, false, run};
