#include "commands/stats.h"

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

static bool show(fw_question *question, const fw_arguments *args, fw_error *err) {
    (void)args;
    return fw_show_stats(question, err);
}

static fw_outcome run(const fw_arguments *args, fw_error *err) {
    return fw_run_query(args, show, err);
}

const fw_command fw_stats_command = {
    .name = "stats",
    .summary = "Show where the time went, zone by zone",
    .usage = "CAPTURE [OPTION...]",
    .description = "Sums up each zone, the largest total first. Self time leaves out the zones "
                   "inside. CAPTURE is a file, or a session's id.",
    .examples = "run.fwc --limit 10\nrun.fwc --thread Render --from 2.5s --to 2.6s",
    .operand = "CAPTURE",
    .add_options = fw_add_query_options,
    .run = run,
};
