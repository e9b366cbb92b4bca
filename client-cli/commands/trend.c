#include "base/log.h"
#include "base/units.h"
#include "commands/commands.h"
#include "remote/client.h"
#include "remote/response.h"
#include "shell/arguments.h"
#include "shell/table.h"
#include "trend/report.h"

static fw_style value_cell(fw_buffer *out, const fw_json_value *row, const char *key,
                           const fw_json_value *rows) {
    if (*fw_json_get_text(row, key))
        return fw_cell_text(out, row, key, rows);
    fw_put_text(out, "(none)");
    return FW_DIM;
}

static fw_style rate_cell(fw_buffer *out, const fw_json_value *row, const char *key,
                          const fw_json_value *rows) {
    (void)rows;
    double rate = fw_json_get_double(row, key);
    /* A hitch in some hours of play must not read as none. */
    int decimals = rate > 0 ? (rate < 100) + (rate < 10) + (rate < 0.1) + (rate < 0.01) : 0;
    if (!fw_json_is_null(fw_json_member(row, key)))
        fw_put_format(out, "%.*f", decimals, rate);
    return FW_PLAIN;
}

static fw_style worst_cell(fw_buffer *out, const fw_json_value *row, const char *key,
                           const fw_json_value *rows) {
    return fw_cell_text(out, fw_json_member(row, "worst"), key, rows);
}

static fw_style zone_cell(fw_buffer *out, const fw_json_value *row, const char *key,
                          const fw_json_value *rows) {
    fw_cell_writer *write = strstr(key, "_ns") ? fw_cell_time : fw_cell_count;
    return write(out, fw_json_member(row, "zone"), key, rows);
}

static fw_style top_cause_cell(fw_buffer *out, const fw_json_value *row, const char *key,
                               const fw_json_value *rows) {
    return fw_cell_text(out, fw_json_item(fw_json_member(row, "causes"), 0), key, rows);
}

static void print_groups(const fw_json_value *answer) {
    const fw_column columns[] = {
        {fw_json_get_text(answer, "by"), "value", value_cell},
        {"Recordings", "recordings", fw_cell_count, FW_RIGHT},
        {"Frames", "frames", fw_cell_count, FW_RIGHT, 4},
        {"Median", "p50_ns", fw_cell_time, FW_RIGHT},
        {"p90", "p90_ns", fw_cell_time, FW_RIGHT, 3},
        {"p99", "p99_ns", fw_cell_time, FW_RIGHT},
        {"Hitches/min", "hitches_per_minute", rate_cell, FW_RIGHT},
        {"Worst", "max_ns", fw_cell_time, FW_RIGHT, 1},
        {"Session", "session", worst_cell, FW_RIGHT},
        {"Frame", "frame", worst_cell, FW_RIGHT, 2},
        {0},
    };
    fw_print_table(columns, fw_json_member(answer, "groups"));
}

static void print_zone(const fw_json_value *answer) {
    const fw_column columns[] = {
        {fw_json_get_text(answer, "by"), "value", value_cell},
        {"Recordings", "recordings", zone_cell, FW_RIGHT},
        {"Count", "count", zone_cell, FW_RIGHT, 1},
        {"Per frame", "per_frame_ns", zone_cell, FW_RIGHT},
        {"Mean", "mean_ns", zone_cell, FW_RIGHT},
        {"Usual p50", "median_p50_ns", zone_cell, FW_RIGHT, 2},
        {"Usual p99", "median_p99_ns", zone_cell, FW_RIGHT},
        {"Max", "max_ns", zone_cell, FW_RIGHT},
        {0},
    };
    fw_print("\nThe zone ");
    fw_print_styled(FW_BOLD, fw_json_get_text(answer, "zone"));
    fw_print("; \"usual\" is the median of the recordings' own figures\n");
    fw_print_rows_with(columns, fw_json_member(answer, "groups"), "zone");
}

