#include "ask/place.h"
#include "base/log.h"
#include "base/units.h"
#include "commands/commands.h"
#include "remote/client.h"

enum { ACCEPTED = 202 };

static fw_outcome run(const fw_arguments *args, fw_error *err) {
    fw_request request = {fw_argument_server(args, err),
                          "POST",
                          "sessions",
                          args->operand,
                          "stop",
                          .may_be_slow = true};
    if (!request.server)
        return FW_MISUSED;
    fw_status("Stopping...");
    fw_json_value *row = fw_request_json(&request, err);
    if (!row)
        return FW_FAILED;
    const char *id = fw_json_get_text(row, "id");
    if (request.status == ACCEPTED) {
        fw_log("the agent of session %s is away: it stops when the agent returns", id);
    } else if (fw_session_is_ring(row)) {
        fw_log("flight recorder %s has ended; 'framewake ls' lists its saves", id);
    } else {
        fw_log("session %s is saved: %s of %s", id,
               fw_show_time(fw_json_get_int(row, "duration_ns")).text,
               fw_json_get_text(row, "process"));
        fw_place_hint(&(fw_place){id, request.server}, "next:", "frames");
    }
    fw_json_release(row);
    return FW_DONE;
}

const fw_command fw_stop_command = {
    .name = "stop",
    .summary = "Stop a session's recording",
    .usage = "SESSION --server ADDRESS",
    .description = "Stops a recording, and returns once all of it is safe on the server's disk. "
                   "The game goes on.",
    .examples = "3f9a01c2b7de --server client.address",
    .operand = "SESSION",
    .options = (const fw_option[]){FW_SERVER_OPTION, {0}},
    .run = run,
};
