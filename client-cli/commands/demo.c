#include "base/file.h"
#include "commands/commands.h"
#include "commands/explain.h"
#include "commands/frames.h"
#include "commands/stats.h"
#include "record/record.h"
#include "shell/os.h"
#include "shell/print.h"

/* The caller frees the result. */
static char *path_of_game(void) {
    char self[4096] = "";
    uv_exepath(self, &(size_t){sizeof self});
    return fw_format("%.*sframewake-demo", (int)(fw_file_name(self) - self), self);
}

static void suggest(const char *why, const char *command, const char *path) {
    fw_buffer line = {0};
    fw_put_format(&line, "framewake %s ", command);
    fw_put_shell_word(&line, path);
    fw_print("  %s\n    ", why);
    fw_print_styled(FW_CYAN, fw_buffer_text(&line));
    fw_print("\n");
    fw_buffer_free(&line);
}

static bool show_results(const char *path, fw_error *err) {
    fw_question frames = fw_question_of((fw_place){path}, "frames");
    fw_question stats = fw_question_of((fw_place){path}, "stats");
    bool has_frames = false;
    stats.quiet = true;
    fw_print("\n");
    bool ok =
        fw_show_frames(&frames, &has_frames, err) && fw_question_set(&stats, "limit", "10", err);
    if (ok) {
        fw_print_heading("Top zones");
        ok = fw_show_stats(&stats, err);
    }
    if (ok) {
        fw_print_heading("Try next");
        suggest("All hitches, by cause:", "explain --all", path);
        suggest("What each thread did:", "threads", path);
        suggest("Your own game:", "record --", "./game");
    }
    if (ok && has_frames) {
        fw_print("\n");
        ok = fw_show_worst_frame((fw_place){path}, err);
    }
    return ok;
}

static fw_outcome run(const fw_arguments *args, fw_error *err) {
    uint64_t count;
    if (!fw_argument_count(args, "frames", UINT32_MAX, &count, err))
        return FW_MISUSED;
    char *frames = (char *)fw_argument(args, "frames");
    char *command[] = {path_of_game(), frames ? "--frames" : NULL, frames, NULL};
    fw_record_plan plan = {.options = {.command = command, .kill = true},
                           .game_is_silent = true,
                           .shows_results = true};
    fw_os_catch_interrupts(NULL);
    fw_draft file;
    bool ok = fw_draft_open(&file, fw_argument(args, "output"), fw_argument(args, "force") != NULL,
                            err) &&
              fw_record_to_file(&plan, &file, err) && show_results(file.path, err);
    fw_draft_close(&file);
    free(command[0]);
    return fw_outcome_of(ok);
}

const fw_command fw_demo_command = {
    .name = "demo",
    .summary = "Record the demo game and show what was found",
    .usage = "[OPTION...]",
    .description = "Records five seconds of framewake-demo, a small game with a few real hitches, "
                   "and prints its frames, its top zones and why the worst frame was slow.",
    .examples = "\n--frames 600 -o demo.fwc",
    .options =
        (const fw_option[]){
            {"output", "FILE", "The capture file (default: framewake-demo-DATE-TIME.fwc)", 'o'},
            FW_FORCE_OPTION,
            {"frames", "N", "How long the game runs, at 60 frames a second (default: 300)"},
            {0},
        },
    .run = run,
};
