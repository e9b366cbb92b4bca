#include "query/gpu_passes.h"

#include <string.h>

typedef struct {
    const fw_description_row *description;
    fw_zone_stats run;
} pass;

void fw_gpu_passes_free(fw_gpu_passes *passes) {
    FW_MAP_EACH(slot, &passes->by_description) {
        fw_histogram_free(&((pass *)slot->pointer)->run.histogram);
    }
    fw_map_free_all(&passes->by_description);
}

/* The kernel names a job after its queue. */
bool fw_is_gpu_pass(const fw_description_row *description, const fw_track_row *queue) {
    static const char *const others[] = {"submit", "command buffer", "draw"};
    for (size_t i = 0; i < FW_COUNT(others); i++)
        if (strcmp(description->category, others[i]) == 0)
            return false;
    return queue->process || strcmp(description->category, "GPU") != 0;
}

void fw_gpu_passes_add(fw_gpu_passes *passes, const fw_query_context *context,
                       const fw_item *span) {
    const fw_tables *tables = &context->capture->tables;
    const fw_id_table *ids = &span->stream->ids;
    const fw_description_row *description = fw_description_of(tables, ids, span->description);
    int64_t end_ns = fw_time_add(span->start_ns, span->duration_ns);
    if (span->unfinished || end_ns < context->from_ns || end_ns >= context->to_ns ||
        !fw_is_gpu_pass(description, fw_track_of(ids, span->track)) ||
        !fw_query_keeps_thread(context, fw_thread_of(tables, ids, span->thread)))
        return;
    pass *found = fw_map_pointer(&passes->by_description, description->number);
    if (!found) {
        found = fw_alloc(sizeof *found);
        *found = (pass){description, {.min_ns = UINT64_MAX}};
        fw_map_set_pointer(&passes->by_description, description->number, found);
    }
    fw_zone_stats_add(&found->run, (uint64_t)span->duration_ns, 0);
}

static int longest_first(const void *first, const void *second) {
    const pass *a = *(const pass *const *)first, *b = *(const pass *const *)second;
    return a->run.total_ns != b->run.total_ns
               ? FW_ORDER(b->run.total_ns, a->run.total_ns)
               : FW_ORDER(a->description->number, b->description->number);
}

static void write_pass(const pass *one, const char *queue_name, int64_t window_ns, fw_rows *rows) {
    fw_row_begin(rows);
    if (!rows->json)
        fw_row_text(rows, "kind", "pass");
    fw_row_text(rows, "name", rows->json ? one->description->name : queue_name);
    fw_row_count(rows, rows->json ? "count" : "jobs", one->run.count);
    fw_row_count(rows, "busy_ns", one->run.total_ns);
    if (window_ns > 0)
        fw_row_double(rows, "load", (double)one->run.total_ns / (double)window_ns);
    else
        fw_row_null(rows, "load");
    fw_row_count(rows, "run_p50_ns", fw_zone_percentile(&one->run, 50));
    fw_row_count(rows, "run_p99_ns", fw_zone_percentile(&one->run, 99));
    fw_row_count(rows, "run_max_ns", one->run.max_ns);
    if (!rows->json)
        fw_row_text(rows, "pass", one->description->name);
    fw_row_text(rows, "category", one->description->category);
    fw_row_end(rows);
}

void fw_gpu_passes_write(const fw_gpu_passes *passes, const char *queue_name, int64_t window_ns,
                         fw_rows *rows) {
    FW_ARRAY(const pass *) sorted = {0};
    FW_MAP_EACH(slot, &passes->by_description) {
        FW_PUSH(sorted, slot->pointer);
    }
    FW_SORT(sorted, longest_first);
    fw_rows_list(rows, "passes");
    for (size_t i = 0; i < sorted.count; i++)
        write_pass(sorted.items[i], queue_name, window_ns, rows);
    fw_rows_end(rows);
    free(sorted.items);
}
