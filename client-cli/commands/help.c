#include "commands/commands.h"

static fw_outcome run(const fw_arguments *args, fw_error *err) {
    if (!args->operand) {
        fw_show_commands();
        return FW_DONE;
    }
    const fw_command *command = fw_command_find(args->operand, err);
    if (!command)
        return FW_MISUSED;
    char *title = fw_format("framewake %s", command->name);
    fw_show_help(command, title);
    free(title);
    return FW_DONE;
}

const fw_command fw_help_command = {
    .name = "help",
    .summary = "Show a command's options and examples",
    .usage = "[COMMAND]",
    .description = "Lists the commands, or explains one.",
    .examples = "record",
    .operand = "COMMAND",
    .operand_is_optional = true,
    .run = run,
};
