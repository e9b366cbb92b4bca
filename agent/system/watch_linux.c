#include "system/watch.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/system.h"
#include "base/units.h"

fw_watch fw_watch_open(uint32_t pid, fw_error *err) {
    fw_watch watch = syscall(SYS_pidfd_open, pid, 0);
    if (watch == FW_NO_WATCH)
        fw_error_set(err, "cannot watch process %u: %s%s", pid, strerror(errno),
                     errno == ENOSYS ? "; framewake needs Linux 5.3 or later" : "");
    return watch;
}

void fw_watch_close(fw_watch watch) {
    close((int)watch);
}

bool fw_watch_exits_by(fw_watch watch, int64_t deadline_ns) {
    for (;;) {
        int64_t left_ms = (deadline_ns - fw_host_ns()) / FW_MS;
        bool exited = poll(&(struct pollfd){(int)watch, POLLIN}, 1, (int)FW_MAX(left_ms, 0)) > 0;
        if (exited || left_ms <= 0)
            return exited;
    }
}
