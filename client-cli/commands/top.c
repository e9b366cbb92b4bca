#include "base/log.h"
#include "base/system.h"
#include "commands/commands.h"
#include "model/limits.h"
#include "recorder/recorder.h"
#include "shell/os.h"
#include "shell/print.h"
#include "top/screen.h"
#include "top/tail.h"
#include "top/view.h"

#define TICK_NS (50 * FW_MS)
#define PATIENCE_NS (30 * FW_SECOND)
#define MIN_WINDOW_NS FW_SECOND
#define MAX_WINDOW_NS (60 * FW_SECOND)
enum { PLAIN_COLUMNS = 80 };

typedef struct {
    fw_record_options game;
    int64_t every_ns;
    uint64_t count; /* 0 for no limit. */
    fw_question source;
    fw_tail *tail; /* NULL unless we record. */
    fw_recorder *recorder;
    fw_view view;
    bool has_screen;
    fw_terminal drawn;
    fw_error trouble; /* Of the last refresh. */
} top;

static bool goes_on(void) {
    return !fw_os_interrupts() && !fw_screen_was_quit();
}

static bool refresh(top *self) {
    self->trouble = (fw_error){0};
    if (self->tail)
        self->source.capture = fw_tail_open(self->tail, &self->trouble);
    bool ok = (!self->tail || self->source.capture) &&
              fw_view_refresh(&self->view, &self->source, &self->trouble);
    fw_capture_close(self->source.capture);
    return ok;
}

static void print_snapshot(const top *self) {
    size_t columns = fw_os_terminal(1).columns;
    fw_view_draw(&self->view, columns ? columns : PLAIN_COLUMNS, 0, "");
}

static void draw_screen(top *self) {
    fw_buffer footer = {0};
    fw_put_format(&footer, "q quits  %s", self->trouble.message);
    if (!*self->trouble.message)
        fw_screen_put_last_message(&footer);
    self->drawn = fw_os_terminal(1);
    fw_view_draw(&self->view, self->drawn.columns, FW_MAX(self->drawn.rows, 1),
                 fw_buffer_text(&footer));
    fw_print_flush();
    fw_buffer_free(&footer);
}

static void wait_for_next(top *self) {
    for (int64_t start_ns = fw_host_ns(); goes_on() && fw_host_ns() - start_ns < self->every_ns;) {
        if (self->recorder && fw_recorder_get_status(self->recorder).done)
            return;
        fw_terminal now = fw_os_terminal(1);
        if (self->has_screen &&
            (now.columns != self->drawn.columns || now.rows != self->drawn.rows))
            draw_screen(self);
        fw_sleep_ns(TICK_NS);
    }
}

/* A server that has answered once may be away for a while, and a game's frames may come late. */
static bool may_mend(const top *self) {
    if (!self->recorder)
        return self->view.info != NULL;
    return (self->view.set || self->view.frames_from) &&
           !fw_recorder_get_status(self->recorder).done;
}

static bool follow(top *self, fw_error *err) {
    int64_t good_ns = fw_host_ns();
    if (self->recorder)
        wait_for_next(self);
    for (uint64_t shown = 0; goes_on(); wait_for_next(self)) {
        bool ok = refresh(self);
        if (!goes_on())
            break;
        if (!ok && (!may_mend(self) || fw_host_ns() - good_ns > PATIENCE_NS))
            return fw_fail(err, "%s", self->trouble.message);
        if (self->has_screen)
            draw_screen(self);
        else if (ok)
            print_snapshot(self);
        else
            fw_log("%s; trying again", self->trouble.message);
        if (ok)
            good_ns = fw_host_ns();
        if (!fw_print_flush() || (ok && (++shown == self->count || self->view.has_ended)))
            break;
    }
    return true;
}

static bool start_recording(top *self, fw_error *err) {
    /* A hitch at the window's start is judged by the frames before it. */
    self->tail = fw_tail_new(2 * self->view.window_ns, err);
    if (!self->tail)
        return false;
    fw_recorder_output output = {fw_random_id(), fw_tail_output(self->tail)};
    fw_screen_hide_from_children();
    self->recorder = fw_recorder_start(&self->game, &output, err);
    fw_screen_show_to_children();
    return self->recorder != NULL;
}

