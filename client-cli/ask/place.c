#include "ask/place.h"

#include <errno.h>
#include <fcntl.h>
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

static int open_as_capture(const char *path, const char *scratch_directory, const fw_output *output,
                           fw_error *err) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        fw_error_set(err, "%s", strerror(errno));
    return fd < 0 ? -1 : fw_import_file(fd, scratch_directory, output, err);
}

fw_capture *fw_place_open(const fw_place *place, const char *scratch_directory,
                          const fw_output *output, fw_error *err) {
    /* A command may ask several questions, and a pipe can be read only once. */
    static char *last_path;
    static int last_fd = -1;
    if (!fw_os_exists(place->capture) && fw_recording_id_parse(place->capture)) {
        fw_error_set(err, "there is no file %s: for a session, add --server ADDRESS",
                     place->capture);
        return NULL;
    }
    if (last_fd < 0 || strcmp(place->capture, last_path) != 0) {
        fw_os_close(last_fd);
        free(last_path);
        last_path = fw_copy_text(place->capture);
        last_fd = open_as_capture(place->capture, scratch_directory, output, err);
    }
    fw_capture *capture =
        last_fd < 0 ? NULL : fw_capture_adopt(fcntl(last_fd, F_DUPFD_CLOEXEC, 0), err);
    if (!capture)
        fw_error_prefix(err, place->capture);
    return capture;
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
