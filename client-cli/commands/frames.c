#include "commands/frames.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/log.h"
#include "base/units.h"
#include "ci/budget.h"
#include "commands/commands.h"
#include "shell/os.h"
#include "shell/table.h"

#ifdef _WIN32
#define UNMODIFIED_GAME "a Direct3D game from an elevated prompt"
#else
#define UNMODIFIED_GAME "an SDL or OpenGL game with sudo"
#endif

enum { BAR_COLUMNS = 48, LABEL_COLUMNS = 34 };

static fw_shown time_of(const fw_json_value *object, const char *key) {
    return fw_show_time(fw_json_get_int(object, key));
}

static fw_shown count_of(const fw_json_value *object, const char *key) {
    return fw_show_count((uint64_t)fw_json_get_int(object, key));
}

static void print_other_sets(const fw_json_value *frames) {
    const fw_json_value *sets = fw_json_member(frames, "sets");
    fw_buffer names = {0};
    for (size_t i = 0; i < fw_json_length(sets); i++) {
        const char *name = fw_json_as_text(fw_json_item(sets, i));
        if (strcmp(name, fw_json_get_text(frames, "set")) != 0)
            fw_put_format(&names, "%s%s", names.size ? ", " : "", name);
    }
    if (names.size)
        fw_print_fact("Other sets", FW_PLAIN, "%s (choose with --set)", fw_buffer_text(&names));
    fw_buffer_free(&names);
}

static bool knows(const fw_json_value *object, const char *key) {
    return fw_json_is_int(fw_json_member(object, key));
}

static bool has_gpu(const fw_json_value *frames) {
    return knows(frames, "gpu_mean_ns") || knows(frames, "gpu_bound");
}

static void print_bounds(const fw_json_value *frames) {
    static const char *const kinds[][2] = {
        {"cpu_bound", "CPU"}, {"gpu_bound", "GPU"}, {"wait_bound", "wait (vsync, sleep or I/O)"}};
    uint64_t rest = (uint64_t)fw_json_get_int(frames, "count");
    fw_buffer text = {0};
    for (size_t i = 0; i < FW_COUNT(kinds); i++) {
        uint64_t count = (uint64_t)fw_json_get_int(frames, kinds[i][0]);
        if (count)
            fw_put_format(&text, "%s%s %s", text.size ? ", " : "", fw_show_count(count).text,
                          kinds[i][1]);
        rest -= count;
    }
    if (rest)
        fw_put_format(&text, ", %s not known", fw_show_count(rest).text);
    fw_print_fact("Bound", FW_PLAIN, "%s", fw_buffer_text(&text));
    fw_buffer_free(&text);
}

static void print_gpu(const fw_json_value *frames) {
    const char *process = fw_json_get_text(frames, "gpu_process");
    if (knows(frames, "gpu_mean_ns"))
        fw_print_fact("GPU time", FW_PLAIN, "median %s, p99 %s, worst %s (%s, in %s frames)",
                      time_of(frames, "gpu_p50_ns").text, time_of(frames, "gpu_p99_ns").text,
                      time_of(frames, "gpu_max_ns").text, *process ? process : "all processes",
                      count_of(frames, "gpu_frames").text);
    if (knows(frames, "gpu_bound"))
        print_bounds(frames);
    else if (*process)
        fw_print_fact("Bound", FW_DIM,
                      "not known: the GPU had time to spare, and the CPU was not seen");
}

static void print_allocations(const fw_json_value *frames) {
    if (!fw_json_get_int(frames, "allocations"))
        return;
    double count = fw_json_get_double(frames, "count");
    fw_print_fact(
        "Allocated", FW_PLAIN, "%s in %.1f calls a frame; at most %s, in frame %" PRId64,
        fw_show_size((uint64_t)(fw_json_get_double(frames, "allocated_bytes") / count)).text,
        fw_json_get_double(frames, "allocations") / count,
        fw_show_size((uint64_t)fw_json_get_int(frames, "max_allocated_bytes")).text,
        fw_json_get_int(frames, "max_allocated_frame"));
}

static void print_figures(const fw_json_value *frames) {
    fw_print_fact("Frames", FW_BOLD, "%s in %s, %.1f a second", count_of(frames, "count").text,
                  fw_json_get_text(frames, "set"), fw_json_get_double(frames, "fps"));
    fw_print_fact("Typical", FW_PLAIN, "median %s, mean %s, best %s",
                  time_of(frames, "p50_ns").text, time_of(frames, "mean_ns").text,
                  time_of(frames, "min_ns").text);
    fw_print_fact("Slow", FW_PLAIN, "p90 %s, p99 %s, slowest 1%% %s, worst %s",
                  time_of(frames, "p90_ns").text, time_of(frames, "p99_ns").text,
                  time_of(frames, "slowest_1pct_ns").text, time_of(frames, "max_ns").text);
    fw_print_fact("Hitches", fw_json_get_int(frames, "hitches") ? FW_RED : FW_GREEN, "%s",
                  count_of(frames, "hitches").text);
    if (fw_json_get_int(frames, "incomplete"))
        fw_print_fact("Incomplete", FW_YELLOW, "%s, not seen whole and left out of the figures",
                      count_of(frames, "incomplete").text);
    print_gpu(frames);
    print_allocations(frames);
    print_other_sets(frames);
}

