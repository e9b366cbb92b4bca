#include "ask/question.h"
#include "commands/commands.h"
#include "remote/listing.h"

static fw_style sdk_cell(fw_buffer *out, const fw_json_value *row, const char *key,
                         const fw_json_value *rows) {
    (void)rows;
    fw_put_text(out, fw_json_get_bool(row, key) ? "yes" : "");
    return FW_GREEN;
}

static fw_outcome run(const fw_arguments *args, fw_error *err) {
    static const fw_column columns[] = {
        {"Pid", "pid", fw_cell_text, FW_RIGHT},
        {"Process", "name", fw_cell_text},
        {"User", "user", fw_cell_text},
        {"SDK", "sdk", sdk_cell},
        {0},
    };
    static const char *const keys[] = {"pid", "name", "user", "sdk", NULL};
    fw_listing listing = {
        "agents",
        args->operand,
        "processes",
        columns,
        keys,
        "the agent sees no process: run it as root or administrator, or as the game's user"};
    return fw_run_listing(args, &listing, err);
}

const fw_command fw_ps_command = {
    .name = "ps",
    .summary = "List the processes on an agent's machine",
    .usage = "AGENT --server ADDRESS [OPTION...]",
    .description = "Lists the processes on an agent's machine, and marks those built with the SDK.",
    .examples = "devkit --server client.address",
    .operand = "AGENT",
    .add_options = fw_add_listing_options,
    .run = run,
};
