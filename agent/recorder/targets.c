#include "recorder/targets.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/system.h"

enum { MAX_TARGETS = 256 };

static uint32_t name_process(fw_scene *scene, uint32_t pid, const char *name) {
    return fw_process_set(&scene->threads,
                          &(fw_process_def){.pid = pid, .name = name, .first_ns = fw_host_ns()});
}

bool fw_targets_add(fw_targets *targets, uint32_t pid, const char *name, fw_error *err) {
    fw_scene *scene = targets->scene;
    int pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
    if (pidfd < 0)
        return fw_fail(err, "cannot watch process %u: %s%s", pid, strerror(errno),
                       errno == ENOSYS ? "; framewake needs Linux 5.3 or later" : "");
    fw_tracked *tracked = fw_alloc(sizeof *tracked);
    *tracked = (fw_tracked){{pid, name_process(scene, pid, name), scene->launched}, pidfd};
    FW_PUSH(targets->tracked, tracked);
    FW_EACH_SOURCE(targets, add_target, i) {
        if (!fw_sources[i]->add_target(targets->sources[i], &tracked->target, err))
            return false;
    }
    return true;
}

static bool is_tracked(const fw_targets *targets, uint32_t pid) {
    for (size_t i = 0; i < targets->tracked.count; i++)
        if (targets->tracked.items[i]->target.pid == pid)
            return true;
    return false;
}

static void add_if_child(fw_targets *targets, uint32_t pid) {
    fw_process_status status;
    if (is_tracked(targets, pid) || !fw_process_status_of(pid, &status) || status.is_zombie ||
        !is_tracked(targets, status.parent))
        return;
    if (targets->tracked.count == MAX_TARGETS) {
        fw_board_warn(&targets->scene->board,
                      "more than %d processes at once: later ones have no zones or frames",
                      MAX_TARGETS);
        return;
    }
    char name[FW_THREAD_NAME_BYTES];
    fw_process_name(&status, name);
    fw_error err;
    if (!fw_targets_add(targets, pid, name, &err) && is_tracked(targets, pid))
        fw_board_warn(&targets->scene->board, "%s", err.message);
}

/* Only pids that are new since the last scan are looked at, so a scan costs one listing. */
static void add_new_descendants(fw_targets *targets) {
    fw_map seen = {0};
    fw_list_pids(&targets->pids);
    for (size_t i = 0; i < targets->pids.count; i++) {
        uint32_t pid = targets->pids.items[i];
        if (!fw_map_number(&targets->seen_pids, pid))
            add_if_child(targets, pid);
        fw_map_set_number(&seen, pid, 1);
    }
    fw_map_free(&targets->seen_pids);
    targets->seen_pids = seen;
}

void fw_targets_scan(fw_targets *targets) {
    if (targets->scene->launched)
        add_new_descendants(targets);
    for (size_t i = 0; i < targets->tracked.count; i++) {
        fw_tracked *tracked = targets->tracked.items[i];
        fw_process_status status;
        char name[FW_THREAD_NAME_BYTES];
        if (fw_process_status_of(tracked->target.pid, &status) && !status.is_zombie) {
            fw_process_name(&status, name);
            /* An exiting process has lost its arguments, and would get a name cut to 15 bytes. */
            if (strcmp(name, status.comm) != 0 || strlen(name) < 15)
                name_process(targets->scene, status.pid, name);
        }
        tracked->exited = poll(&(struct pollfd){tracked->pidfd, POLLIN}, 1, 0) > 0;
    }
}

static void remove_target(fw_targets *targets, fw_tracked *tracked, int64_t time_ns) {
    FW_EACH_SOURCE(targets, remove_target, i) {
        fw_sources[i]->remove_target(targets->sources[i], &tracked->target, time_ns);
    }
    fw_process_forget(&targets->scene->threads, tracked->target.pid);
    close(tracked->pidfd);
    free(tracked);
}

void fw_targets_remove_exited(fw_targets *targets, int64_t time_ns) {
    size_t kept = FW_MIN(targets->tracked.count, 1);
    for (size_t i = 1; i < targets->tracked.count; i++) {
        fw_tracked *tracked = targets->tracked.items[i];
        if (tracked->exited)
            remove_target(targets, tracked, time_ns);
        else
            targets->tracked.items[kept++] = tracked;
    }
    targets->tracked.count = kept;
}

void fw_targets_close(fw_targets *targets, int64_t time_ns) {
    for (size_t i = 0; i < targets->tracked.count; i++)
        remove_target(targets, targets->tracked.items[i], time_ns);
    FW_EACH_SOURCE(targets, close, i) {
        fw_sources[i]->close(targets->sources[i]);
    }
    free(targets->tracked.items);
    free(targets->pids.items);
    fw_map_free(&targets->seen_pids);
    *targets = (fw_targets){0};
}
