#include <math.h>

#include "base/units.h"
#include "query/frame_figures.h"

static void write_frame(fw_rows *rows, uint64_t index, const fw_frame *frame) {
    fw_row_begin(rows);
    fw_row_count(rows, "index", index);
    fw_row_int(rows, "start_ns", frame->start_ns);
    fw_row_int(rows, "duration_ns", frame->duration_ns);
    fw_row_bool(rows, "hitch", frame->hitch);
    fw_row_bool(rows, "incomplete", frame->incomplete);
    fw_row_end(rows);
}

static void write_sets(fw_rows *rows, const fw_capture *capture, const char *set) {
    if (set)
        fw_row_text(rows, "set", set);
    else
        fw_row_null(rows, "set");
    fw_json *json = fw_row_nest(rows, "sets", true);
    const char *name;
    for (size_t i = 0; (name = fw_frame_set_name(capture, i)); i++)
        fw_json_text(json, NULL, name);
    fw_row_end_nest(rows, "sets");
}

static void write_figures(fw_rows *rows, uint64_t count, const fw_frame_figures *figures) {
    double seconds = (double)figures->total_ns / (double)FW_SECOND;
    fw_row_count(rows, "count", count);
    fw_row_count(rows, "mean_ns", figures->timed ? figures->total_ns / figures->timed : 0);
    fw_row_int(rows, "min_ns", figures->min_ns);
    fw_row_int(rows, "p50_ns", figures->p50_ns);
    fw_row_int(rows, "p90_ns", figures->p90_ns);
    fw_row_int(rows, "p99_ns", figures->p99_ns);
    fw_row_int(rows, "max_ns", figures->max_ns);
    fw_row_int(rows, "slowest_1pct_ns", figures->slowest_1pct_ns);
    fw_row_double(rows, "fps",
                  figures->total_ns ? round((double)figures->timed / seconds * 1000) / 1000 : 0);
    fw_row_count(rows, "hitches", figures->hitches);
    fw_row_count(rows, "incomplete", figures->incomplete);
}

static void write_histogram_and_worst(fw_rows *rows, const fw_frame_figures *figures) {
    fw_rows_list(rows, "histogram");
    for (size_t i = 0; i < FW_FRAME_BARS; i++) {
        if (!figures->bars[i])
            continue;
        fw_row_begin(rows);
        fw_row_int(rows, "from_ns", figures->bar_edges_ns[i]);
        fw_row_int(rows, "to_ns", figures->bar_edges_ns[i + 1]);
        fw_row_count(rows, "count", figures->bars[i]);
        fw_row_end(rows);
    }
    fw_rows_end(rows);
    fw_rows_list(rows, "worst");
    for (size_t i = 0; i < FW_WORST_FRAMES && i < figures->timed; i++)
        write_frame(rows, figures->worst[i].index, &figures->worst[i].frame);
    fw_rows_end(rows);
}

static void write_result(fw_query_context *context, fw_frame_list *list) {
    static const char *const frame_columns[] = {"index", "start_ns",   "duration_ns",
                                                "hitch", "incomplete", NULL};
    static const char *const summary_columns[] = {
        "set",    "count",           "mean_ns", "min_ns",  "p50_ns",     "p90_ns", "p99_ns",
        "max_ns", "slowest_1pct_ns", "fps",     "hitches", "incomplete", NULL};
    bool summary = context->options->summary;
    uint64_t first = fw_first_frame_from(list, context->from_ns);
    uint64_t end = FW_MAX(fw_first_frame_from(list, context->to_ns), first);
    fw_rows *rows = fw_query_begin(context, summary ? summary_columns : frame_columns);
    bool has_figures = rows->json || summary;
    if (has_figures) {
        fw_frame_figures figures;
        fw_figure_frames(list, first, end, &figures);
        fw_row_begin(rows);
        write_sets(rows, context->capture, list->set);
        write_figures(rows, end - first, &figures);
        if (rows->json)
            write_histogram_and_worst(rows, &figures);
    }
    if (!summary) {
        fw_rows_list(rows, "frames");
        for (uint64_t i = first; i < end && fw_query_flush(context); i++)
            write_frame(rows, i, fw_frame_at(list, i));
        fw_rows_end(rows);
    }
    if (has_figures)
        fw_row_end(rows);
}

static bool run(fw_query_context *context, fw_error *err) {
    fw_frame_list list;
    bool ok = fw_frame_list_load(&list, context, err);
    if (ok)
        write_result(context, &list);
    ok = ok && (!list.failed || fw_fail(err, "%s", list.error.message));
    fw_frame_list_free(&list);
    return ok;
}

static const fw_query_parameter *const parameters[] = {
    &fw_from_parameter,        &fw_to_parameter,      &fw_set_parameter,
    &fw_frames_from_parameter, &fw_summary_parameter, NULL};
const fw_query fw_frames_query = {"frames", parameters, false, run};
