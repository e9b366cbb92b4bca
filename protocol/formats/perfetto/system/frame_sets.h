/* The frame sets of layers and displays, and the tags that the system's parts all write. */
#pragma once
#include <string.h>

#include "formats/perfetto/system.pb-c.h"
#include "model/board.h"
#include "model/limits.h"

enum { FW_PERFETTO_MAX_LAYER_SETS = 512 };

/* Zeroed but for `board`, it is ready; free `by_name` with fw_map_free_all(). */
typedef struct {
    fw_board *board;
    fw_map by_name;
} fw_perfetto_frame_sets;

/* Frames come in the order of their ends. Each counts from the end of the last, so that their
 * rate is the one that was seen, unless the layer was idle between them. */
void fw_perfetto_add_frame(fw_perfetto_frame_sets *sets, const fw_track_def *set, int64_t start_ns,
                           int64_t end_ns);

typedef struct {
    fw_board *board;
    size_t count;
    fw_tag items[FW_MAX_EVENT_TAGS];
} fw_perfetto_tags;

static inline void fw_perfetto_tag(fw_perfetto_tags *tags, const char *key, fw_value value) {
    if (tags->count < FW_MAX_EVENT_TAGS)
        tags->items[tags->count++] = (fw_tag){fw_board_key(tags->board, key), value};
}

static inline void fw_perfetto_tag_number(fw_perfetto_tags *tags, const char *key, int64_t number) {
    fw_perfetto_tag(tags, key, (fw_value){FW_VALUE_INT, .integer = number});
}

/* NULL adds nothing. */
static inline void fw_perfetto_tag_text(fw_perfetto_tags *tags, const char *key, const char *text) {
    if (text)
        fw_perfetto_tag(
            tags, key, (fw_value){FW_VALUE_TEXT, .text = {text, strnlen(text, FW_MAX_TEXT_BYTES)}});
}
