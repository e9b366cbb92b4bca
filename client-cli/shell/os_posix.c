#include "shell/os.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/system.h"
#include "system/host.h"

static atomic_uint interrupts;
static atomic_bool has_save_signal;
static uv_async_t *_Atomic interrupt_wake;
static int foreground_fd = -1;

void fw_os_prepare(void) {
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    /* If it were left ignored, a launched game's exit status would be lost. */
    signal(SIGCHLD, SIG_DFL);
    /* A capture must never get the number of a standard stream that was closed. */
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
            return;
}

fw_terminal fw_os_terminal(int fd) {
    unsigned columns, rows;
    if (!fw_terminal_size(fd, &columns, &rows))
        return (fw_terminal){0};
    const char *kind = getenv("TERM");
    bool is_dumb = kind && strcmp(kind, "dumb") == 0;
    return (fw_terminal){columns ? columns : 80, is_dumb ? 0 : rows, tcgetpgrp(fd) == getpgrp()};
}

static void wake_from_handler(void) {
    int saved = errno;
    uv_async_t *wake = interrupt_wake;
    if (wake)
        uv_async_send(wake);
    errno = saved;
}

static void on_interrupt(int number) {
    /* A terminal that closes can send several, and nobody there is in a hurry. */
    if (number != SIGHUP || !interrupts)
        interrupts++;
    wake_from_handler();
}

void fw_os_catch_interrupts(uv_async_t *wake) {
    interrupt_wake = wake;
    struct sigaction action = {.sa_handler = on_interrupt, .sa_flags = SA_RESTART}, hangup;
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* nohup */
        sigaction(SIGHUP, &action, NULL);
}

unsigned fw_os_interrupts(void) {
    return interrupts;
}

static void on_save_signal(int number) {
    (void)number;
    has_save_signal = true;
    wake_from_handler();
}

void fw_os_catch_save_signal(void) {
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_save_signal, .sa_flags = SA_RESTART},
              NULL);
}

bool fw_os_take_save_signal(void) {
    return atomic_exchange(&has_save_signal, false);
}

static void silence_streams(void) {
    int nothing = open("/dev/null", O_RDWR);
    for (int fd = 0; nothing >= 0 && fd <= STDERR_FILENO; fd++)
        dup2(nothing, fd);
    fw_os_close(nothing);
}

bool fw_os_go_to_background(int *status) {
    int ends[2];
    pid_t pid = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    *status = 1;
    if (pid < 0) {
        fw_log("cannot go to the background: %s", strerror(errno));
        return false;
    }
    close(ends[pid != 0]);
    if (pid == 0) {
        foreground_fd = ends[1];
        setsid();
        /* A game that kept our output open would keep `id=$(framewake ...)` waiting. */
        pthread_atfork(NULL, NULL, silence_streams);
        return true;
    }
    char byte;
    int ending;
    if (read(ends[0], &byte, 1) == 1)
        *status = 0;
    else if (waitpid(pid, &ending, 0) == pid && WIFEXITED(ending))
        *status = WEXITSTATUS(ending);
    close(ends[0]);
    return false;
}

void fw_os_release_foreground(void) {
    silence_streams();
    (void)!write(foreground_fd, "", 1);
    close(foreground_fd);
}

const char *const *fw_os_link_opener(void) {
    static const char *const words[] = {"xdg-open", NULL};
    return fw_sudo_caller(&(uid_t){0}, &(gid_t){0}) ? NULL : words;
}

void fw_put_shell_word(fw_buffer *out, const char *word) {
    static const char safe[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./:@,";
    if (*word && !word[strspn(word, safe)]) {
        fw_put_text(out, word);
        return;
    }
    fw_put_u8(out, '\'');
    for (; *word; word++) {
        if (*word == '\'')
            fw_put_text(out, "'\\'");
        fw_put_u8(out, (uint8_t)*word);
    }
    fw_put_u8(out, '\'');
}

/* Closes `parent`. A link that may not be followed gives ELOOP. */
static int enter_as_root(int parent, const char *name) {
    int flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC;
    int fd = openat(parent, name, flags | O_NOFOLLOW);
    struct stat link, target;
    if (fd < 0 && fstatat(parent, name, &link, AT_SYMLINK_NOFOLLOW) == 0 && S_ISLNK(link.st_mode)) {
        fd = openat(parent, name, flags);
        if (fd >= 0 && link.st_uid && (fstat(fd, &target) != 0 || target.st_uid != link.st_uid)) {
            close(fd);
            fd = -1;
            errno = ELOOP;
        }
    }
    fw_os_close(parent);
    return fd;
}

bool fw_os_open_directory(const char *path, fw_directory *directory, fw_error *err) {
    uid_t uid;
    gid_t gid;
    bool under_sudo = fw_sudo_caller(&uid, &gid);
    const char *start = !under_sudo ? path : *path == '/' ? "/" : ".";
    int fd = open(start, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    char *names = fw_copy_text(under_sudo ? path : ""), *rest = names;
    for (const char *name; fd >= 0 && (name = strsep(&rest, "/"));)
        if (*name)
            fd = enter_as_root(fd, name);
    if (fd < 0 && under_sudo && errno == ELOOP)
        fw_error_set(err,
                     "will not write as root through a user's symbolic link in %s: give the "
                     "directory's real path",
                     path);
    else if (fd < 0)
        fw_error_set(err, "cannot write in %s: %s", path, strerror(errno));
    free(names);
    *directory = (fw_directory){fd, path};
    return fd >= 0;
}

fw_file_kind fw_os_file_kind(fw_directory directory, const char *name) {
    struct stat status;
    if (fstatat(directory.fd, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return FW_NO_FILE;
    return S_ISREG(status.st_mode) ? FW_REGULAR_FILE : FW_OTHER_FILE;
}

int fw_os_create(fw_directory directory, const char *name) {
    int fd = openat(directory.fd, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd >= 0)
        fw_give_to_caller(fd);
    return fd;
}

bool fw_os_rename(fw_directory directory, const char *from, const char *to, bool replace) {
    if (!replace) {
        if (renameat2(directory.fd, from, directory.fd, to, RENAME_NOREPLACE) == 0)
            return true;
        /* Some file systems cannot do it in one step. */
        if (fw_os_file_kind(directory, to) != FW_NO_FILE) {
            errno = EEXIST;
            return false;
        }
    }
    return renameat(directory.fd, from, directory.fd, to) == 0;
}

void fw_os_remove(fw_directory directory, const char *name) {
    unlinkat(directory.fd, name, 0);
}

void fw_os_sync_directory(fw_directory directory) {
    fsync(directory.fd);
}

void fw_os_close(int fd) {
    int saved = errno;
    if (fd >= 0)
        close(fd);
    errno = saved;
}
