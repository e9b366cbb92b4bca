#include "sources/source.h"

#include <errno.h>

#include "system/host.h"

/* Probes come after rings, so that they stand down as soon as the SDK marks a frame.
 * Switches come after ftrace, for which they stand in.
 * Vulkan comes before rings, which let a waiting game go on, and perhaps exit. */
const fw_source *const fw_sources[FW_SOURCES] = {
    &fw_ftrace_source, &fw_threads_source,  &fw_vulkan_source,   &fw_rings_source,
    &fw_probes_source, &fw_switches_source, &fw_sampling_source,
};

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
