#include "sources/source.h"

/* Probes come after rings, so that they stand down as soon as the SDK marks a frame.
 * Switches come after ftrace, for which they stand in.
 * Vulkan comes before rings, which let a waiting game go on, and perhaps exit. */
const fw_source *const fw_sources[FW_SOURCES] = {
    &fw_ftrace_source, &fw_threads_source,  &fw_vulkan_source,   &fw_rings_source,
    &fw_probes_source, &fw_switches_source, &fw_sampling_source,
};
