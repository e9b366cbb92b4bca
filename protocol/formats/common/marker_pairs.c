#include "formats/common/marker_pairs.h"

#include <string.h>

#include "base/text.h"

enum { MAX_OPEN_PAIRS = 1 << 16 };

static void write_span(fw_marker_pairs *pairs, const fw_pair_half *begin, int64_t end_ns,
                       uint32_t flags) {
    end_ns = FW_MAX(end_ns, begin->time_ns);
    fw_sink_event(pairs->board->sink, begin->track,
                  &(fw_event){FW_EVENT_SPAN, end_ns, begin->description, flags, begin->thread,
                              .duration_ns = end_ns - begin->time_ns});
}

void fw_pairs_free(fw_marker_pairs *pairs) {
    fw_map_free_all(&pairs->halves);
}

void fw_pairs_finish(fw_marker_pairs *pairs, int64_t time_ns) {
    FW_MAP_EACH(slot, &pairs->halves) {
        const fw_pair_half *half = slot->pointer;
        if (half->description)
            write_span(pairs, half, time_ns, FW_FLAG_UNFINISHED);
    }
    fw_pairs_free(pairs);
}

static void keep(fw_marker_pairs *pairs, uint64_t key, const fw_pair_half *half) {
    fw_pair_half *kept = fw_map_pointer(&pairs->halves, key);
    if (!kept && pairs->halves.count == MAX_OPEN_PAIRS) {
        fw_board_warn(pairs->board,
                      "%d spans of markers were open at once: they are shown as unfinished",
                      MAX_OPEN_PAIRS);
        fw_pairs_finish(pairs, half->time_ns);
    }
    if (!kept)
        fw_map_set_pointer(&pairs->halves, key, kept = fw_alloc(sizeof *kept));
    *kept = *half;
}

static void forget(fw_marker_pairs *pairs, uint64_t key, fw_pair_half *half) {
    fw_map_remove(&pairs->halves, key);
    free(half);
}

void fw_pair_begin(fw_marker_pairs *pairs, uint64_t key, const fw_pair_half *begin) {
    fw_pair_half *other = fw_map_pointer(&pairs->halves, key);
    /* An end from before this beginning belonged to a span that began before the trace. */
    if (other && !other->description && other->time_ns >= begin->time_ns) {
        write_span(pairs, begin, other->time_ns, 0);
        forget(pairs, key, other);
        return;
    }
    if (other && other->description) {
        write_span(pairs, other, begin->time_ns, FW_FLAG_UNFINISHED);
        pairs->has_missed_end = true;
    }
    keep(pairs, key, begin);
}

bool fw_pair_end(fw_marker_pairs *pairs, uint64_t key, int64_t time_ns, bool may_come_first) {
    fw_pair_half *begin = fw_map_pointer(&pairs->halves, key);
    if (begin && begin->description) {
        write_span(pairs, begin, time_ns, 0);
        forget(pairs, key, begin);
        return true;
    }
    if (may_come_first)
        keep(pairs, key, &(fw_pair_half){time_ns});
    return false;
}

/* SteamVR's compositor marks these, on one thread. A beginning may have more text after it. */
static const struct {
    const char *begin, *end;
} steamvr_pairs[] = {
    {"[Compositor] Before flush: Graphics", "[Compositor] After flush: Graphics"},
    {"[Compositor] Before flush", "[Compositor] After flush"},
    {"[Compositor] Before wait query", "[Compositor] After wait query"},
    {"[Compositor] Begin Present(", "[Compositor] End Present"},
    {"[Compositor] Begin Running Start", "[Compositor] End Running Start"},
    {"[Compositor] Mirror Begin Present", "[Compositor] Mirror End Present"},
    {"[Compositor] Sleep - begin", "[Compositor] Sleep - end"},
    {"[Compositor Client] PostPresentHandoff Begin", "[Compositor Client] PostPresentHandoff End"},
    {"[Compositor Client] PostPresentHandoff begin", "[Compositor Client] PostPresentHandoff end"},
    {"[Compositor Client] Submit Left", "[Compositor Client] Submit End"},
    {"[Compositor Client] Submit Right", "[Compositor Client] Submit End"},
};

fw_marker_role fw_steamvr_role(const char *text, uint32_t tid, uint64_t *key) {
    if (!fw_starts_with(text, "[Compositor"))
        return FW_MARKER_ALONE;
    for (size_t i = 0; i < FW_COUNT(steamvr_pairs); i++) {
        bool begins = fw_starts_with(text, steamvr_pairs[i].begin);
        if (!begins && strcmp(text, steamvr_pairs[i].end) != 0)
            continue;
        *key = fw_hash_text(tid, steamvr_pairs[i].end);
        return begins ? FW_MARKER_BEGINS : FW_MARKER_ENDS;
    }
    return FW_MARKER_ALONE;
}
