#include "ask/place.h"

#include <string.h>

#include "base/log.h"
#include "shell/os.h"
#include "shell/print.h"
#include "wire/message.h"

fw_place fw_place_of(const fw_arguments *args) {
    fw_error ignored;
    bool is_file = fw_os_exists(args->operand) || strpbrk(args->operand, "./");
    bool is_remote = fw_argument(args, "server") || !is_file;
    return (fw_place){args->operand, is_remote ? fw_argument_server(args, &ignored) : NULL};
}

fw_capture *fw_place_open(const fw_place *place, fw_error *err) {
    if (fw_os_exists(place->capture) || !fw_recording_id_parse(place->capture))
        return fw_capture_open(place->capture, err);
    fw_error_set(err, "there is no file %s: for a session, add --server ADDRESS", place->capture);
    return NULL;
}

void fw_place_hint(const fw_place *place, const char *lead, const char *command) {
    fw_buffer words = {0};
    fw_put_shell_word(&words, place->capture);
    if (place->server && place->server != getenv("FRAMEWAKE_SERVER")) {
        fw_put_text(&words, " --server ");
        /* An address holds a token, which should not end up in a log. */
        fw_put_shell_word(&words, strstr(place->server, "://") ? "ADDRESS" : place->server);
    }
    fw_print_flush();
    fw_log("%s framewake %s %s", lead, command, fw_buffer_text(&words));
    fw_buffer_free(&words);
}
