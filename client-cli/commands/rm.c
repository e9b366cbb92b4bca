#include "base/log.h"
#include "base/units.h"
#include "commands/commands.h"
#include "remote/client.h"
#include "shell/arguments.h"

static fw_outcome run(const fw_arguments *args, fw_error *err) {
    fw_request request = {fw_argument_server(args, err), "DELETE", "sessions", args->operand};
    if (!request.server)
        return FW_MISUSED;
    fw_json_value *row = fw_request_json(&request, err);
    if (!row)
        return FW_FAILED;
    fw_log("removed session %s (%s, %s)", fw_json_get_text(row, "id"),
           fw_json_get_text(row, "process"),
           fw_show_size((uint64_t)fw_json_get_int(row, "bytes")).text);
    fw_json_release(row);
    return FW_DONE;
}

const fw_command fw_rm_command = {
    .name = "rm",
    .summary = "Remove a session from a server",
    .usage = "SESSION --server ADDRESS",
    .description = "Removes a session and its capture for good. Stop a recording first.",
    .examples = "3f9a01c2b7de --server client.address",
    .operand = "SESSION",
    .options = (const fw_option[]){FW_SERVER_OPTION, {0}},
    .run = run,
};