static bool read_options(const fw_arguments *args, top *self, fw_error *err) {
    uint64_t pid = 0, sample_hz = 0;
    if (!fw_argument_count(args, "pid", INT32_MAX, &pid, err) ||
        !fw_argument_count(args, "sample", FW_MAX_SAMPLE_HZ, &sample_hz, err) ||
        !fw_argument_count(args, "count", UINT32_MAX, &self->count, err) ||
        !fw_argument_time(args, "every", &self->every_ns, err) ||
        !fw_argument_time(args, "window", &self->view.window_ns, err) ||
        !fw_arguments_apart(args, "set", "frames-from", err))
        return false;
    self->game = (fw_record_options){(uint32_t)pid, fw_argument(args, "name"), args->rest,
                                     .sample_hz = (uint32_t)sample_hz, .kill = args->rest != NULL};
    self->view.set = fw_argument(args, "set");
    self->view.frames_from = fw_argument(args, "frames-from");
    if (self->view.window_ns < MIN_WINDOW_NS || self->view.window_ns > MAX_WINDOW_NS)
        return fw_fail(err, "--window is from 1s to 60s");
    if ((pid != 0) + !!self->game.process_name + !!args->rest + !!args->operand != 1)
        return fw_fail(err, "give one of -- COMMAND, --pid PID, --name PROCESS and CAPTURE");
    if (!args->operand)
        return !fw_argument(args, "server") ||
               fw_fail(err, "--server shows a session: start one with 'framewake record --detach', "
                            "and give its id");
    self->source.place = fw_place_of(args);
    return !sample_hz || fw_fail(err, "--sample is for a game on this machine");
}

static fw_outcome run(const fw_arguments *args, fw_error *err) {
    top self = {.every_ns = FW_SECOND,
                .source = {.quiet = true, .goes_on = goes_on},
                .view = {5 * FW_SECOND}};
    if (!read_options(args, &self, err))
        return FW_MISUSED;
    fw_os_catch_interrupts(NULL);
    self.has_screen = fw_screen_open();
    bool ok = (args->operand || start_recording(&self, err)) && follow(&self, err);
    fw_recorder_status status = {0};
    if (self.recorder) {
        status = fw_recorder_get_status(self.recorder);
        fw_recorder_free(self.recorder);
    }
    fw_screen_close();
    if (self.has_screen && self.view.info)
        print_snapshot(&self);
    fw_print_flush();
    if (ok && status.was_cut_short)
        ok = fw_fail(err, "%s", status.reason.message);
    else if (*fw_json_get_text(self.view.info, "ended"))
        fw_log("%s", fw_json_get_text(self.view.info, "ended"));
    fw_view_free(&self.view);
    fw_tail_free(self.tail);
    return fw_outcome_of(ok);
}

const fw_command fw_top_command = {
    .name = "top",
    .summary = "Watch a game live: frame times, zones, threads and hitches",
    .usage = "[OPTION...] (-- COMMAND... | --pid PID | --name PROCESS | CAPTURE)",
    .description = "Shows the last few seconds of a game on this machine, or of a recording: a "
                   "session's id, or a file. It saves nothing. q quits, and ends a game that it "
                   "launched. Without a terminal it prints one snapshot after another.",
    .examples = "--name game\n-- ./game --level 3\n3f9a01c2b7de --server client.address",
    .operand = "CAPTURE",
    .operand_is_optional = true,
    .takes_command = true,
    .options =
        (const fw_option[]){
            {"pid", "PID", "Attach to this process, and to those that it starts", 'p'},
            {"name", "PROCESS", "Attach to the process of this name"},
            {"sample", "HZ", "Take call stacks, so that causes name functions"},
            {"window", "T", "How far back it looks, from 1s to 60s (default: 5s)"},
            {"every", "T", "The time between updates (default: 1s)"},
            {"count", "N", "Stop after this many updates", 'n'},
            {"set", "NAME", "A frame set other than the default"},
            {"frames-from", "ZONE", "Take frames from this repeating zone"},
            FW_SERVER_OPTION,
            {0},
        },
    .run = run,
};
