#include "sources/source.h"

#include <errno.h>

#include "base/text.h"
#include "system/host.h"

bool fw_obstruct(fw_obstacle *obstacle, const char *cause, const char *cure) {
    FW_TEXT_SET(obstacle->cause, cause);
    FW_TEXT_SET(obstacle->cure, cure);
    return false;
}

bool fw_obstruct_perf(fw_obstacle *obstacle, int cause) {
    if (cause == ENOMEM)
        return fw_obstruct(obstacle, "this user has locked all the memory that perf allows",
                           "sudo sysctl kernel.perf_event_mlock_kb=65536");
    if (cause != EACCES && cause != EPERM)
        return fw_obstruct(obstacle, "this kernel has no perf events", "");
    if (fw_host_setting("kernel/perf_event_paranoid") > 2)
        return fw_obstruct(obstacle, "the kernel keeps perf events from ordinary users",
                           "sudo sysctl kernel.perf_event_paranoid=2");
    return fw_obstruct(obstacle, "a sandbox or container refuses perf events",
                       "docker run --cap-add PERFMON ...");
}

bool fw_source_works(const fw_source *source, fw_obstacle *obstacle) {
    *obstacle = (fw_obstacle){0};
    return !source->check || source->check(obstacle);
}