static void print_causes(const fw_json_value *answer) {
    const fw_column of_groups[] = {
        {fw_json_get_text(answer, "by"), "value", value_cell},
        {"Hitches", "hitches", fw_cell_count, FW_RIGHT},
        {"Top cause", "text", top_cause_cell},
        {0},
    };
    static const fw_column overall[] = {
        {"Hitches", "count", fw_cell_count, FW_RIGHT},
        {"Excess", "excess_ns", fw_cell_time, FW_RIGHT},
        {"Kind", "kind", fw_cell_text, FW_LEFT, 1},
        {"Cause, in all groups", "text", fw_cell_text},
        {0},
    };
    if (fw_json_length(fw_json_member(answer, "groups")) > 1) {
        fw_print("\n");
        fw_print_table(of_groups, fw_json_member(answer, "groups"));
    }
    fw_print("\n");
    fw_print_table(overall, fw_json_member(answer, "causes"));
    if (fw_json_get_bool(answer, "causes_estimated"))
        fw_print("These are estimates: where hitches are many, only a sample is explained.\n");
}

static void show(const fw_json_value *answer) {
    uint64_t pending = (uint64_t)fw_json_get_int(answer, "pending");
    if (fw_json_length(fw_json_member(answer, "groups"))) {
        print_groups(answer);
        if (*fw_json_get_text(answer, "zone"))
            print_zone(answer);
        if (fw_json_length(fw_json_member(answer, "causes")))
            print_causes(answer);
        fw_print_flush();
    } else if (fw_json_get_int(answer, "summaries")) {
        fw_log("no recording meets every --where");
    } else if (!pending) {
        fw_log("there are no finished recordings yet: make one with 'framewake record --server'");
    }
    if (pending)
        fw_log("%s recording%s still being summarised, and left out: ask again soon",
               fw_show_count(pending).text, pending == 1 ? " is" : "s are");
}

static bool pass_on(void *context, const void *bytes, size_t size) {
    (void)context;
    return fw_print_bytes(bytes, size);
}

static bool ask(fw_request *request, bool as_json, fw_error *err) {
    if (as_json)
        return fw_request_send(request, &(fw_output){pass_on}, err);
    fw_json_value *answer = fw_request_json(request, err);
    if (!answer)
        return false;
    show(answer);
    fw_json_release(answer);
    return true;
}

/* Checks each as the server will, so that a bad one is wrong usage. */
static bool put_options(fw_buffer *query, const fw_arguments *args, fw_error *err) {
    fw_trend_question question = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < args->given.count; i++) {
        const fw_given *given = &args->given.items[i];
        if (strcmp(given->name, "json") == 0 || strcmp(given->name, "server") == 0)
            continue;
        ok = fw_trend_set(&question, given->name, given->value, err);
        fw_put_format(query, "%s%s=", query->size ? "&" : "", given->name);
        fw_put_url_part(query, given->value);
    }
    fw_trend_question_free(&question);
    return ok;
}

static fw_outcome run(const fw_arguments *args, fw_error *err) {
    fw_buffer query = {0};
    fw_request request = {fw_argument_server(args, err), NULL, "trend", .may_be_slow = true};
    fw_outcome outcome = FW_MISUSED;
    if (request.server && put_options(&query, args, err)) {
        request.query = query.size ? fw_buffer_text(&query) : NULL;
        outcome = fw_outcome_of(ask(&request, fw_argument(args, "json") != NULL, err));
    }
    fw_buffer_free(&query);
    return outcome;
}

const fw_command fw_trend_command = {
    .name = "trend",
    .summary = "Show frame times and hitches across builds",
    .usage = "--server ADDRESS [OPTION...]",
    .description =
        "Groups a server's finished recordings, and shows each group's frame times, hitch rate, "
        "top cause and worst frame. Percentiles are those of all the group's frames together. A "
        "KEY is one of FW_META, or day, agent, process, origin, host, os, cpu, cpus, memory or "
        "gpu.",
    .examples = "--server client.address\n--by build --where map=harbour --zone Physics\n"
                "--by gpu --where build=1.4.2 --json",
    .options = (const fw_option[]){{"by", "KEY", "Group by this (default: build)"},
                                   {"where", "KEY=VALUE",
                                    "Only such recordings; repeat it for more keys or values"},
                                   {"zone", "NAME", "Also show this zone's times"},
                                   {"last", "N", "Only the last N groups"},
                                   {"json", NULL, "Print JSON, for scripts"},
                                   FW_SERVER_OPTION,
                                   {0}},
    .run = run,
};
