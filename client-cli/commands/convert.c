#include <string.h>
#include <strings.h>

#include "ask/copy.h"
#include "base/text.h"
#include "commands/commands.h"

static fw_outcome run(const fw_arguments *args, fw_error *err) {
    const char *output = fw_argument(args, "output"), *format = fw_argument(args, "to");
    if (output && !format) {
        const char *dot = strrchr(fw_base_name(output), '.');
        if (!dot)
            return fw_misuse(err, "which format? End FILE with .fwc, or give --to FORMAT");
        format = dot + 1;
    }
    if (format && strcasecmp(format, "fwc") != 0 && strcasecmp(format, "framewake") != 0)
        return fw_misuse(err, "cannot write the format '%.40s': there is fwc", format);
    return fw_run_copy(args, 0, err);
}

const fw_command fw_convert_command = {
    .name = "convert",
    .summary = "Turn another tool's trace into a capture",
    .usage = "CAPTURE -o FILE [OPTION...]",
    .description = "Writes CAPTURE in the format that FILE's extension names. Every command reads "
                   "other tools' files directly, but imports them anew each time.",
    .examples = "trace.dat -o trace.fwc\nrun.fwc --symbols build/ -o named.fwc",
    .operand = "CAPTURE",
    .options =
        (const fw_option[]){
            {"output", "FILE", "The file to write; - is standard output", 'o'},
            {"to", "FORMAT", "The format, whatever the extension: fwc"},
            FW_SYMBOLS_OPTION,
            FW_FORCE_OPTION,
            FW_SERVER_OPTION,
            {0},
        },
    .run = run,
};
