#include "ask/rows.h"
#include "commands/commands.h"

static bool show(fw_question *question, const fw_arguments *args, fw_error *err) {
    (void)args;
    static const fw_column columns[] = {
        {"Thread", "name", fw_cell_text},
        {"Tid", "tid", fw_cell_text, FW_RIGHT},
        {"Process", "process", fw_cell_text, FW_LEFT, 1},
        {"Pid", "pid", fw_cell_text, FW_RIGHT, 2},
        {"Zones", "zones", fw_cell_count, FW_RIGHT},
        {"CPU time", "cpu_ns", fw_cell_time, FW_RIGHT},
        {"", "cpu_ns", fw_cell_bar, FW_LEFT, 3},
        {0},
    };
    return fw_show_rows(question, columns,
                        "no thread of the game was seen: --all adds those of other programs", err);
}

static fw_outcome run(const fw_arguments *args, fw_error *err) {
    return fw_run_query(args, show, err);
}

const fw_command fw_threads_command = {
    .name = "threads",
    .summary = "List the threads, with their zones and CPU time",
    .usage = "CAPTURE [OPTION...]",
    .description = "Lists a capture's threads. CAPTURE is a file, or a session's id.",
    .examples = "run.fwc --from 10s --to 12s",
    .operand = "CAPTURE",
    .add_options = fw_add_query_options,
    .run = run,
};
