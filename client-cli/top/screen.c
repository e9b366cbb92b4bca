#include "top/screen.h"

#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/system.h"
#include "base/text.h"
#include "shell/os.h"
#include "shell/print.h"

#ifdef _WIN32
#define NOTHING "NUL"
static const int fatal_signals[] = {SIGABRT, SIGSEGV, SIGILL, SIGFPE};
#else
#define NOTHING "/dev/null"
static const int fatal_signals[] = {SIGABRT, SIGSEGV, SIGILL,  SIGFPE,  SIGBUS,
                                    SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU};
#endif

enum { HELD_BYTES = 4096 };
/* The alternate screen, the cursor and wrapping. */
static const char enter[] = "\033[?1049h\033[?25l\033[?7l",
                  leave[] = "\033[0m\033[?7h\033[?25h\033[?1049l";

static atomic_bool is_open, has_read_all;
static bool was_quit;
static int streams[3], pipe_ends[2];
static uv_loop_t loop;
static uv_tty_t keyboard;
static uv_mutex_t lock;
static fw_buffer held; /* Under `lock`. */

// NOLINTBEGIN(bugprone-signal-handler,cert-sig30-c): write() and libuv's reset are safe there.
static void restore(void) {
    if (!atomic_exchange(&is_open, false))
        return;
    fw_write_all(streams[1], leave, sizeof leave - 1);
    uv_tty_reset_mode();
    dup2(streams[2], 2);
}

static void on_fatal_signal(int number) {
    restore();
    signal(number, SIG_DFL);
    raise(number);
}
// NOLINTEND(bugprone-signal-handler,cert-sig30-c)

static void hold_back(void *unused) {
    (void)unused;
    char piece[HELD_BYTES];
    for (ssize_t size; (size = read(pipe_ends[0], piece, sizeof piece)) > 0;) {
        uv_mutex_lock(&lock);
        fw_put_bytes(&held, piece, (size_t)size);
        fw_buffer_consume(&held, FW_MAX(held.size, HELD_BYTES) - HELD_BYTES);
        uv_mutex_unlock(&lock);
    }
    has_read_all = true;
}

static void lend_room(uv_handle_t *handle, size_t wanted, uv_buf_t *room) {
    (void)handle, (void)wanted;
    static char keys[64];
    *room = uv_buf_init(keys, sizeof keys);
}

static void on_keys(uv_stream_t *stream, ssize_t count, const uv_buf_t *keys) {
    (void)stream;
    for (ssize_t i = 0; i < count; i++)
        was_quit |= keys->base[i] == 'q' || keys->base[i] == '\003';
}

bool fw_screen_open(void) {
    fw_terminal terminal = fw_os_terminal(1);
    uv_thread_t reader;
    uv_mutex_init(&lock);
    if (!terminal.rows || !terminal.is_ours || uv_loop_init(&loop) || uv_pipe(pipe_ends, 0, 0) ||
        uv_thread_create(&reader, hold_back, NULL))
        return false;
    for (int fd = 0; fd < 3; fd++)
        streams[fd] = fw_duplicate(fd);
    is_open = true;
    atexit(restore);
    for (size_t i = 0; i < FW_COUNT(fatal_signals); i++)
        signal(fatal_signals[i], on_fatal_signal);
    dup2(pipe_ends[1], 2);
    fw_os_close(pipe_ends[1]);
    if (uv_guess_handle(0) == UV_TTY && !uv_tty_init(&loop, &keyboard, fw_duplicate(0), 1) &&
        !uv_tty_set_mode(&keyboard, UV_TTY_MODE_RAW))
        uv_read_start((uv_stream_t *)&keyboard, lend_room, on_keys);
    fw_write_all(1, enter, sizeof enter - 1);
    return true;
}

void fw_screen_close(void) {
    if (!is_open)
        return;
    fw_print_flush();
    restore();
    /* A process that outlives us may keep the pipe open. */
    for (int tries = 0; tries < 50 && !has_read_all; tries++)
        fw_sleep_ns(10 * FW_MS);
    fw_buffer clean = {0};
    uv_mutex_lock(&lock);
    fw_put_clean(&clean, fw_buffer_text(&held), held.size, FW_TEXT_LINES);
    uv_mutex_unlock(&lock);
    if (clean.size && clean.data[clean.size - 1] != '\n')
        fw_put_u8(&clean, '\n');
    fw_write_all(2, clean.data, clean.size);
    fw_buffer_free(&clean);
}

void fw_screen_hide_from_children(void) {
    int nothing = is_open ? fw_open_file(NOTHING, O_RDONLY) : -1;
    if (nothing < 0)
        return;
    dup2(nothing, 0);
    dup2(2, 1);
    fw_os_close(nothing);
}

void fw_screen_show_to_children(void) {
    for (int fd = 0; is_open && fd < 2; fd++)
        dup2(streams[fd], fd);
}

bool fw_screen_was_quit(void) {
    if (is_open)
        uv_run(&loop, UV_RUN_NOWAIT);
    return was_quit;
}

void fw_screen_put_last_message(fw_buffer *out) {
    uv_mutex_lock(&lock);
    const char *text = fw_buffer_text(&held);
    size_t end = held.size;
    while (end && (text[end - 1] == '\n' || text[end - 1] == '\r'))
        end--;
    size_t start = end;
    while (start && text[start - 1] != '\n')
        start--;
    fw_put_bytes(out, text + start, end - start);
    uv_mutex_unlock(&lock);
}
