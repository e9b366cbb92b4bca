#include "flight/burst.h"

#include "base/text.h"
#include "base/units.h"

void fw_burst_add(fw_burst *burst, const char *reason, int64_t time_ns) {
    burst->first_ns = burst->count ? FW_MIN(burst->first_ns, time_ns) : time_ns;
    burst->last_ns = burst->count ? FW_MAX(burst->last_ns, time_ns) : time_ns;
    if (burst->count < FW_BURST_LISTED) {
        FW_TEXT_SET(burst->listed[burst->count].reason, reason && *reason ? reason : "a trigger");
        burst->listed[burst->count].time_ns = time_ns;
    }
    burst->count++;
}

void fw_burst_settle(fw_burst *burst, int64_t now_ns) {
    if (!burst->is_settled)
        burst->noticed_ns = now_ns;
    burst->is_settled = burst->count != 0;
    burst->first_ns = FW_MIN(burst->first_ns, now_ns);
    burst->last_ns = FW_MIN(burst->last_ns, now_ns);
    for (size_t i = 0; i < FW_BURST_LISTED; i++)
        burst->listed[i].time_ns = FW_MIN(burst->listed[i].time_ns, now_ns);
}

void fw_burst_describe(const fw_burst *burst, int64_t origin_ns, fw_buffer *out) {
    for (size_t i = 0; i < FW_MIN(burst->count, FW_BURST_LISTED); i++)
        fw_put_format(out, "%s%s (at %s)", i ? ", " : "", burst->listed[i].reason,
                      fw_show_time(burst->listed[i].time_ns - origin_ns).text);
    if (burst->count > FW_BURST_LISTED)
        fw_put_format(out, " and %s more", fw_show_count(burst->count - FW_BURST_LISTED).text);
}
