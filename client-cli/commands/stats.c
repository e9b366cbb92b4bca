#include "commands/stats.h"

#include <string.h>

#include "ask/rows.h"
#include "commands/commands.h"

static fw_style zone_cell(fw_buffer *out, const fw_json_value *row, const char *key,
                          const fw_json_value *rows) {
    (void)rows;
    fw_put_text(out, fw_json_get_text(row, key));
    if (fw_json_get_bool(row, "gpu"))
        fw_put_text(out, " (GPU)");
    return FW_PLAIN;
}

/* Empty for 0, so that the few zones which allocate or wait stand out. */
static fw_style nonzero_cell(fw_buffer *out, const fw_json_value *row, const char *key,
                             const fw_json_value *rows) {
    fw_cell_writer *write = strstr(key, "_ns")      ? fw_cell_time
                            : strstr(key, "_bytes") ? fw_cell_size
                                                    : fw_cell_count;
    return fw_json_get_int(row, key) ? write(out, row, key, rows) : FW_PLAIN;
}

static const fw_column lock_columns[] = {
    {"Lock", "name", fw_cell_text},
    {"Waits", "waits", fw_cell_count, FW_RIGHT},
    {"Total", "total_ns", fw_cell_time, FW_RIGHT},
    {"Mean", "mean_ns", fw_cell_time, FW_RIGHT, 3},
    {"Max", "max_ns", fw_cell_time, FW_RIGHT},
    {"Most by", "waiter", fw_cell_text, FW_LEFT, 1},
    {"Most in", "zone", fw_cell_text, FW_LEFT, 2},
    {"Held by", "holder", fw_cell_text},
    {0},
};

static const fw_column pool_columns[] = {
    {"Pool", "name", fw_cell_text},
    {"Allocs", "allocations", fw_cell_count, FW_RIGHT},
    {"Allocated", "allocated_bytes", fw_cell_size, FW_RIGHT},
    {"Frees", "frees", fw_cell_count, FW_RIGHT},
    {"Freed", "freed_bytes", nonzero_cell, FW_RIGHT},
    {"Most in", "zone", fw_cell_text, FW_LEFT, 1},
    {0},
};

bool fw_show_stats(const fw_question *question, fw_error *err) {
    static const fw_column columns[] = {
        {"Zone", "name", zone_cell},
        {"Count", "count", fw_cell_count, FW_RIGHT},
        {"Total", "total_ns", fw_cell_time, FW_RIGHT},
        {"Self", "self_ns", fw_cell_time, FW_RIGHT},
        {"", "self_ns", fw_cell_bar, FW_LEFT, 3},
        {"Median", "p50_ns", fw_cell_time, FW_RIGHT, 1},
        {"p99", "p99_ns", fw_cell_time, FW_RIGHT, 2},
        {"Max", "max_ns", fw_cell_time, FW_RIGHT},
        {"Allocs", "allocations", nonzero_cell, FW_RIGHT, 3},
        {"Allocated", "allocated_bytes", nonzero_cell, FW_RIGHT},
        {"Lock wait", "lock_wait_ns", nonzero_cell, FW_RIGHT, 3},
        {"Source", "file", fw_cell_source, FW_LEFT, 4},
        {0},
    };
    return fw_show_rows(
        question, columns,
        "there are no zones: mark the game's work with FW_ZONE from framewake.h, or record a "
        "Vulkan game with 'record --gpu'. An imported trace has only the zones or markers that its "
        "tool saved. 'frames' and 'threads' need none",
        err);
}

/* Prints nothing if there are no rows. */
static bool add_table(fw_question question, const char *option, const fw_column *columns,
                      fw_error *err) {
    question.quiet = true;
    fw_json_value *rows =
        fw_question_set(&question, option, "", err) ? fw_ask(&question, err) : NULL;
    if (!rows)
        return false;
    if (fw_json_length(rows)) {
        fw_print("\n");
        fw_print_table(columns, rows);
    }
    fw_json_release(rows);
    return true;
}

static bool show(fw_question *question, const fw_arguments *args, fw_error *err) {
    (void)args;
    if (question->options.locks)
        return fw_show_rows(question, lock_columns,
                            "no thread waited for a lock that has FW_LOCK_WAIT from framewake.h",
                            err);
    if (question->options.pools)
        return fw_show_rows(question, pool_columns,
                            "there are no allocations: mark them with FW_ALLOC from framewake.h",
                            err);
    return fw_show_stats(question, err) && add_table(*question, "locks", lock_columns, err) &&
           add_table(*question, "pools", pool_columns, err);
}

static fw_outcome run(const fw_arguments *args, fw_error *err) {
    return fw_run_query(args, show, err);
}

const fw_command fw_stats_command = {
    .name = "stats",
    .summary = "Show where the time went, zone by zone",
    .usage = "CAPTURE [OPTION...]",
    .description = "Sums up each zone, the largest total first. Self time leaves out the zones "
                   "inside, as allocations and lock waits do. Contended locks and memory pools "
                   "follow. CAPTURE is a file, or a session's id.",
    .examples =
        "run.fwc --limit 10\nrun.fwc --thread Render --from 2.5s --to 2.6s\nrun.fwc --locks --json",
    .operand = "CAPTURE",
    .add_options = fw_add_query_options,
    .run = run,
};
