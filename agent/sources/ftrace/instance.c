#include "sources/ftrace/instance.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/mount.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "system/process.h"

/* An instance is named framewake-PID-START-N after its owner. */
static const char prefix[] = "framewake-";

/* A mount that is in no namespace, and goes with its descriptor. */
static int mount_privately(void) {
    int context = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);
    if (context < 0)
        return -1;
    int fd = syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0
                 ? (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, 0)
                 : -1;
    int saved = errno;
    close(context);
    errno = saved;
    return fd;
}

int fw_tracefs_open(void) {
    static const char *const places[] = {"/sys/kernel/tracing", "/sys/kernel/debug/tracing"};
    for (size_t i = 0; i < FW_COUNT(places); i++) {
        int fd = open(places[i], O_PATH | O_DIRECTORY | O_CLOEXEC);
        if (fd >= 0 && faccessat(fd, "instances", W_OK, AT_EACCESS) == 0)
            return fd;
        if (fd >= 0)
            close(fd);
    }
    return mount_privately();
}

static void remove_if_stale(void *context, const char *name) {
    if (!fw_starts_with(name, prefix))
        return;
    char *rest;
    uint32_t pid = (uint32_t)strtoul(name + strlen(prefix), &rest, 10);
    if (!pid || *rest != '-')
        return;
    fw_process_status owner;
    if (fw_process_status_of(pid, &owner) && !owner.is_zombie &&
        owner.start_ticks == strtoull(rest + 1, NULL, 10))
        return;
    char *path = fw_format("instances/%s", name);
    unlinkat(*(int *)context, path, AT_REMOVEDIR);
    free(path);
}

bool fw_tracefs_create(fw_tracefs_instance *instance, fw_error *err) {
    static atomic_uint serial;
    *instance = (fw_tracefs_instance){fw_tracefs_open(), -1, -1};
    if (instance->root_fd < 0)
        return fw_fail(err, "cannot open tracefs: %s", strerror(errno));
    fw_list_directory(instance->root_fd, "instances", remove_if_stale, &instance->root_fd);
    fw_process_status self = {0};
    fw_process_status_of((uint32_t)getpid(), &self);
    snprintf(instance->name, sizeof instance->name, "instances/%s%d-%" PRIu64 "-%u", prefix,
             getpid(), self.start_ticks, serial++);
    if (mkdirat(instance->root_fd, instance->name, 0700) == 0)
        instance->fd = openat(instance->root_fd, instance->name, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (instance->fd < 0)
        return fw_fail(err, "cannot make a tracefs instance: %s", strerror(errno));
    instance->lifeline_fd = openat(instance->fd, "free_buffer", O_WRONLY | O_CLOEXEC);
    return true;
}

void fw_tracefs_destroy(fw_tracefs_instance *instance) {
    if (instance->lifeline_fd >= 0)
        close(instance->lifeline_fd);
    if (instance->fd >= 0)
        close(instance->fd);
    if (instance->root_fd < 0)
        return;
    if (*instance->name)
        unlinkat(instance->root_fd, instance->name, AT_REMOVEDIR);
    close(instance->root_fd);
}

bool fw_tracefs_set(const fw_tracefs_instance *instance, const char *path, const char *value,
                    fw_error *err) {
    int fd = openat(instance->fd, path, O_WRONLY | O_APPEND | O_CLOEXEC);
    bool ok = fd >= 0 && fw_write_all(fd, value, strlen(value));
    if (!ok)
        fw_error_set(err, "cannot set tracefs's %s: %s", path, strerror(errno));
    if (fd >= 0)
        close(fd);
    return ok;
}

bool fw_tracefs_get(const fw_tracefs_instance *instance, const char *path, fw_buffer *out,
                    fw_error *err) {
    return fw_read_file(instance->fd, path, FW_MIB, out) ||
           fw_fail(err, "cannot read tracefs's %s: %s", path, strerror(errno));
}
