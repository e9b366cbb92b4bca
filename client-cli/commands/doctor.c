#include "base/json.h"
#include "commands/commands.h"
#include "shell/arguments.h"
#include "shell/print.h"
#include "sources/source.h"

static void put_source(fw_json *json, const fw_source *source) {
    fw_obstacle obstacle;
    bool works = fw_source_works(source, &obstacle);
    fw_json_object(json, NULL);
    fw_json_text(json, "name", source->name);
    fw_json_text(json, "gives", source->gives);
    fw_json_bool(json, "works", works);
    if (*obstacle.cause)
        fw_json_text(json, "cause", obstacle.cause);
    if (*obstacle.cure)
        fw_json_text(json, "command", obstacle.cure);
    fw_json_end(json);
}

static void print_json(void) {
    fw_buffer text = {0};
    fw_json *json = fw_json_new(&text);
    fw_json_array(json, NULL);
    for (size_t i = 0; i < FW_SOURCES; i++)
        put_source(json, fw_sources[i]);
    fw_json_end(json);
    fw_json_free(json);
    fw_print_bytes(text.data, text.size);
    fw_buffer_free(&text);
}

static void print_detail(const char *label, fw_style style, const char *text) {
    if (!*text)
        return;
    fw_print("%-12s%-8s%s", "", "", label);
    fw_print_styled(style, text);
    fw_print("\n");
}

static void print_source(const fw_source *source) {
    fw_obstacle obstacle;
    bool works = fw_source_works(source, &obstacle);
    fw_print("%-12s", source->name);
    if (works)
        fw_print_styled(*obstacle.cause ? FW_YELLOW : FW_GREEN,
                        *obstacle.cause ? "partly  " : "yes     ");
    else
        fw_print_styled(FW_RED, "no      ");
    fw_print("%s\n", source->gives);
    print_detail("why: ", FW_PLAIN, obstacle.cause);
    print_detail("run: ", FW_CYAN, obstacle.cure);
}

static void run_self_tests(void) {
    fw_buffer report = {0};
    for (size_t i = 0; i < FW_SOURCES; i++)
        if (fw_sources[i]->self_test)
            fw_sources[i]->self_test(&report);
    fw_print("%s", report.size ? fw_buffer_text(&report) : "No source here has a self-test.\n");
    fw_buffer_free(&report);
}

static fw_outcome run(const fw_arguments *args, fw_error *err) {
    (void)err;
    if (fw_argument(args, "self-test")) {
        run_self_tests();
        return FW_DONE;
    }
    if (fw_argument(args, "json")) {
        print_json();
        return FW_DONE;
    }
    fw_print_styled(FW_BOLD, "Source      Works   Gives");
    fw_print("\n");
    for (size_t i = 0; i < FW_SOURCES; i++)
        print_source(fw_sources[i]);
    return FW_DONE;
}

const fw_command fw_doctor_command = {
    .name = "doctor",
    .summary = "List what can be recorded here, and how to enable the rest",
    .usage = "[--json | --self-test]",
    .description = "Tries each source of events as this user. For one that does not work, it gives "
                   "the cause and the command that would enable it. It changes nothing.",
    .examples = "--json",
    .options = (const fw_option[]){{"json", NULL, "Print JSON"},
                                   {"self-test", NULL,
                                    "On Windows, try ETW for a second and list what it did"},
                                   {0}},
    .run = run,
};
