#include "commands/commands.h"

#include <string.h>

#include "shell/print.h"
#include "shell/suggest.h"

#define AS_ROW(group, name) {group, &fw_##name##_command},

static const struct {
    const char *group;
    const fw_command *command;
} rows[] = {FW_COMMANDS(AS_ROW)};

const fw_command *fw_command_find(const char *name, fw_error *err) {
    fw_suggestion nearest = {.typed = name};
    for (size_t i = 0; i < FW_COUNT(rows); i++) {
        if (strcmp(rows[i].command->name, name) == 0)
            return rows[i].command;
        fw_suggest(&nearest, rows[i].command->name);
    }
    fw_suggest(&nearest, "--version");
    if (nearest.best)
        fw_error_set(err, "there is no command '%s': did you mean '%s'?", name, nearest.best);
    else if (name[0] == '-')
        fw_error_set(err, "the command comes first, and its options after it");
    else
        fw_error_set(err, "there is no command '%s'", name);
    return NULL;
}

void fw_show_commands(void) {
    fw_print("framewake is a live remote-capture profiler for games.\n\n");
    fw_print_styled(FW_BOLD, "Usage:");
    fw_print(" framewake COMMAND [OPTION...]\n       framewake --version\n");
    for (size_t i = 0; i < FW_COUNT(rows); i++) {
        if (!i || strcmp(rows[i].group, rows[i - 1].group) != 0)
            fw_print_heading(rows[i].group);
        fw_print("  %-9s %s\n", rows[i].command->name, rows[i].command->summary);
    }
    fw_print_heading("Example:");
    fw_print("  framewake record -o run.fwc -- ./game\n  framewake frames run.fwc\n");
}
