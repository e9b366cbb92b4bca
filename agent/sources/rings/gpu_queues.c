#include <string.h>

#include "base/text.h"
#include "sources/rings/gpu.h"

enum { MAX_QUEUES = 4096, LINK_BITS = 40 };

static void name_track(fw_region_reader *reader, fw_game_queue *queue, uint32_t token) {
    fw_scene *scene = reader->game->scene;
    fw_site_copy site;
    bool named = fw_mapping_describe(&reader->mapping, token, &site) && *site.def.name;
    fw_track_def track = {queue->track, FW_TRACK_GPU_QUEUE, named ? site.def.name : "GPU",
                          reader->game->target->process};
    if (queue->track)
        fw_sink_define(scene->sink, &(fw_definition){FW_DEFINE_TRACK, .track = track});
    else
        queue->track = fw_board_add_track(&scene->board, &track);
    queue->name_token = token;
    FW_TEXT_SET(queue->name, track.name);
}

fw_game_queue *fw_queue_of(fw_region_reader *reader, uint64_t id) {
    fw_region_queue def;
    if (id > FW_LAST_QUEUE)
        return NULL;
    memcpy(&def, &reader->mapping.shared->descriptions[id], sizeof def);
    FW_FENCE(ACQUIRE); /* The name's text was stored before its token. */
    fw_game_queue *queue = fw_map_pointer(&reader->queues, id);
    if (!queue) {
        if (def.magic != FW_QUEUE_MAGIC || reader->queues.count == MAX_QUEUES)
            return NULL;
        queue = fw_alloc(sizeof *queue);
        fw_gpu_clock_init(&queue->clock, def.ns_per_tick, def.valid_bits);
        fw_map_set_pointer(&reader->queues, id, queue);
    }
    if (!queue->track || queue->name_token != def.name)
        name_track(reader, queue, def.name);
    return queue;
}

void fw_queue_calibrate(fw_region_reader *reader, const uint64_t *words) {
    fw_game_queue *queue = fw_queue_of(reader, words[0]);
    if (queue)
        fw_gpu_clock_calibrate(&queue->clock, words[1], (int64_t)words[2], words[3] != 0);
}

void fw_queue_lose(fw_region_reader *reader, const fw_game_queue *queue, int64_t time_ns,
                   uint64_t count, const char *reason) {
    fw_sink_gap(reader->game->scene->sink,
                &(fw_gap){queue ? queue->track : 0, time_ns, time_ns, fw_reader_loss(reader, count),
                          *reason ? reason : "the game could not measure its GPU work"});
}

void fw_queues_close(fw_region_reader *reader) {
    fw_sink *sink = reader->game->scene->sink;
    FW_MAP_EACH(slot, &reader->queues) {
        sink->ops->close_track(sink, ((fw_game_queue *)slot->pointer)->track);
    }
    fw_map_free_all(&reader->queues);
}

void fw_take_notes(fw_region_reader *reader) {
    for (; reader->notes_taken < FW_NOTES; reader->notes_taken++) {
        fw_site_copy site;
        uint32_t token = FW_LOAD(reader->mapping.shared->notes[reader->notes_taken], ACQUIRE);
        if (!fw_mapping_describe(&reader->mapping, token, &site))
            return;
        fw_board_warn(&reader->game->scene->board, "%s", site.def.name);
    }
}

uint64_t fw_link_of(fw_region_reader *reader, uint64_t link) {
    if (!link)
        return 0;
    if (!reader->link_range)
        reader->link_range = ++reader->game->scene->link_ranges;
    return ((uint64_t)(reader->link_range - 1) << LINK_BITS) + link % (UINT64_C(1) << LINK_BITS);
}
