#include "ask/question.h"
#include "commands/commands.h"
#include "remote/listing.h"

static fw_outcome run(const fw_arguments *args, fw_error *err) {
    static const fw_column columns[] = {
        {"Agent", "name", fw_cell_text},
        {"Host", "host", fw_cell_text},
        {"System", "os", fw_cell_text, FW_LEFT, 1},
        {"Sources", "sources", fw_cell_words},
        {0},
    };
    static const char *const keys[] = {"name", "host", "os", "sources", NULL};
    fw_listing listing = {"agents", .columns = columns, .csv_keys = keys,
                          .if_empty = "no agent is connected: on the game's machine, run "
                                      "'framewake agent --server agent.address'"};
    return fw_run_listing(args, &listing, err);
}

const fw_command fw_agents_command = {
    .name = "agents",
    .summary = "List the agents that are connected to a server",
    .usage = "--server ADDRESS [OPTION...]",
    .description = "Lists the agents that are connected now, and what each can record.",
    .examples = "--server client.address",
    .add_options = fw_add_listing_options,
    .run = run,
};
