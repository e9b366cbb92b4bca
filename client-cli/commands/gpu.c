#include "ask/rows.h"
#include "base/log.h"
#include "base/units.h"
#include "commands/commands.h"

static fw_style process_cell(fw_buffer *out, const fw_json_value *row, const char *key,
                             const fw_json_value *rows) {
    if (fw_json_is_int(fw_json_member(row, "pid")))
        return fw_cell_text(out, row, key, rows);
    fw_put_text(out, "(not known)");
    return FW_DIM;
}

static fw_style load_cell(fw_buffer *out, const fw_json_value *row, const char *key,
                          const fw_json_value *rows) {
    (void)rows;
    if (!fw_json_is_null(fw_json_member(row, key)))
        fw_put_format(out, "%.1f%%", 100 * fw_json_get_double(row, key));
    return FW_PLAIN;
}

static void print_times(const fw_json_value *queue, const char *label, const char *name,
                        const char *meaning) {
    static const char *const figures[] = {"p50", "p99", "max"};
    fw_shown shown[FW_COUNT(figures)];
    bool is_known = true;
    for (size_t i = 0; i < FW_COUNT(figures); i++) {
        char *key = fw_format("%s_%s_ns", name, figures[i]);
        is_known &= fw_json_is_int(fw_json_member(queue, key));
        shown[i] = fw_show_time(fw_json_get_int(queue, key));
        free(key);
    }
    if (is_known)
        fw_print_fact(label, FW_PLAIN, "median %s, p99 %s, worst %s (%s)", shown[0].text,
                      shown[1].text, shown[2].text, meaning);
    else
        fw_print_fact(label, FW_DIM, "not known");
}

static void print_passes(const fw_json_value *passes) {
    static const fw_column columns[] = {
        {"Pass", "name", fw_cell_text},
        {"Count", "count", fw_cell_count, FW_RIGHT},
        {"Total", "busy_ns", fw_cell_time, FW_RIGHT},
        {"Load", "load", load_cell, FW_RIGHT, 1},
        {"", "busy_ns", fw_cell_bar, FW_LEFT, 4},
        {"Median", "run_p50_ns", fw_cell_time, FW_RIGHT},
        {"p99", "run_p99_ns", fw_cell_time, FW_RIGHT, 2},
        {"Max", "run_max_ns", fw_cell_time, FW_RIGHT, 3},
        {0},
    };
    if (!fw_json_length(passes))
        return;
    fw_print("\n");
    fw_print_table(columns, passes);
}

static void print_queue(const fw_json_value *queue, int64_t window_ns) {
    static const fw_column columns[] = {
        {"Process", "process", process_cell},
        {"Pid", "pid", fw_cell_text, FW_RIGHT, 2},
        {"Jobs", "jobs", fw_cell_count, FW_RIGHT},
        {"Load", "load", load_cell, FW_RIGHT},
        {"", "busy_ns", fw_cell_bar, FW_LEFT, 4},
        {"Run", "run_p50_ns", fw_cell_time, FW_RIGHT},
        {"Wait", "wait_p50_ns", fw_cell_time, FW_RIGHT, 1},
        {"Latency", "latency_p50_ns", fw_cell_time, FW_RIGHT},
        {"Latency p99", "latency_p99_ns", fw_cell_time, FW_RIGHT, 3},
        {0},
    };
    uint64_t jobs = (uint64_t)fw_json_get_int(queue, "jobs");
    uint64_t unfinished = (uint64_t)fw_json_get_int(queue, "unfinished");
    fw_print_fact("Queue", FW_BOLD, "%s", fw_json_get_text(queue, "name"));
    if (window_ns)
        fw_print_fact(
            "Load", FW_BOLD, "%.1f%%: busy for %s of %s", 100 * fw_json_get_double(queue, "load"),
            fw_show_time(fw_json_get_int(queue, "busy_ns")).text, fw_show_time(window_ns).text);
    fw_print_fact("Jobs", FW_PLAIN, "%s", fw_show_count(jobs).text);
    if (unfinished)
        fw_print_fact("Unfinished", FW_YELLOW, "%s more, whose end was not seen",
                      fw_show_count(unfinished).text);
    if (!jobs)
        return;
    print_times(queue, "Run", "run", "start to done");
    print_times(queue, "Wait", "wait", "submit to start");
    print_times(queue, "In driver", "driver_wait", "submit to ring");
    print_times(queue, "In ring", "ring_wait", "ring to start");
    print_times(queue, "Latency", "latency", "submit to done");
    fw_print("\n");
    fw_print_table(columns, fw_json_member(queue, "processes"));
}

