#include "formats/ftrace/state.h"

enum { MAX_OPEN_PAIRS = 1 << 16 };

static void write_span(fw_ftrace_decoder *decoder, const fw_pair_half *begin, int64_t end_ns,
                       uint32_t flags) {
    end_ns = FW_MAX(end_ns, begin->time_ns);
    fw_sink_event(decoder->board->sink, begin->track,
                  &(fw_event){FW_EVENT_SPAN, end_ns, begin->description, flags, begin->thread,
                              .duration_ns = end_ns - begin->time_ns});
}

void fw_pairs_finish(fw_ftrace_decoder *decoder, int64_t time_ns) {
    FW_MAP_EACH(slot, &decoder->pairs) {
        const fw_pair_half *half = slot->pointer;
        if (half->description)
            write_span(decoder, half, time_ns, FW_FLAG_UNFINISHED);
    }
    fw_map_free_all(&decoder->pairs);
}

static void keep(fw_ftrace_decoder *decoder, uint64_t key, const fw_pair_half *half) {
    fw_pair_half *kept = fw_map_pointer(&decoder->pairs, key);
    if (!kept && decoder->pairs.count == MAX_OPEN_PAIRS) {
        fw_board_warn(decoder->board,
                      "%d spans of markers were open at once: they are shown as unfinished",
                      MAX_OPEN_PAIRS);
        fw_pairs_finish(decoder, half->time_ns);
    }
    if (!kept)
        fw_map_set_pointer(&decoder->pairs, key, kept = fw_alloc(sizeof *kept));
    *kept = *half;
}

static void forget(fw_ftrace_decoder *decoder, uint64_t key, fw_pair_half *half) {
    fw_map_remove(&decoder->pairs, key);
    free(half);
}

void fw_pair_begin(fw_ftrace_decoder *decoder, uint64_t key, const fw_pair_half *begin) {
    fw_pair_half *other = fw_map_pointer(&decoder->pairs, key);
    /* An end from before this beginning belonged to a span that began before the trace. */
    if (other && !other->description && other->time_ns >= begin->time_ns) {
        write_span(decoder, begin, other->time_ns, 0);
        forget(decoder, key, other);
        return;
    }
    if (other && other->description) {
        write_span(decoder, other, begin->time_ns, FW_FLAG_UNFINISHED);
        decoder->has_missed_end = true;
    }
    keep(decoder, key, begin);
}

bool fw_pair_end(fw_ftrace_decoder *decoder, uint64_t key, int64_t time_ns, bool may_come_first) {
    fw_pair_half *begin = fw_map_pointer(&decoder->pairs, key);
    if (begin && begin->description) {
        write_span(decoder, begin, time_ns, 0);
        forget(decoder, key, begin);
        return true;
    }
    if (may_come_first)
        keep(decoder, key, &(fw_pair_half){time_ns});
    return false;
}
