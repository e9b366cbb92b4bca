#include "formats/common/lanes.h"

static bool has_room(fw_lane *lane, int64_t start_ns, int64_t end_ns) {
    while (lane->count && lane->items[lane->count - 1] <= start_ns)
        lane->count--;
    return !lane->count || end_ns <= lane->items[lane->count - 1];
}

uint32_t fw_lanes_place(fw_lanes *lanes, int64_t start_ns, int64_t end_ns) {
    uint32_t index = 0;
    while (index < lanes->shared.count && !has_room(&lanes->shared.items[index], start_ns, end_ns))
        index++;
    if (index == FW_MAX_SHARED_LANES)
        return lanes->count++;
    if (index == lanes->shared.count) {
        FW_PUSH(lanes->shared, (fw_lane){0});
        lanes->count++;
    }
    FW_PUSH(lanes->shared.items[index], end_ns);
    return index;
}

void fw_lanes_free(fw_lanes *lanes) {
    for (size_t i = 0; i < lanes->shared.count; i++)
        free(lanes->shared.items[i].items);
    free(lanes->shared.items);
    *lanes = (fw_lanes){0};
}