static void print_display(const fw_json_value *display) {
    fw_print_fact("Display", FW_BOLD, "%s", fw_json_get_text(display, "name"));
    uint64_t missed = (uint64_t)fw_json_get_int(display, "missed");
    uint64_t pauses = (uint64_t)fw_json_get_int(display, "pauses");
    fw_shown seen = fw_show_count((uint64_t)fw_json_get_int(display, "vblanks"));
    if (fw_json_is_int(fw_json_member(display, "period_ns"))) {
        fw_print_fact("Refresh", FW_BOLD, "%.2f Hz, every %s",
                      fw_json_get_double(display, "refresh_hz"),
                      fw_show_time(fw_json_get_int(display, "period_ns")).text);
        fw_print_fact("Vblanks", missed ? FW_RED : FW_GREEN, "%s seen, %s missed", seen.text,
                      fw_show_count(missed).text);
    } else {
        fw_print_fact("Refresh", FW_DIM, "not known");
        fw_print_fact("Vblanks", FW_PLAIN, "%s seen", seen.text);
    }
    if (pauses)
        fw_print_fact("Pauses", FW_PLAIN, "%s, %s in all, when nobody may have waited for a vblank",
                      fw_show_count(pauses).text,
                      fw_show_time(fw_json_get_int(display, "paused_ns")).text);
}

static bool show(fw_question *question, const fw_arguments *args, fw_error *err) {
    (void)args;
    fw_json_value *gpu = fw_ask(question, err);
    if (!gpu)
        return false;
    int64_t window_ns = fw_json_get_int(gpu, "to_ns") - fw_json_get_int(gpu, "from_ns");
    const fw_json_value *item;
    size_t shown = 0;
    for (size_t i = 0; (item = fw_json_item(fw_json_member(gpu, "queues"), i)); i++) {
        fw_print("%s", shown++ ? "\n" : "");
        print_queue(item, window_ns);
        print_passes(fw_json_member(item, "passes"));
    }
    for (size_t i = 0; (item = fw_json_item(fw_json_member(gpu, "displays"), i)); i++) {
        fw_print("%s", shown++ ? "\n" : "");
        print_display(item);
    }
    if (!shown && question->options.name)
        fw_log("no queue or display matches: drop --name");
    else if (!shown)
        fw_log("there are no GPU jobs or vblanks: record a Vulkan game with 'record --gpu'. A "
               "kernel trace has them only if the GPU driver's events were on, and 'framewake "
               "doctor' says whether a machine has those");
    else if (fw_json_get_bool(gpu, "incomplete"))
        fw_log("warning: jobs may be among the lost events, so loads may be higher than shown");
    fw_json_release(gpu);
    return true;
}

static fw_outcome run(const fw_arguments *args, fw_error *err) {
    return fw_run_query(args, show, err);
}

const fw_command fw_gpu_command = {
    .name = "gpu",
    .summary = "Show each GPU queue's load and each display's refresh",
    .usage = "CAPTURE [OPTION...]",
    .description = "Shows each GPU queue's load and latencies, in all and by process, its time by "
                   "pass, and each "
                   "display's refresh rate and missed vblanks. The times of a process are medians. "
                   "CAPTURE is a file, or a session's id.",
    .examples = "run.fwc\ntrace.dat --name gfx --from 2s --to 3s",
    .operand = "CAPTURE",
    .add_options = fw_add_query_options,
    .run = run,
};
