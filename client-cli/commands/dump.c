#include <string.h>

#include "ask/copy.h"
#include "commands/commands.h"
#include "shell/os.h"
#include "shell/print.h"

static fw_outcome run(const fw_arguments *args, fw_error *err) {
    const char *output = fw_argument(args, "output");
    int64_t last_ns = 0;
    if (!output)
        return fw_misuse(err, "where to? Give -o FILE, or -o - for standard output");
    if (!fw_argument_time(args, "last", &last_ns, err))
        return FW_MISUSED;
    fw_place from = fw_place_of(args);
    if (strcmp(output, "-") == 0) {
        if (fw_print_columns() != SIZE_MAX)
            return fw_misuse(err, "a capture is not text: pipe it, or give -o FILE");
        return fw_outcome_of(fw_copy_capture(&from, last_ns, NULL, err));
    }
    fw_os_catch_interrupts(NULL);
    fw_draft file;
    bool ok = fw_draft_open(&file, output, fw_argument(args, "force") != NULL, err) &&
              fw_copy_capture(&from, last_ns, &file, err);
    fw_draft_close(&file);
    return fw_outcome_of(ok);
}

const fw_command fw_dump_command = {
    .name = "dump",
    .summary = "Save a session, or the end of a capture, to a file",
    .usage = "CAPTURE -o FILE [OPTION...]",
    .description = "Writes a capture file that stands alone. CAPTURE is a session's id, live or "
                   "finished, or a file. A live recording goes on.",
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