static void print_histogram(const fw_json_value *frames) {
    const fw_json_value *bars = fw_json_member(frames, "histogram"), *bar;
    double most = 1, median_ns = fw_json_get_double(frames, "p50_ns");
    for (size_t i = 0; (bar = fw_json_item(bars, i)); i++)
        most = fmax(most, fw_json_get_double(bar, "count"));
    size_t room = FW_MAX(fw_print_columns(), LABEL_COLUMNS + 8) - LABEL_COLUMNS;
    fw_print_heading("Frame times");
    fw_buffer text = {0};
    for (size_t i = 0; (bar = fw_json_item(bars, i)); i++) {
        double from_ns = fw_json_get_double(bar, "from_ns");
        text.size = 0;
        fw_put_bar(&text, fw_json_get_double(bar, "count") / most, FW_MIN(room, BAR_COLUMNS));
        fw_print("%9s - %-8s %10s  ", time_of(bar, "from_ns").text, time_of(bar, "to_ns").text,
                 count_of(bar, "count").text);
        fw_print_styled(from_ns >= 2 * median_ns      ? FW_RED
                        : from_ns >= 1.25 * median_ns ? FW_YELLOW
                                                      : FW_GREEN,
                        fw_buffer_text(&text));
        fw_print("\n");
    }
    fw_buffer_free(&text);
}

typedef struct {
    int64_t index, start_ns, duration_ns;
    bool hitch, incomplete;
    int64_t gpu_ns;    /* Negative if it is not known. */
    const char *bound; /* Ends at a comma, if it has one. */
    int64_t allocations, allocated_bytes;
} frame_row;

typedef struct {
    bool gpu, allocations;
} frame_columns;

static frame_columns columns_of(const fw_json_value *frames) {
    return (frame_columns){has_gpu(frames), knows(frames, "allocations")};
}

static void print_frame_titles(frame_columns with) {
    fw_print_styled(FW_BOLD, "    Frame           Start   Duration");
    fw_print_styled(FW_BOLD, with.gpu ? "   GPU time  Bound" : "");
    fw_print_styled(FW_BOLD, with.allocations ? "     Allocs   Allocated" : "");
    fw_print("\n");
}

static void print_frame(const frame_row *frame, frame_columns with) {
    fw_print("%9" PRId64 "  %12.6f s  %9s", frame->index, (double)frame->start_ns / 1e9,
             fw_show_time(frame->duration_ns).text);
    int bound_size = (int)strcspn(frame->bound, ",");
    if (with.gpu)
        fw_print("  %9s  %5.*s", frame->gpu_ns < 0 ? "-" : fw_show_time(frame->gpu_ns).text,
                 FW_MAX(bound_size, 1), bound_size ? frame->bound : "-");
    if (with.allocations)
        fw_print("  %9s  %10s", fw_show_count((uint64_t)frame->allocations).text,
                 fw_show_size((uint64_t)frame->allocated_bytes).text);
    fw_print_styled(FW_RED, frame->hitch ? "  hitch" : "");
    fw_print_styled(FW_YELLOW, frame->incomplete ? "  incomplete" : "");
    fw_print("\n");
}

static void print_worst(const fw_json_value *worst, frame_columns with) {
    fw_print_heading("Worst frames");
    print_frame_titles(with);
    const fw_json_value *frame;
    for (size_t i = 0; (frame = fw_json_item(worst, i)); i++)
        print_frame(
            &(frame_row){fw_json_get_int(frame, "index"), fw_json_get_int(frame, "start_ns"),
                         fw_json_get_int(frame, "duration_ns"), fw_json_get_bool(frame, "hitch"),
                         fw_json_get_bool(frame, "incomplete"),
                         knows(frame, "gpu_ns") ? fw_json_get_int(frame, "gpu_ns") : -1,
                         fw_json_get_text(frame, "bound"), fw_json_get_int(frame, "allocations"),
                         fw_json_get_int(frame, "allocated_bytes")},
            with);
}

static void explain_none(const fw_question *question) {
    if (question->options.has_from || question->options.has_to)
        fw_log("no frame starts in that range: widen --from and --to");
    else
        fw_log("there are no frames: mark them with FW_FRAME(), name a repeating zone with "
               "--frames-from ZONE, or record " UNMODIFIED_GAME);
}

static fw_json_value *ask_summary(const fw_question *question, fw_error *err) {
    fw_question summary = *question;
    return fw_question_set(&summary, "summary", "", err) ? fw_ask(&summary, err) : NULL;
}

