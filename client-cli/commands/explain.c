#include "commands/explain.h"

#include <string.h>

#include "ask/question.h"
#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "commands/commands.h"
#include "shell/os.h"
#include "shell/print.h"

enum { CAUSE_INDENT = 22, GROUP_INDENT = 38, LEAST_WRAPPED = 20 };

/* Ends a line that is `indent` columns in. On a terminal it wraps between words. */
static void print_wrapped(fw_style style, const char *text, size_t indent) {
    size_t room = FW_MAX(fw_print_columns(), indent + LEAST_WRAPPED) - indent;
    fw_buffer clean = {0};
    fw_put_clean(&clean, text, strlen(text), FW_TEXT_TERMINAL);
    for (const char *rest = fw_buffer_text(&clean);; fw_print("%*s", (int)indent, "")) {
        size_t size = fw_fit_words(rest, room);
        char *line = fw_format("%.*s", (int)size, rest);
        fw_print_styled(style, line);
        fw_print("\n");
        free(line);
        rest += size + (rest[size] == ' ');
        if (!*rest)
            break;
    }
    fw_buffer_free(&clean);
}

static void print_kind(const fw_json_value *cause) {
    char *kind = fw_format("%-9s  ", fw_json_get_text(cause, "kind"));
    fw_print("%9s  ", fw_show_time(fw_json_get_int(cause, "excess_ns")).text);
    fw_print_styled(fw_starts_with(kind, "unknown") ? FW_YELLOW : FW_CYAN, kind);
    free(kind);
}

static void print_advice(const fw_json_value *answer) {
    const fw_json_value *advice = fw_json_member(answer, "advice");
    if (fw_json_length(advice))
        fw_print_heading("To learn more");
    for (size_t i = 0; i < fw_json_length(advice); i++) {
        fw_print("  ");
        print_wrapped(FW_PLAIN, fw_json_as_text(fw_json_item(advice, i)), 2);
    }
}

static void print_frame(const fw_json_value *answer) {
    const fw_json_value *causes = fw_json_member(answer, "causes"), *cause;
    print_wrapped(FW_BOLD, fw_json_get_text(answer, "text"), 0);
    if (fw_json_length(causes))
        fw_print_heading("   Excess  Kind       Cause");
    for (size_t i = 0; (cause = fw_json_item(causes, i)); i++) {
        print_kind(cause);
        print_wrapped(FW_PLAIN, fw_json_get_text(cause, "text"), CAUSE_INDENT);
    }
}

static void print_groups(const fw_json_value *answer) {
    const fw_json_value *groups = fw_json_member(answer, "groups"), *group;
    uint64_t hitches = (uint64_t)fw_json_get_int(answer, "hitches");
    fw_print("%s hitch%s\n", hitches ? fw_show_count(hitches).text : "No",
             hitches == 1 ? "" : "es");
    if (fw_json_length(groups))
        fw_print_heading("Hitches   Worst    Excess  Kind       Cause");
    for (size_t i = 0; (group = fw_json_item(groups, i)); i++) {
        fw_print("%7s %7lld ", fw_show_count((uint64_t)fw_json_get_int(group, "count")).text,
                 (long long)fw_json_get_int(group, "worst_frame"));
        print_kind(group);
        print_wrapped(FW_PLAIN, fw_json_get_text(group, "text"), GROUP_INDENT);
    }
}

static bool print_answer(const fw_question *question, fw_error *err) {
    fw_json_value *answer = fw_ask(question, err);
    if (!answer)
        return false;
    if (question->options.all)
        print_groups(answer);
    else
        print_frame(answer);
    print_advice(answer);
    fw_json_release(answer);
    return true;
}

static fw_question worst_frame_of(fw_place place) {
    fw_question question = fw_question_of(place, "explain");
    question.quiet = true;
    return question;
}

bool fw_show_worst_frame(fw_place place, fw_error *err) {
    fw_question question = worst_frame_of(place);
    return print_answer(&question, err);
}

static unsigned earlier_interrupts;

static bool is_uninterrupted(void) {
    return fw_os_interrupts() == earlier_interrupts;
}

void fw_log_worst_frame(fw_place place) {
    fw_error ignored; /* The recording is safe, and `explain` will say what is wrong. */
    fw_question question = worst_frame_of(place);
    earlier_interrupts = fw_os_interrupts();
    question.goes_on = is_uninterrupted;
    fw_json_value *answer = fw_ask(&question, &ignored);
    const fw_json_value *first = fw_json_item(fw_json_member(answer, "causes"), 0);
    if (answer)
        fw_log("the worst: %s%s%s", fw_json_get_text(answer, "text"), first ? " " : "",
               fw_json_get_text(first, "text"));
    fw_json_release(answer);
}

static bool show(fw_question *question, const fw_arguments *args, fw_error *err) {
    (void)args;
    return print_answer(question, err);
}

static fw_outcome run(const fw_arguments *args, fw_error *err) {
    return fw_run_query(args, show, err);
}

const fw_command fw_explain_command = {
    .name = "explain",
    .summary = "Say why a frame was slow, or group all hitches by cause",
    .usage = "CAPTURE [OPTION...]",
    .description = "Compares a frame, by default the worst, with the typical frames around it, and "
                   "ranks the causes of the excess. Where the capture cannot tell, it says what to "
                   "record next time. CAPTURE is a file, or a session's id.",
    .examples = "run.fwc\nrun.fwc --frame 812\nrun.fwc --all --from 10s",
    .operand = "CAPTURE",
    .options = (const fw_option[]){FW_SYMBOLS_OPTION, {0}},
    .add_options = fw_add_query_options,
    .run = run,
};
