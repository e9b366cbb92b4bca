#include <inttypes.h>
#include <string.h>

#include "ask/rows.h"
#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "commands/commands.h"

enum { TERMINAL_ROWS = 40, MAX_INDENT = 30 };

static fw_style percent_cell(fw_buffer *out, const fw_json_value *row, const char *key,
                             const fw_json_value *rows) {
    (void)rows;
    if (fw_json_get_double(row, key) > 0)
        fw_put_format(out, "%.1f%%", fw_json_get_double(row, key));
    return FW_PLAIN;
}

static fw_style function_cell(fw_buffer *out, const fw_json_value *row, const char *key,
                              const fw_json_value *rows) {
    (void)rows;
    int64_t depth = fw_json_get_int(row, "depth");
    fw_put_format(out, "%*s", (int)FW_MIN(depth, MAX_INDENT), "");
    if (depth > MAX_INDENT)
        fw_put_format(out, "%" PRId64 " ", depth);
    fw_put_text(out, fw_json_get_text(row, key));
    return FW_PLAIN;
}

static void print_table(const fw_query_options *options, const fw_json_value *rows) {
    bool is_tree = options->top_down || options->bottom_up;
    const fw_column self = {"Self", "self_percent", percent_cell, FW_RIGHT, is_tree ? 1 : 0};
    const fw_column total = {"Total", "total_percent", percent_cell, FW_RIGHT, is_tree ? 0 : 1};
    const fw_column columns[] = {
        is_tree ? total : self,
        is_tree ? self : total,
        {"Time", is_tree ? "total_ns" : "self_ns", fw_cell_time, FW_RIGHT, 3},
        {options->blocked ? "Waits" : "Samples", is_tree ? "total" : "self", fw_cell_count,
         FW_RIGHT, 4},
        {"Function", "function", function_cell},
        {"Module", "module", fw_cell_text, FW_LEFT, 2},
        {0},
    };
    fw_print_table(columns, rows);
}

static void print_folded(const fw_query_options *options, const fw_json_value *rows) {
    for (size_t i = 0; i < fw_json_length(rows); i++) {
        const fw_json_value *row = fw_json_item(rows, i);
        fw_print_styled(FW_PLAIN, fw_json_get_text(row, "stack"));
        fw_print(" %" PRId64 "\n", options->blocked ? fw_json_get_int(row, "self_ns") / FW_US
                                                    : fw_json_get_int(row, "self"));
    }
}

/* Whether a wider question could find any. */
static bool has_any(const fw_question *question) {
    fw_question wide = fw_question_of(question->place, "samples");
    wide.quiet = true;
    fw_error unused;
    bool ok = fw_question_set(&wide, "limit", "1", &unused) &&
              (!question->options.blocked || fw_question_set(&wide, "blocked", "", &unused));
    fw_json_value *rows = ok ? fw_ask(&wide, &unused) : NULL;
    bool found = !rows || fw_json_length(rows);
    fw_json_release(rows);
    return found;
}

static const char *why_empty(const fw_question *question) {
    const fw_query_options *options = &question->options;
    bool is_narrowed = options->name || options->thread || options->has_from || options->has_to ||
                       options->has_frame;
    if (is_narrowed && has_any(question))
        return "no sample matches: widen or drop --name, --thread, --frame, --from and --to";
    return options->blocked
               ? "there are no stacks of waits: record on Linux as root, with --sample 1000"
               : "there are no samples: record with --sample 1000";
}

static bool has_no_name(const fw_json_value *row) {
    const char *function = fw_json_get_text(row, "function");
    const char *module = fw_json_get_text(row, "module");
    return *fw_json_get_text(row, "build_id") && fw_starts_with(function, module) &&
           fw_starts_with(function + strlen(module), "+0x");
}

static bool show(fw_question *question, const fw_arguments *args, fw_error *err) {
    (void)args;
    const fw_query_options *options = &question->options;
    fw_shown most = fw_show_count(TERMINAL_ROWS);
    bool is_shortened = !options->limit && !options->folded && fw_print_columns() != SIZE_MAX &&
                        fw_question_set(question, "limit", most.text, err);
    fw_json_value *rows = fw_ask(question, err);
    if (!rows)
        return false;
    if (!fw_json_length(rows))
        fw_log("%s", why_empty(question));
    else
        (options->folded ? print_folded : print_table)(options, rows);
    fw_print_flush();
    if (is_shortened && fw_json_length(rows) == TERMINAL_ROWS)
        fw_log("these are the heaviest %s rows: --limit N shows more", most.text);
    if (!question->place.symbols && has_no_name(fw_json_item(rows, 0)))
        fw_log("--symbols DIR names a stripped file's functions");
    fw_json_release(rows);
    return true;
}

static fw_outcome run(const fw_arguments *args, fw_error *err) {
    return fw_run_query(args, show, err);
}

const fw_command fw_samples_command = {
    .name = "samples",
    .summary = "Show where the time went, by sampled call stacks",
    .usage = "CAPTURE [OPTION...]",
    .description = "Sums up the stacks of `record --sample HZ`, the function with the most self "
                   "time first. Total time includes what a function calls. CAPTURE is a file, or "
                   "a session's id.",
    .examples = "run.fwc --symbols build/\nrun.fwc --top-down --frame 412 --thread Render\n"
                "run.fwc --bottom-up --blocked\nrun.fwc --folded > run.folded",
    .operand = "CAPTURE",
    .options = (const fw_option[]){FW_SYMBOLS_OPTION, {0}},
    .add_options = fw_add_query_options,
    .run = run,
};
