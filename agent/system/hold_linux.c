#include "system/hold.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/system.h"
#include "base/units.h"

fw_hold fw_hold_open(uint32_t pid, fw_error *err) {
    fw_hold hold = (fw_hold)syscall(SYS_pidfd_open, pid, 0);
    if (hold == FW_NO_HOLD)
        fw_error_set(err, "cannot watch process %u: %s%s", pid, strerror(errno),
                     errno == ENOSYS ? "; framewake needs Linux 5.3 or later" : "");
    return hold;
}

void fw_hold_close(fw_hold hold) {
    close(hold);
}

bool fw_hold_exits_by(fw_hold hold, int64_t deadline_ns) {
    for (;;) {
        int64_t left_ms = (deadline_ns - fw_host_ns()) / FW_MS;
        bool exited = poll(&(struct pollfd){hold, POLLIN}, 1, (int)FW_MAX(left_ms, 0)) > 0;
        if (exited || left_ms <= 0)
            return exited;
    }
}
