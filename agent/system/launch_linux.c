#include "system/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <inttypes.h>
#include <poll.h>
#include <pwd.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/system.h"
#include "base/text.h"
#include "base/units.h"
#include "system/host.h"
#include "system/layer.h"
#include "system/process.h"

#define PATIENCE_NS (3 * FW_SECOND)
enum { MAX_GROUPS = 1024 };

/* All that the child needs, made before the fork: after it, only system calls are safe. */
typedef struct {
    FW_ARRAY(char *) environment;
    bool as_caller;
    uid_t uid;
    gid_t gid, groups[MAX_GROUPS];
    int group_count;
} child_plan;

/* Takes `entry`, which is NAME=VALUE. */
static void set_variable(child_plan *plan, char *entry) {
    size_t name_length = strcspn(entry, "=") + 1;
    for (size_t i = 0; i < plan->environment.count; i++) {
        if (strncmp(plan->environment.items[i], entry, name_length) == 0) {
            free(plan->environment.items[i]);
            plan->environment.items[i] = entry;
            return;
        }
    }
    FW_PUSH(plan->environment, entry);
}

static void plan_for_caller(child_plan *plan) {
    plan->groups[0] = plan->gid;
    plan->group_count = 1;
    const struct passwd *user = getpwuid(plan->uid);
    if (!user)
        return;
    plan->group_count = MAX_GROUPS;
    if (getgrouplist(user->pw_name, plan->gid, plan->groups, &plan->group_count) < 0)
        plan->group_count = MAX_GROUPS;
    set_variable(plan, fw_format("HOME=%s", user->pw_dir));
    set_variable(plan, fw_format("USER=%s", user->pw_name));
    set_variable(plan, fw_format("LOGNAME=%s", user->pw_name));
    /* sudo drops this, and without it a game finds neither its display nor its sound. */
    char *runtime = fw_format("XDG_RUNTIME_DIR=/run/user/%u", plan->uid);
    if (access(strchr(runtime, '/'), F_OK) == 0)
        set_variable(plan, runtime);
    else
        free(runtime);
}

static void plan_for_layer(child_plan *plan, const char *directory, fw_gpu_detail detail) {
    set_variable(plan, fw_copy_text("FRAMEWAKE_GPU=1"));
    if (detail == FW_GPU_DRAWS)
        set_variable(plan, fw_copy_text("FRAMEWAKE_GPU_DRAWS=1"));
    set_variable(plan, fw_format("XDG_DATA_DIRS=%s:%s", directory, fw_layer_search_path()));
}

/* `layer` is the layer's data directory, or NULL. */
static void make_plan(child_plan *plan, const char *doorbell, const char *layer,
                      const fw_record_options *options) {
    for (char **entry = environ; *entry; entry++)
        if (!fw_starts_with(*entry, "FRAMEWAKE_SERVER=")) /* It holds a token. */
            FW_PUSH(plan->environment, fw_copy_text(*entry));
    set_variable(plan, fw_format("FRAMEWAKE_WAIT=%s", doorbell ? doorbell : "1"));
    if (layer)
        plan_for_layer(plan, layer, options->gpu);
    if (options->buffer_bytes)
        set_variable(plan,
                     fw_format("FRAMEWAKE_BUFFER=%" PRIu64 "K", options->buffer_bytes / 1024));
    plan->as_caller = fw_sudo_caller(&plan->uid, &plan->gid);
    if (plan->as_caller)
        plan_for_caller(plan);
    FW_PUSH(plan->environment, NULL);
}

