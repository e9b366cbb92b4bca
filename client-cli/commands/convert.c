#include <ctype.h>
#include <string.h>

#include "ask/copy.h"
#include "base/text.h"
#include "base/units.h"
#include "commands/commands.h"
#include "convert/convert.h"
#include "formats/formats.h"

typedef struct {
    const fw_arguments *args;
    fw_conversion conversion;
} order;

static bool make_file(const void *context, const char *scratch_directory, const fw_output *output,
                      fw_error *err) {
    const order *given = context;
    fw_capture *captures[FW_MAX_OPERANDS] = {0};
    size_t count = 0;
    bool ok = true;
    for (fw_arguments each = *given->args; ok && count <= each.more_count; count++) {
        each.operand = count ? each.more_operands[count - 1] : each.operand;
        fw_place place = fw_place_of(&each);
        captures[count] = fw_place_open(&place, scratch_directory, output, err);
        ok = captures[count] != NULL;
    }
    fw_conversion conversion = given->conversion;
    conversion.scratch_directory = scratch_directory;
    ok = ok && fw_convert(captures, count, &conversion, output, err);
    while (count)
        fw_capture_close(captures[--count]);
    return ok;
}

/* --to is the end of the range or the format, as its value shows. */
static bool read_options(const fw_arguments *args, fw_conversion *conversion, const char **format,
                         fw_error *err) {
    for (size_t i = 0; i < args->given.count; i++) {
        const fw_given *option = &args->given.items[i];
        bool is_to = strcmp(option->name, "to") == 0;
        if (is_to && isalpha((unsigned char)*option->value)) {
            *format = option->value;
        } else if ((is_to || strcmp(option->name, "from") == 0) &&
                   !fw_parse_time(option->value, is_to ? &conversion->to_ns : &conversion->from_ns,
                                  err)) {
            fw_error_prefix(err, is_to ? "--to" : "--from");
            return false;
        }
    }
    return conversion->from_ns < conversion->to_ns ||
           fw_fail(err, "the range is empty: --from must be before --to");
}

static fw_outcome run(const fw_arguments *args, fw_error *err) {
    const char *output = fw_argument(args, "output"), *format = NULL;
    order given = {args, {NULL, INT64_MIN, INT64_MAX, fw_argument(args, "align") != NULL}};
    if (!read_options(args, &given.conversion, &format, err))
        return FW_MISUSED;
    if (output && !format) {
        const char *dot = strrchr(fw_base_name(output), '.');
        if (!dot)
            return fw_misuse(err, "which format? End FILE with .fwc, or give --to FORMAT");
        format = dot + 1;
    }
    if (format && !fw_exporter_named(format, &given.conversion.exporter, err))
        return FW_MISUSED;
    return fw_run_writing(args, (fw_file_maker){make_file, &given}, err);
}

const fw_command fw_convert_command = {
    .name = "convert",
    .summary = "Import, export, cut and merge captures",
    .usage = "CAPTURE... -o FILE [OPTION...]",
    .description = "Writes captures, merged, in the format that FILE's extension names: .fwc, "
                   ".pftrace (Perfetto), .json (Chrome), .opt (Optick) or .ltr (CodeXL). Every "
                   "command reads other tools' files directly, but imports them anew each time.",
    .examples = "trace.dat -o trace.fwc\nrun.fwc --from 4s --to 5s -o hitch.pftrace\n"
                "game.opt trace.dat -o both.fwc\nrun.fwc --symbols build/ -o named.fwc",
    .operand = "CAPTURE",
    .operand_repeats = true,
    .options =
        (const fw_option[]){
            {"output", "FILE", "The file to write; - is standard output", 'o'},
            {"from", "T", "The start of the stretch to keep"},
            {"to", "T|FORMAT", "Its end; or the format, whatever the extension"},
            {"align", NULL, "Start all inputs together, whatever their clocks say"},
            FW_SYMBOLS_OPTION,
            FW_FORCE_OPTION,
            FW_SERVER_OPTION,
            {0},
        },
    .run = run,
};
