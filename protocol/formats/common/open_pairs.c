#include "formats/common/open_pairs.h"

static void free_pair(fw_open_pair *pair) {
    if (pair)
        fw_buffer_free(&pair->begin);
    free(pair);
}

void fw_open_pairs_free(fw_open_pairs *pairs) {
    FW_MAP_EACH(slot, &pairs->innermost) {
        for (fw_open_pair *pair = slot->pointer, *outer; pair; pair = outer) {
            outer = pair->outer;
            free_pair(pair);
        }
    }
    fw_map_free(&pairs->innermost);
    free_pair(pairs->ended);
}

void fw_open_pairs_begin(fw_open_pairs *pairs, uint64_t key, uint32_t track,
                         const fw_event *begin) {
    fw_open_pair *outer = fw_map_pointer(&pairs->innermost, key), *pair = fw_alloc(sizeof *pair);
    *pair = (fw_open_pair){outer, track, outer ? outer->depth + 1 : 0, begin->time_ns};
    fw_put_event_parcel(&pair->begin, begin);
    fw_map_set_pointer(&pairs->innermost, key, pair);
    pairs->count++;
}

static fw_event begin_with(fw_open_pairs *pairs, const fw_open_pair *pair, const fw_tag *tags,
                           size_t count) {
    fw_event begin;
    fw_read_event_parcel(fw_reader_of(pair->begin.data, pair->begin.size), &pairs->cursor, &begin);
    begin.tags = pairs->cursor.tags;
    for (size_t i = 0; i < count && begin.tag_count < FW_MAX_EVENT_TAGS; i++)
        pairs->cursor.tags[begin.tag_count++] = tags[i];
    return begin;
}

bool fw_open_pairs_tag(fw_open_pairs *pairs, uint64_t key, const fw_event *tag) {
    fw_open_pair *pair = fw_map_pointer(&pairs->innermost, key);
    if (!pair)
        return false;
    fw_event begin = begin_with(pairs, pair, &(fw_tag){tag->description, tag->value}, 1);
    fw_buffer changed = {0};
    fw_put_event_parcel(&changed, &begin);
    fw_buffer_free(&pair->begin);
    pair->begin = changed;
    return true;
}

const fw_open_pair *fw_open_pairs_end(fw_open_pairs *pairs, uint64_t key, const fw_event *end,
                                      fw_event *span) {
    fw_open_pair *pair = fw_map_pointer(&pairs->innermost, key);
    if (!pair)
        return NULL;
    if (pair->outer)
        fw_map_set_pointer(&pairs->innermost, key, pair->outer);
    else
        fw_map_remove(&pairs->innermost, key);
    pairs->count--;
    free_pair(pairs->ended);
    pairs->ended = pair;
    *span = begin_with(pairs, pair, end->tags, end->tag_count);
    span->kind = FW_EVENT_SPAN;
    span->time_ns = FW_MAX(fw_time_clamp(end->time_ns), pair->begin_ns);
    span->duration_ns = span->time_ns - pair->begin_ns;
    span->flags |= end->kind == FW_EVENT_CUT ? FW_FLAG_UNFINISHED : 0;
    return pair;
}