static _Noreturn void run_child(const child_plan *plan, char *const *command, int go, int result) {
    static const int ours[] = {SIGPIPE, SIGXFSZ, SIGINT, SIGTERM};
    for (size_t i = 0; i < FW_COUNT(ours); i++)
        signal(ours[i], SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    char byte;
    if (read(go, &byte, 1) != 1)
        _exit(127);
    if (!plan->as_caller || (setgroups((size_t)plan->group_count, plan->groups) == 0 &&
                             setgid(plan->gid) == 0 && setuid(plan->uid) == 0))
        execvpe(command[0], command, plan->environment.items);
    int cause = errno;
    (void)!write(result, &cause, sizeof cause);
    _exit(127);
}

/* Without one, the SDK still waits, and is found by the next scan. */
static void make_doorbell(fw_launch *launch) {
    launch->doorbell_path = fw_format("/tmp/framewake-%016" PRIx64 ".bell", fw_random_id());
    if (mkfifo(launch->doorbell_path, 0600) == 0)
        launch->doorbell_fd = open(launch->doorbell_path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    /* The game may become any user, and all that a ring can cause is a scan. */
    if (launch->doorbell_fd >= 0 && fchmod(launch->doorbell_fd, 0666) == 0)
        return;
    unlink(launch->doorbell_path);
    free(launch->doorbell_path);
    launch->doorbell_path = NULL;
}

static void close_fd(int *fd) {
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

bool fw_launch_prepare(fw_launch *launch, const fw_record_options *options, fw_error *err) {
    *launch = FW_NO_LAUNCH;
    char *layer = options->gpu ? fw_layer_data_directory(err) : NULL;
    if (options->gpu && !layer)
        return false;
    char *const *command = options->command;
    make_doorbell(launch);
    child_plan plan = {0};
    make_plan(&plan, launch->doorbell_path, layer, options);
    free(layer);
    int go[2] = {-1, -1}, result[2] = {-1, -1};
    pid_t pid = pipe2(go, O_CLOEXEC) == 0 && pipe2(result, O_CLOEXEC) == 0 ? fork() : -1;
    if (pid == 0) {
        close(go[1]);
        run_child(&plan, command, go[0], result[1]);
    }
    if (pid < 0)
        fw_error_set(err, "cannot start %s: %s", command[0], strerror(errno));
    close_fd(&go[0]);
    close_fd(&result[1]);
    launch->pid = pid > 0 ? (uint32_t)pid : 0;
    launch->go_fd = go[1];
    launch->result_fd = result[0];
    for (size_t i = 0; i < plan.environment.count; i++)
        free(plan.environment.items[i]);
    free(plan.environment.items);
    return pid > 0;
}

bool fw_launch_go(fw_launch *launch, const char *program, fw_error *err) {
    int cause = 0;
    (void)!write(launch->go_fd, "", 1);
    close_fd(&launch->go_fd);
    while (read(launch->result_fd, &cause, sizeof cause) < 0 && errno == EINTR) {
    }
    if (!cause)
        return true;
    waitpid((pid_t)launch->pid, NULL, 0);
    if (cause == ENOENT && !strchr(program, '/') && access(program, X_OK) == 0)
        return fw_fail(err, "cannot run %s: it is not on the PATH; write ./%s", program, program);
    return fw_fail(err, "cannot run %s: %s", program, strerror(cause));
}

void fw_launch_close(fw_launch *launch) {
    bool never_went = launch->go_fd >= 0;
    close_fd(&launch->go_fd);
    close_fd(&launch->result_fd);
    close_fd(&launch->doorbell_fd);
    if (launch->pid)
        waitpid((pid_t)launch->pid, NULL, never_went ? 0 : WNOHANG);
    if (launch->doorbell_path)
        unlink(launch->doorbell_path);
    free(launch->doorbell_path);
    launch->doorbell_path = NULL;
}

bool fw_launch_started(const fw_launch *launch, uint32_t pid) {
    if (!launch->doorbell_path)
        return false;
    char *entry = fw_format("FRAMEWAKE_WAIT=%s", launch->doorbell_path);
    bool started = fw_process_has_variable(pid, entry);
    free(entry);
    return started;
}

void fw_launch_end(const fw_launch *launch, const fw_hold *holds, size_t count) {
    static const int signals[] = {SIGTERM, SIGKILL};
    for (size_t round = 0, ended = 0; round < FW_COUNT(signals); round++) {
        for (size_t i = ended; i < count; i++)
            syscall(SYS_pidfd_send_signal, holds[i], signals[round], NULL, 0);
        int64_t deadline_ns = fw_host_ns() + PATIENCE_NS;
        while (ended < count && fw_hold_exits_by(holds[ended], deadline_ns))
            ended++;
    }
    waitpid((pid_t)launch->pid, NULL, WNOHANG);
}

fw_launch_news fw_launch_wait(const fw_launch *launch, fw_hold leader, int64_t ns) {
    struct pollfd watched[] = {{leader, POLLIN}, {launch->doorbell_fd, POLLIN}};
    ppoll(watched, FW_COUNT(watched), &(struct timespec){0, ns}, NULL);
    char rings[256];
    if (watched[1].revents)
        (void)!read(launch->doorbell_fd, rings, sizeof rings);
    return (fw_launch_news){watched[0].revents != 0, watched[1].revents != 0};
}

void fw_launch_tell_end(const fw_launch *launch, fw_error *how) {
    siginfo_t end = {.si_code = CLD_EXITED};
    waitid(P_PID, launch->pid, &end, WEXITED | WNOWAIT);
    if (end.si_code != CLD_EXITED)
        fw_error_set(how, "the game was ended by signal %d (%s)", end.si_status,
                     strsignal(end.si_status));
    else if (end.si_status)
        fw_error_set(how, "the game exited with status %d", end.si_status);
    else
        fw_error_set(how, "the game exited");
}
