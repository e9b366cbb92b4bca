#include "ask/copy.h"
#include "commands/commands.h"

static fw_outcome run(const fw_arguments *args, fw_error *err) {
    int64_t last_ns = 0;
    return fw_argument_time(args, "last", &last_ns, err) ? fw_run_copy(args, last_ns, err)
                                                         : FW_MISUSED;
}

const fw_command fw_dump_command = {
    .name = "dump",
    .summary = "Save a session, or the end of a capture, to a file",
    .usage = "CAPTURE -o FILE [OPTION...]",
    .description = "Writes a capture file that stands alone. CAPTURE is a session's id, live or "
                   "finished, or a file. A live recording goes on. A flight recorder's agent saves "
                   "its ring for this.",
    .examples = "3f9a01c2b7de -o run.fwc --server client.address\nrun.fwc --last 10s -o crash.fwc",
    .operand = "CAPTURE",
    .options =
        (const fw_option[]){
            {"output", "FILE", "The file to write; - is standard output", 'o'},
            FW_FORCE_OPTION,
            {"last", "T", "Only the last stretch, such as 30s"},
            FW_SERVER_OPTION,
            {0},
        },
    .run = run,
};