bool fw_show_frames(const fw_question *question, bool *has_frames, fw_error *err) {
    fw_json_value *frames = ask_summary(question, err);
    if (!frames)
        return false;
    const fw_json_value *worst = fw_json_member(frames, "worst");
    if (fw_json_get_int(frames, "count"))
        print_figures(frames);
    else
        explain_none(question);
    if (fw_json_length(worst)) {
        print_histogram(frames);
        print_worst(worst, columns_of(frames));
    }
    *has_frames = fw_json_length(worst) != 0;
    fw_json_release(frames);
    return true;
}

typedef struct {
    uint64_t lines;
    frame_columns with;
} listing;

/* A line of the CSV: index,start_ns,duration_ns,hitch,incomplete,gpu_ns,bound, and perhaps
 * allocations,allocated_bytes and more. */
static bool list_frame(void *context, const char *line, fw_error *err) {
    (void)err;
    listing *list = context;
    if (++list->lines == 1)
        return true;
    if (list->lines == 2)
        print_frame_titles(list->with);
    int64_t fields[9];
    const char *bound = "";
    for (size_t i = 0; i < FW_COUNT(fields); i++) {
        bound = i == 6 ? line : bound;
        fields[i] = *line == 't' ? 1 : *line == ',' ? -1 : strtoll(line, NULL, 10);
        line += strcspn(line, ",");
        line += *line == ',';
    }
    print_frame(&(frame_row){fields[0], fields[1], fields[2], fields[3], fields[4], fields[5],
                             bound, fields[7], fields[8]},
                list->with);
    return true;
}

/* CSV comes a frame to a line, so the list takes no memory however long it is. */
static bool list_frames(fw_question *question, fw_error *err) {
    fw_json_value *summary = ask_summary(question, err);
    if (!summary)
        return false;
    listing list = {.with = columns_of(summary)};
    fw_json_release(summary);
    question->options.form = FW_AS_CSV;
    if (!fw_ask_lines(question, list_frame, &list, err))
        return false;
    if (list.lines < 2)
        explain_none(question);
    return true;
}

static void suggest_explain(const fw_question *question, const fw_arguments *args) {
    static const char *const shared[] = {"set", "frames-from", "from", "to"};
    fw_buffer command = {0};
    fw_put_text(&command, "explain");
    for (size_t i = 0; i < FW_COUNT(shared); i++) {
        if (!fw_argument(args, shared[i]))
            continue;
        fw_put_format(&command, " --%s ", shared[i]);
        fw_put_shell_word(&command, fw_argument(args, shared[i]));
    }
    fw_print("\n");
    fw_place_hint(&question->place, "for why the worst frame was slow:", fw_buffer_text(&command));
    fw_buffer_free(&command);
}

static bool show(fw_question *question, const fw_arguments *args, fw_error *err) {
    if (fw_argument(args, "list"))
        return list_frames(question, err);
    bool has_frames = false, ok = fw_show_frames(question, &has_frames, err);
    if (has_frames && fw_print_columns() != SIZE_MAX)
        suggest_explain(question, args);
    return ok;
}

static fw_outcome check_budgets(const fw_budgets *budgets, const fw_arguments *args,
                                fw_error *err) {
    fw_question question;
    if (!fw_question_read(&question, args, err))
        return FW_MISUSED;
    question.quiet = true;
    fw_json_value *frames = ask_summary(&question, err);
    bool for_script = fw_argument(args, "json") || fw_argument(args, "csv");
    fw_outcome outcome = frames ? fw_budgets_check(budgets, frames, !for_script, err) : FW_FAILED;
    fw_json_release(frames);
    return outcome;
}

static fw_outcome run(const fw_arguments *args, fw_error *err) {
    fw_budgets budgets = {0};
    if (!fw_arguments_apart(args, "list", "summary", err) || !fw_budgets_read(&budgets, args, err))
        return FW_MISUSED;
    fw_outcome outcome = fw_run_query(args, show, err);
    /* The budget still decides the status if the reader has left, as `head` does. */
    bool is_answered = outcome == FW_DONE || !fw_print_flush();
    return budgets.any && is_answered ? check_budgets(&budgets, args, err) : outcome;
}

const fw_command fw_frames_command = {
    .name = "frames",
    .summary = "Show frame times, their histogram and the worst frames",
    .usage = "CAPTURE [OPTION...]",
    .description =
        "Shows how long the frames took. A hitch took at least twice as long as the "
        "frames around it, and 4 ms more. With GPU work, it shows each frame's GPU time and "
        "whether the CPU, the GPU or a wait limited it. CAPTURE is a file, or a session's id.",
    .examples = "run.fwc\nrun.fwc --set Render --from 10s --list\n"
                "run.fwc --budget p99=16.7ms,hitches=0",
    .operand = "CAPTURE",
    .options =
        (const fw_option[]){
            {"list", NULL, "List every frame"},
            {"budget", "NAME=LIMIT",
             "Exit with 3 if over: mean, p50, p90, p99, max, hitches; or under: fps"},
            {0}},
    .add_options = fw_add_query_options,
    .run = run,
};
