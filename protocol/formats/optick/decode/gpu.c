/* GPU zones are given whole, so each waits here for its tags and for the zones inside it. */
#include "formats/optick/decode/state.h"

typedef struct {
    fw_event span;
    FW_ARRAY(fw_tag) tags; /* They own their text. */
} open_zone;

typedef FW_ARRAY(open_zone) queue;

static void give_innermost(fw_optick_decoder *self, uint32_t track, queue *open) {
    open_zone *zone = &open->items[--open->count];
    zone->span.tags = zone->tags.items;
    zone->span.tag_count = zone->tags.count;
    fw_sink_event(self->import->sink, track, &zone->span);
    for (size_t i = 0; i < zone->tags.count; i++)
        if (zone->tags.items[i].value.kind == FW_VALUE_TEXT)
            free((char *)zone->tags.items[i].value.text.bytes);
    free(zone->tags.items);
}

static void give_until(fw_optick_decoder *self, uint32_t track, queue *open, int64_t time_ns) {
    while (open->count && open->items[open->count - 1].span.time_ns <= time_ns)
        give_innermost(self, track, open);
}

static void take_zone(fw_optick_decoder *self, queue *open, int64_t start_ns,
                      const fw_optick_later *later) {
    fw_event span = {FW_EVENT_SPAN, start_ns + later->duration_ns, later->description,
                     .duration_ns = later->duration_ns};
    give_until(self, later->track, open, start_ns);
    /* One that it only overlaps is not its parent. */
    give_until(self, later->track, open, span.time_ns - 1);
    if (open->count == FW_MAX_DEPTH)
        give_innermost(self, later->track, open);
    span.depth = (uint32_t)open->count;
    if (open->count) {
        fw_event *parent = &open->items[open->count - 1].span;
        parent->children_ns += FW_MIN(span.duration_ns, parent->duration_ns - parent->children_ns);
    }
    FW_PUSH(*open, (open_zone){span});
}

static void take_tag(fw_optick_decoder *self, queue *open, int64_t time_ns,
                     const fw_optick_later *later, fw_reader text) {
    give_until(self, later->track, open, time_ns - 1);
    open_zone *zone = open->count ? &open->items[open->count - 1] : NULL;
    if (!zone || zone->tags.count == FW_MAX_EVENT_TAGS) {
        fw_ordering_count_stray_tag(self->ordering);
        return;
    }
    fw_tag tag = {later->description, later->value};
    if (tag.value.kind == FW_VALUE_TEXT)
        tag.value.text.bytes = memcpy(fw_alloc(text.size + 1), text.data, text.size);
    FW_PUSH(zone->tags, tag);
}

void fw_optick_take_gpu(fw_optick_decoder *self, int64_t time_ns, const fw_optick_later *later,
                        fw_reader text) {
    queue *open = fw_map_pointer(&self->gpu_queues, later->track);
    if (!open)
        fw_map_set_pointer(&self->gpu_queues, later->track, open = fw_alloc(sizeof *open));
    if (later->kind == FW_OPTICK_LATER_GPU_ZONE)
        take_zone(self, open, time_ns, later);
    else
        take_tag(self, open, time_ns, later, text);
}

void fw_optick_finish_gpu(fw_optick_decoder *self) {
    FW_MAP_EACH(slot, &self->gpu_queues) {
        give_until(self, (uint32_t)slot->key, slot->pointer, INT64_MAX);
        free(((queue *)slot->pointer)->items);
    }
    fw_map_free_all(&self->gpu_queues);
}
