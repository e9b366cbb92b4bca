#include <string.h>

#include "commands/commands.h"
#include "shell/os.h"
#include "sources/sampling/unwinder.h"

int main(int argc, char **argv) {
#ifndef _WIN32
    fw_become_unwinder_if_asked(argc, argv);
#endif
    fw_os_prepare();
    fw_error err = {0};
    if (argc < 2) {
        fw_show_commands();
        return fw_finish("framewake", FW_DONE, &err);
    }
    if (strcmp(argv[1], "--version") == 0 || strcmp(argv[1], "-V") == 0)
        return fw_finish("framewake", fw_show_version("framewake"), &err);
    bool wants_help = strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0;
    const fw_command *command = fw_command_find(wants_help ? "help" : argv[1], &err);
    if (!command)
        return fw_finish("framewake", FW_MISUSED, &err);
    char *title = fw_format("framewake %s", command->name);
    int status = fw_command_run(command, title, argv + 2);
    free(title);
    return status;
}
