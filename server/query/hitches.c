#include "query/hitches.h"

#include <string.h>

#include "base/units.h"

#define SMALLEST_EXCESS_NS (4 * FW_MS)

static size_t place_of(const fw_hitch_finder *finder, int64_t duration_ns) {
    size_t place = 0;
    for (size_t i = 0; i < finder->sorted_count; i++)
        place += finder->sorted[i] < duration_ns;
    return place;
}

static void drop_oldest(fw_hitch_finder *finder) {
    const fw_frame *frame = &finder->window[finder->dropped++ % FW_HITCH_WINDOW];
    if (frame->lost_marks)
        return;
    size_t place = place_of(finder, frame->duration_ns);
    memmove(&finder->sorted[place], &finder->sorted[place + 1],
            (--finder->sorted_count - place) * sizeof *finder->sorted);
}

static const fw_frame *judge_next(fw_hitch_finder *finder) {
    fw_frame *frame = &finder->window[finder->judged++ % FW_HITCH_WINDOW];
    frame->typical_ns = finder->sorted_count ? finder->sorted[(finder->sorted_count - 1) / 2] : 0;
    int64_t excess_ns = frame->duration_ns - frame->typical_ns;
    frame->hitch =
        !frame->lost_marks && excess_ns >= frame->typical_ns && excess_ns >= SMALLEST_EXCESS_NS;
    return frame;
}

const fw_frame *fw_hitch_add(fw_hitch_finder *finder, const fw_frame *frame) {
    if (finder->added - finder->dropped == FW_HITCH_WINDOW)
        drop_oldest(finder);
    finder->window[finder->added++ % FW_HITCH_WINDOW] = *frame;
    if (!frame->lost_marks) {
        size_t place = place_of(finder, frame->duration_ns);
        memmove(&finder->sorted[place + 1], &finder->sorted[place],
                (finder->sorted_count++ - place) * sizeof *finder->sorted);
        finder->sorted[place] = frame->duration_ns;
    }
    return finder->added > FW_HITCH_REACH ? judge_next(finder) : NULL;
}

const fw_frame *fw_hitch_drain(fw_hitch_finder *finder) {
    if (finder->judged == finder->added)
        return NULL;
    if (finder->judged - finder->dropped > FW_HITCH_REACH)
        drop_oldest(finder);
    return judge_next(finder);
}
