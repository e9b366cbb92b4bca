/* Windows has no fork, so the command runs again, without a console. The foreground passes on what
 * it prints until it is released. */
#include "shell/os.h"

#include <io.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/log.h"

static const char mark[] = "FRAMEWAKE_IN_BACKGROUND";

enum { RELEASE_FD = 3, STREAMS };

typedef struct {
    uv_process_t process;
    uv_pipe_t pipes[STREAMS]; /* By descriptor. The first is not used. */
    int status;
    char bytes[4096];
} background;

static void stop_watching(background *self, int status) {
    if (uv_is_closing((uv_handle_t *)&self->process))
        return;
    self->status = status;
    uv_close((uv_handle_t *)&self->process, NULL);
}

static void on_ended(uv_process_t *process, int64_t status, int signal) {
    (void)signal;
    stop_watching(process->loop->data, (int)status);
}

static void on_allocate(uv_handle_t *pipe, size_t suggested, uv_buf_t *buffer) {
    (void)suggested;
    background *self = pipe->loop->data;
    *buffer = uv_buf_init(self->bytes, sizeof self->bytes);
}

static void on_read(uv_stream_t *pipe, ssize_t count, const uv_buf_t *buffer) {
    background *self = pipe->loop->data;
    int fd = (int)((uv_pipe_t *)pipe - self->pipes);
    if (count < 0)
        uv_close((uv_handle_t *)pipe, NULL);
    else if (fd != RELEASE_FD)
        fw_write_all(fd, buffer->base, (size_t)count);
    else if (count)
        stop_watching(self, 0);
}

static int run_again(void) {
    background self = {0};
    uv_loop_t loop;
    uv_loop_init(&loop);
    loop.data = &self;
    uv_stdio_container_t streams[STREAMS] = {{UV_IGNORE}};
    for (int fd = 1; fd < STREAMS; fd++) {
        uv_pipe_init(&loop, &self.pipes[fd], 0);
        streams[fd] = (uv_stdio_container_t){UV_CREATE_PIPE | UV_WRITABLE_PIPE,
                                             {(uv_stream_t *)&self.pipes[fd]}};
    }
    char program[4096] = "";
    uv_exepath(program, &(size_t){sizeof program});
    uv_os_setenv(mark, "1");
    int started =
        uv_spawn(&loop, &self.process,
                 &(uv_process_options_t){on_ended, program, __argv, .flags = UV_PROCESS_DETACHED,
                                         .stdio_count = STREAMS, .stdio = streams});
    if (started < 0) {
        fw_log("cannot go to the background: %s", uv_strerror(started));
        return 1;
    }
    for (int fd = 1; fd < STREAMS; fd++)
        uv_read_start((uv_stream_t *)&self.pipes[fd], on_allocate, on_read);
    uv_run(&loop, UV_RUN_DEFAULT);
    uv_loop_close(&loop);
    return self.status;
}

bool fw_os_go_to_background(int *status) {
    /* A child that kept our output open would keep its reader waiting. */
    uv_disable_stdio_inheritance();
    if (!getenv(mark)) {
        *status = run_again();
        return false;
    }
    uv_os_unsetenv(mark);
    HANDLE nothing = uv_get_osfhandle(fw_open_file("NUL", O_RDWR));
    SetHandleInformation(nothing, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
    SetStdHandle(STD_INPUT_HANDLE, nothing);
    SetStdHandle(STD_OUTPUT_HANDLE, nothing);
    SetStdHandle(STD_ERROR_HANDLE, nothing);
    return true;
}

void fw_os_release_foreground(void) {
    int nothing = fw_open_file("NUL", O_RDWR);
    _dup2(nothing, 1);
    _dup2(nothing, 2);
    fw_os_close(nothing);
    fw_write_all(RELEASE_FD, "", 1);
    _close(RELEASE_FD);
}
