#include "sources/probes/focus.h"

#include <stdbool.h>

#include "base/memory.h"
#include "base/units.h"

#define OVERDUE_NS (50 * FW_MS)
enum { STREAK = 60, MAX_MOVES = 3, OVERDUE_FRAMES = 4, MEMORY_FRAMES = 16 };

static bool is_settled(const fw_focus *focus) {
    return focus->streak >= STREAK && focus->moves < MAX_MOVES;
}

void fw_focus_note(fw_focus *focus, uint32_t tid, int64_t time_ns) {
    if (tid != focus->tid) {
        *focus = (fw_focus){tid, focus->moves + is_settled(focus), 1, time_ns};
        return;
    }
    focus->streak++;
    focus->longest_ns =
        FW_MAX(time_ns - focus->last_ns, focus->longest_ns - focus->longest_ns / MEMORY_FRAMES);
    focus->last_ns = time_ns;
}

uint32_t fw_focus_thread(const fw_focus *focus, int64_t now_ns) {
    int64_t patience_ns = FW_MAX(OVERDUE_NS, OVERDUE_FRAMES * focus->longest_ns);
    return is_settled(focus) && now_ns - focus->last_ns < patience_ns ? focus->tid : 0;
}
