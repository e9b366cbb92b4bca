/* `framewake agent` alone, for a target machine. */
#include <string.h>

#include "commands/commands.h"
#include "shell/os.h"
#include "sources/sampling/unwinder.h"

int main(int argc, char **argv) {
    static const char title[] = "framewake-agent";
#ifndef _WIN32
    fw_become_unwinder_if_asked(argc, argv);
#endif
    fw_os_prepare();
    if (argc == 2 && (strcmp(argv[1], "--version") == 0 || strcmp(argv[1], "-V") == 0))
        return fw_finish(title, fw_show_version(title), &(fw_error){0});
    return fw_command_run(&fw_agent_command, title, argv + (argc > 0));
}
