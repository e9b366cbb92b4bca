#include "system/host.h"

#include <stdio.h>
#include <uv.h>

#include "base/memory.h"
#include "base/text.h"

void fw_host_describe(fw_host *host) {
    if (uv_os_gethostname(host->name, &(size_t){sizeof host->name}) != 0)
        FW_TEXT_SET(host->name, "windows");
    uv_utsname_t system = {0};
    uv_os_uname(&system);
    snprintf(host->os, sizeof host->os, "Windows %.60s %.60s", system.release, system.machine);
    host->cpus = FW_MAX(GetActiveProcessorCount(ALL_PROCESSOR_GROUPS), 1);
}

char *fw_host_state_directory(void) {
    char path[4 * MAX_PATH] = ".";
    if (uv_os_getenv("LOCALAPPDATA", path, &(size_t){sizeof path}) != 0)
        uv_os_tmpdir(path, &(size_t){sizeof path});
    return fw_copy_text(path);
}

const char *fw_host_privilege_advice(void) {
    return "run from an elevated prompt (Run as administrator) to add them";
}

/* Handles have no limit to raise. */
void fw_host_allow_many_files(void) {
}
