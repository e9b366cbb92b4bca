#include "shell/progress.h"

#include "base/log.h"
#include "base/system.h"
#include "base/units.h"

fw_progress fw_progress_start(const char *doing) {
    return (fw_progress){doing, fw_host_ns() + 400 * FW_MS};
}

void fw_progress_show(fw_progress *progress, uint64_t done, uint64_t total) {
    int64_t now_ns = fw_host_ns();
    if (now_ns < progress->next_ns)
        return;
    progress->next_ns = now_ns + 100 * FW_MS;
    if (total)
        fw_status("%s... %.0f%%", progress->doing, 100.0 * FW_MIN((double)done / (double)total, 1));
    else
        fw_status("%s...", progress->doing);
}
