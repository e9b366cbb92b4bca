#include "ask/rows.h"
#include "commands/commands.h"

static fw_style colour_cell(fw_buffer *out, const fw_json_value *row, const char *key,
                            const fw_json_value *rows) {
    (void)rows;
    if (fw_json_get_int(row, key))
        fw_put_format(out, "#%06x", (unsigned)fw_json_get_int(row, key));
    return FW_PLAIN;
}

static bool show(fw_question *question, const fw_arguments *args, fw_error *err) {
    (void)args;
    static const fw_column columns[] = {
        {"Name", "name", fw_cell_text},
        {"Category", "category", fw_cell_text, FW_LEFT, 1},
        {"Colour", "color", colour_cell, FW_LEFT, 2},
        {"Source", "file", fw_cell_source},
        {0},
    };
    return fw_show_rows(question, columns,
                        "the board is empty: FW_ZONE and the other macros of framewake.h fill it",
                        err);
}

static fw_outcome run(const fw_arguments *args, fw_error *err) {
    return fw_run_query(args, show, err);
}

const fw_command fw_board_command = {
    .name = "board",
    .summary = "List the event descriptions, and where each is in the source",
    .usage = "CAPTURE [OPTION...]",
    .description = "Lists a capture's event descriptions. CAPTURE is a file, or a session's id.",
    .examples = "run.fwc --name physics",
    .operand = "CAPTURE",
    .add_options = fw_add_query_options,
    .run = run,
};
