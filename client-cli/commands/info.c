#include <string.h>

#include "ask/question.h"
#include "base/units.h"
#include "commands/commands.h"
#include "shell/dates.h"
#include "shell/os.h"
#include "shell/print.h"

typedef struct {
    const char *key, *one, *several;
} counted;

static void print_text(const fw_json_value *info, const char *key, const char *label) {
    if (*fw_json_get_text(info, key))
        fw_print_fact(label, FW_PLAIN, "%s", fw_json_get_text(info, key));
}

static void print_origin(const fw_json_value *info) {
    print_text(info, "process", "Process");
    print_text(info, "host", "Host");
    print_text(info, "os", "System");
    if (fw_json_get_int(info, "cpus"))
        print_text(info, "cpus", "CPUs");
    print_text(info, "agent", "Agent");
    print_text(info, "id", "Recording");
    fw_shown started = fw_local_date(fw_json_get_text(info, "started"));
    if (*started.text)
        fw_print_fact("Started", FW_PLAIN, "%s", started.text);
    fw_print_fact("Duration", FW_PLAIN, "%s",
                  fw_show_time(fw_json_get_int(info, "duration_ns")).text);
    print_text(info, "ended", "Ended");
    bool complete = fw_json_get_bool(info, "complete");
    fw_print_fact("File", complete ? FW_PLAIN : FW_YELLOW, "%s, %s format, %s",
                  fw_show_size((uint64_t)fw_json_get_int(info, "bytes")).text,
                  fw_json_get_text(info, "format"),
                  complete ? "complete" : "not complete: still recording, cut short or damaged");
}

/* Leaves out the zeros. Returns whether it printed any. */
static bool print_counts(const fw_json_value *counts, const counted *rows, fw_style style) {
    bool any = false;
    for (; rows->key; rows++) {
        uint64_t count = (uint64_t)fw_json_get_int(counts, rows->key);
        if (!count)
            continue;
        fw_print("%13s  ", fw_show_count(count).text);
        fw_print_styled(style, count == 1 ? rows->one : rows->several);
        fw_print("\n");
        any = true;
    }
    return any;
}

static void print_contents(const fw_json_value *info) {
    static const counted counts[] = {
        {"frames", "frame", "frames"},
        {"zones", "zone", "zones"},
        {"gpu_zones", "GPU zone", "GPU zones"},
        {"instants", "message", "messages"},
        {"counter_values", "counter value", "counter values"},
        {"switches", "context switch", "context switches"},
        {"wakeups", "wake-up", "wake-ups"},
        {"samples", "sample", "samples"},
        {"descriptions", "description", "descriptions"},
        {"threads", "thread", "threads"},
        {"processes", "process", "processes"},
        {0},
    };
    static const counted losses[] = {
        {"events", "event lost", "events lost"},
        {"gaps", "gap", "gaps"},
        {"damaged_messages", "damaged message", "damaged messages"},
        {"damaged_bytes", "damaged byte", "damaged bytes"},
        {"unknown_messages", "message of a later release", "messages of a later release"},
        {"unknown_events", "event of a later release", "events of a later release"},
        {0},
    };
    fw_print_heading("Contents");
    print_counts(fw_json_member(info, "counts"), counts, FW_PLAIN);
    if (!print_counts(fw_json_member(info, "lost"), losses, FW_RED))
        fw_print("%13s  events lost\n", "0");
}

/* Keys can be longer than a fact's label: pads them, so that the values still line up. */
static void print_meta(const fw_json_value *meta) {
    char padded[40];
    size_t width = 0;
    for (size_t i = 0; i < fw_json_length(meta); i++) {
        size_t length = strlen(fw_json_key(meta, i));
        if (length > width && length < sizeof padded)
            width = length;
    }
    for (size_t i = 0; i < fw_json_length(meta); i++) {
        const char *key = fw_json_key(meta, i);
        if (snprintf(padded, sizeof padded, "%-*s", (int)width, key) < (int)sizeof padded)
            key = padded;
        fw_print_fact(key, FW_PLAIN, "%s", fw_json_as_text(fw_json_item(meta, i)));
    }
}

static void print_extras(const fw_json_value *info) {
    bool is_import = strcmp(fw_json_get_text(info, "format"), "framewake") != 0;
    const fw_json_value *meta = fw_json_member(info, "meta");
    if (fw_json_length(meta))
        fw_print_heading(is_import ? "From the trace" : "From the game");
    print_meta(meta);

    const fw_json_value *attachments = fw_json_member(info, "attachments"), *item;
    if (fw_json_length(attachments))
        fw_print_heading("Attachments");
    for (size_t i = 0; (item = fw_json_item(attachments, i)); i++)
        fw_print_fact(fw_json_get_text(item, "name"), FW_PLAIN, "%s, at %s",
                      fw_show_size((uint64_t)fw_json_get_int(item, "bytes")).text,
                      fw_show_time(fw_json_get_int(item, "time_ns")).text);

    const fw_json_value *notices = fw_json_member(info, "notices");
    if (fw_json_length(notices))
        fw_print_heading(is_import ? "From the import" : "From the agent");
    for (size_t i = 0; (item = fw_json_item(notices, i)); i++) {
        fw_print_styled(fw_json_get_bool(item, "warning") ? FW_YELLOW : FW_PLAIN,
                        fw_json_get_text(item, "text"));
        fw_print("\n");
    }
}

static bool show(fw_question *question, const fw_arguments *args, fw_error *err) {
    (void)args;
    fw_json_value *info = fw_ask(question, err);
    if (!info)
        return false;
    print_origin(info);
    print_contents(info);
    print_extras(info);
    fw_json_release(info);
    return true;
}

static fw_outcome run(const fw_arguments *args, fw_error *err) {
    return fw_run_query(args, show, err);
}

const fw_command fw_info_command = {
    .name = "info",
    .summary = "Show what a capture holds, and whether anything was lost",
    .usage = "CAPTURE [OPTION...]",
    .description = "Shows where and when a capture was made, what it holds, and what was lost. "
                   "CAPTURE is a file, or a session's id.",
    .examples = "run.fwc\n3f9a01c2b7de --server client.address --json",
    .operand = "CAPTURE",
    .add_options = fw_add_query_options,
    .run = run,
};
