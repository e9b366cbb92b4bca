#include <string.h>

#include "query/totals.h"

typedef struct {
    const fw_description_row *description;
    const fw_zone_stats *stats;
    bool on_gpu;
} stats_row;

static int largest_first(const void *first, const void *second) {
    const stats_row *a = first, *b = second;
    if (a->stats->total_ns != b->stats->total_ns)
        return FW_ORDER(b->stats->total_ns, a->stats->total_ns);
    return FW_ORDER(a->description->number * 2 + a->on_gpu, b->description->number * 2 + b->on_gpu);
}

static void write_row(fw_rows *rows, const stats_row *row) {
    const fw_zone_stats *stats = row->stats;
    fw_row_begin(rows);
    fw_row_text(rows, "name", row->description->name);
    fw_row_text(rows, "file", row->description->file);
    fw_row_count(rows, "line", row->description->line);
    fw_row_text(rows, "category", row->description->category);
    fw_row_bool(rows, "gpu", row->on_gpu);
    fw_row_count(rows, "count", stats->count);
    fw_row_count(rows, "total_ns", stats->total_ns);
    fw_row_count(rows, "self_ns", stats->self_ns);
    fw_row_count(rows, "mean_ns", stats->total_ns / stats->count);
    fw_row_count(rows, "min_ns", stats->min_ns);
    fw_row_count(rows, "p50_ns", fw_zone_percentile(stats, 50));
    fw_row_count(rows, "p99_ns", fw_zone_percentile(stats, 99));
    fw_row_count(rows, "max_ns", stats->max_ns);
    fw_row_end(rows);
}

static bool run(fw_query_context *context, fw_error *err) {
    static const char *const columns[] = {"name",   "file",     "line",    "category", "gpu",
                                          "count",  "total_ns", "self_ns", "mean_ns",  "min_ns",
                                          "p50_ns", "p99_ns",   "max_ns",  NULL};
    (void)err;
    fw_summary totals = {0};
    fw_query_totals(context, &totals);
    FW_ARRAY(stats_row) found = {0};
    for (size_t key = 0; key < totals.zones.count; key++) {
        stats_row row = {context->capture->tables.descriptions.items[key / 2],
                         totals.zones.items[key], key % 2};
        if (row.stats && row.stats->count &&
            fw_query_keeps_name(context, row.description->name, strlen(row.description->name)))
            FW_PUSH(found, row);
    }
    FW_SORT(found, largest_first);
    uint64_t limit = context->options->limit ? context->options->limit : UINT64_MAX;
    fw_rows *rows = fw_query_begin(context, columns);
    fw_rows_list(rows, NULL);
    for (size_t i = 0; i < found.count && i < limit && fw_query_flush(context); i++)
        write_row(rows, &found.items[i]);
    fw_rows_end(rows);
    free(found.items);
    fw_summary_free(&totals);
    return true;
}

static const fw_query_parameter *const parameters[] = {&fw_from_parameter,   &fw_to_parameter,
                                                       &fw_thread_parameter, &fw_name_parameter,
                                                       &fw_limit_parameter,  NULL};
const fw_query fw_stats_query = {"stats", parameters, false, run};
