#include "ask/rows.h"
#include "base/text.h"
#include "base/units.h"
#include "commands/commands.h"

enum { MAX_DETAILED_THREADS = 8 };

static bool is_known(const fw_json_value *row, const char *key) {
    return fw_json_is_int(fw_json_member(row, key));
}

static fw_style state_cell(fw_buffer *out, const fw_json_value *row, const char *key,
                           const fw_json_value *rows) {
    if (is_known(row, key))
        return fw_cell_time(out, row, key, rows);
    fw_put_text(out, "?");
    return FW_DIM;
}

/* Empty for zero, so that its column is left out unless a thread was in the state. */
static fw_style rare_state_cell(fw_buffer *out, const fw_json_value *row, const char *key,
                                const fw_json_value *rows) {
    return fw_json_get_int(row, key) ? fw_cell_time(out, row, key, rows) : FW_PLAIN;
}

static fw_style cause_cell(fw_buffer *out, const fw_json_value *cause, const char *key,
                           const fw_json_value *rows) {
    if (is_known(cause, "tid"))
        return fw_cell_text(out, cause, key, rows);
    bool is_interrupt = fw_starts_with(fw_json_get_text(cause, "kind"), "interrupt");
    fw_put_text(out, is_interrupt ? "(interrupt)" : "(not known)");
    return FW_DIM;
}

static fw_style main_waker_cell(fw_buffer *out, const fw_json_value *row, const char *key,
                                const fw_json_value *rows) {
    const fw_json_value *waker = fw_json_item(fw_json_member(row, key), 0);
    double count = fw_json_get_double(waker, "count");
    if (count == 0)
        return FW_PLAIN;
    fw_put_format(out, "%3.0f%% ", 100 * count / fw_json_get_double(row, "wakeups"));
    fw_style style = cause_cell(out, waker, "name", rows);
    /* A thread that nobody named has its process's name, so many share one. */
    if (is_known(waker, "tid"))
        fw_put_format(out, " (%s)", fw_json_get_text(waker, "tid"));
    return style;
}

static void print_states(const fw_json_value *rows, size_t unseen, bool has_wakeups) {
    const fw_column columns[] = {
        {"Thread", "name", fw_cell_text},
        {"Tid", "tid", fw_cell_text, FW_RIGHT, 1},
        {"Running", "running_ns", state_cell, FW_RIGHT},
        {has_wakeups ? "CPU wait" : "Preempted", has_wakeups ? "waiting_ns" : "preempted_ns",
         state_cell, FW_RIGHT},
        {"Sleeping", "sleeping_ns", state_cell, FW_RIGHT},
        {"I/O", "io_ns", state_cell, FW_RIGHT},
        {"Stopped", "stopped_ns", rare_state_cell, FW_RIGHT, 2},
        {"Not known", "unknown_ns", rare_state_cell, FW_RIGHT},
        {"Most woken by", "woken_by", main_waker_cell},
        {0},
    };
    fw_print_heading("Scheduling");
    fw_print_rows_with(columns, rows, "running_ns");
    if (unseen)
        fw_print("Not known for %s more, which did not run or were not traced.\n",
                 fw_show_count(unseen).text);
    if (!has_wakeups)
        fw_print("\nThe capture has no wake-ups. So it is not known who woke a thread, and\n"
                 "Sleeping includes the wait for a CPU that follows.\n");
}

static void print_causes(const fw_json_value *thread, const char *key, const char *verb) {
    static const fw_column columns[] = {
        {"Thread", "name", cause_cell},
        {"Tid", "tid", fw_cell_text, FW_RIGHT, 1},
        {"Process", "process", fw_cell_text, FW_LEFT, 2},
        {"Times", "count", fw_cell_count, FW_RIGHT},
        {"CPU wait", "wait_ns", fw_cell_time, FW_RIGHT},
        {0},
    };
    const fw_json_value *causes = fw_json_member(thread, key);
    if (!fw_json_length(causes))
        return;
    char *title = fw_format("%s (%s) was %s by", fw_json_get_text(thread, "name"),
                            fw_json_get_text(thread, "tid"), verb);
    fw_print_heading(title);
    fw_print_table(columns, causes);
    free(title);
}

static void print_scheduling(const fw_question *question, const fw_json_value *rows) {
    size_t count = fw_json_length(rows), unseen = 0;
    bool has_wakeups = false;
    for (size_t i = 0; i < count; i++) {
        unseen += !is_known(fw_json_item(rows, i), "running_ns");
        has_wakeups |= is_known(fw_json_item(rows, i), "wakeups");
    }
    if (unseen < count)
        print_states(rows, unseen, has_wakeups);
    else if (count)
        fw_print("\nScheduling is not known: the capture does not have these threads' switches.\n");
    for (size_t i = 0; question->options.thread && count <= MAX_DETAILED_THREADS && i < count;
         i++) {
        print_causes(fw_json_item(rows, i), "woken_by", "woken");
        print_causes(fw_json_item(rows, i), "preempted_by", "preempted");
    }
}

static bool has_cpu_time(const fw_json_value *rows) {
    for (size_t i = 0; i < fw_json_length(rows); i++) {
        const fw_json_value *row = fw_json_item(rows, i);
        if (fw_json_get_int(row, "cpu_ns") || is_known(row, "running_ns"))
            return true;
    }
    return false;
}

static bool show(fw_question *question, const fw_arguments *args, fw_error *err) {
    (void)args;
    enum { CPU_TIME_COLUMN = 5 };
    fw_column columns[] = {
        {"Thread", "name", fw_cell_text},
        {"Tid", "tid", fw_cell_text, FW_RIGHT},
        {"Process", "process", fw_cell_text, FW_LEFT, 1},
        {"Pid", "pid", fw_cell_text, FW_RIGHT, 2},
        {"Zones", "zones", fw_cell_count, FW_RIGHT},
        {"CPU time", "cpu_ns", fw_cell_time, FW_RIGHT},
        {"", "cpu_ns", fw_cell_bar, FW_LEFT, 3},
        {0},
    };
    fw_json_value *rows = fw_ask(question, err);
    if (!rows)
        return false;
    /* A trace without switches does not say that its threads never ran. */
    if (!has_cpu_time(rows))
        columns[CPU_TIME_COLUMN] = (fw_column){0};
    fw_print_rows(question, columns,
                  "no thread of the game was seen: --all adds those of other programs", rows);
    if (!question->options.summary)
        print_scheduling(question, rows);
    fw_json_release(rows);
    return true;
}

static fw_outcome run(const fw_arguments *args, fw_error *err) {
    return fw_run_query(args, show, err);
}

const fw_command fw_threads_command = {
    .name = "threads",
    .summary = "List the threads, with their CPU time and what they waited for",
    .usage = "CAPTURE [OPTION...]",
    .description = "Lists a capture's threads, and how long each ran, waited for a CPU, slept and "
                   "waited on I/O. With --thread it also lists all who woke or preempted it. "
                   "CAPTURE is a file, or a session's id.",
    .examples = "run.fwc --from 10s --to 12s\nrun.fwc --thread Render",
    .operand = "CAPTURE",
    .add_options = fw_add_query_options,
    .run = run,
};
