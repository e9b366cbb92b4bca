#include "sources/rings/clock.h"

#include <fcntl.h>
#include <string.h>

#include "base/file.h"
#include "sdk/region.h"

static bool file_has(const char *path, const char *word) {
    fw_buffer text = {0};
    bool found = fw_read_file(AT_FDCWD, path, 8192, &text) && strstr(fw_buffer_text(&text), word);
    fw_buffer_free(&text);
    return found;
}

bool fw_system_trusts_counter(void) {
    /* A virtual machine may prefer its host's clock; the kernel lists the TSC until it fails. */
    return FW_COUNTER_KIND == FW_CLOCK_ARM_CNTVCT ||
           (file_has("/sys/devices/system/clocksource/clocksource0/available_clocksource",
                     "tsc ") &&
            file_has("/proc/cpuinfo", " constant_tsc") &&
            file_has("/proc/cpuinfo", " nonstop_tsc"));
}
