#include <string.h>

#include "ask/question.h"
#include "base/text.h"
#include "base/units.h"
#include "commands/commands.h"
#include "shell/print.h"

enum { TRACK_COLUMNS = 16, MAX_INDENT = 16 };

typedef struct {
    uint64_t count;
    fw_buffer text;
} listing;

static void print_track(fw_buffer *text, const char *track) {
    text->size = 0;
    fw_put_clean(text, track, strlen(track), FW_TEXT_TERMINAL);
    if (fw_print_columns() != SIZE_MAX)
        text->size = fw_text_fit(fw_buffer_text(text), TRACK_COLUMNS);
    size_t width = FW_MIN(fw_text_width(fw_buffer_text(text)), TRACK_COLUMNS);
    fw_print("%s%*s  ", fw_buffer_text(text), (int)(TRACK_COLUMNS - width), "");
}

/* JSON has no number for NaN or infinity. */
static const char *text_of(const fw_json_value *value) {
    return fw_json_is_null(value) ? "(not finite)" : fw_json_as_text(value);
}

static void put_value(fw_buffer *text, const fw_json_value *value) {
    size_t parts = fw_json_length(value);
    fw_put_text(text, text_of(value));
    for (size_t i = 0; i < parts; i++)
        fw_put_format(text, "%s%s%s", i ? ", " : "(", text_of(fw_json_item(value, i)),
                      i + 1 == parts ? ")" : "");
}

static void print_details(fw_buffer *text, const fw_json_value *event, bool is_gap) {
    const char *value = text_of(fw_json_member(event, "value"));
    const fw_json_value *tags = fw_json_member(event, "tags");
    /* A gap of 0 is one whose count is not known. */
    if (*value && !(is_gap && strcmp(value, "0") == 0)) {
        fw_print_styled(FW_PLAIN, is_gap ? ": " : " = ");
        fw_print_styled(FW_PLAIN, value);
        fw_print_styled(FW_PLAIN, is_gap ? " lost" : "");
    }
    text->size = 0;
    for (size_t i = 0; i < fw_json_length(tags); i++) {
        const char *key = fw_json_key(tags, i);
        fw_put_format(text, "  %s=", key);
        if (fw_json_is_bool(fw_json_item(tags, i)))
            fw_put_text(text, fw_json_get_bool(tags, key) ? "true" : "false");
        else
            put_value(text, fw_json_item(tags, i));
    }
    fw_print_styled(FW_CYAN, fw_buffer_text(text));
    fw_print_styled(FW_YELLOW, fw_json_get_bool(event, "unfinished") ? "  unfinished" : "");
}

static bool print_event(void *context, const char *line, fw_error *err) {
    listing *list = context;
    fw_json_value *event = fw_json_parse(line, err);
    if (!event)
        return false;
    if (!list->count++) {
        fw_print_styled(FW_BOLD, "         Start   Duration  Kind     Track             Name");
        fw_print("\n");
    }
    const char *kind = fw_json_get_text(event, "kind");
    bool is_gap = strcmp(kind, "gap") == 0;
    bool has_duration = fw_json_member(event, "duration_ns") != NULL;
    fw_print("%12.6f s  %9s  ", fw_json_get_double(event, "start_ns") / 1e9,
             has_duration ? fw_show_time(fw_json_get_int(event, "duration_ns")).text : "");
    fw_print_styled(is_gap ? FW_RED : FW_DIM, kind);
    fw_print("%*s", (int)(9 - FW_MIN(strlen(kind), 8)), "");
    const char *track = fw_json_get_text(event, "track"), *name = fw_json_get_text(event, "name");
    print_track(&list->text, strcmp(kind, "counter") == 0 && strcmp(track, name) == 0 ? "" : track);
    fw_print("%*s", 2 * (int)FW_MIN((uint64_t)fw_json_get_int(event, "depth"), MAX_INDENT), "");
    fw_print_styled(FW_PLAIN, name);
    print_details(&list->text, event, is_gap);
    fw_print("\n");
    fw_json_release(event);
    return true;
}

static bool show(fw_question *question, const fw_arguments *args, fw_error *err) {
    (void)args;
    listing list = {0};
    bool ok = fw_ask_lines(question, print_event, &list, err);
    if (ok && !list.count)
        fw_place_hint(&question->place, "no event matches; to see what there is:", "info");
    fw_buffer_free(&list.text);
    return ok;
}

static fw_outcome run(const fw_arguments *args, fw_error *err) {
    return fw_run_query(args, show, err);
}

const fw_command fw_events_command = {
    .name = "events",
    .summary = "List single events in order of time",
    .usage = "CAPTURE [OPTION...]",
    .description = "Lists zones, messages, counter values, lock waits, allocations, context "
                   "switches and gaps, one on each "
                   "line. CAPTURE is a file, or a session's id.",
    .examples = "run.fwc --thread Main --from 2.5s --to 2.6s\nrun.fwc --kind counter --csv",
    .operand = "CAPTURE",
    .add_options = fw_add_query_options,
    .run = run,
};
