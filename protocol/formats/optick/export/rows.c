/* Spans into rows and blocks. The GUI makes its tree from times alone, so spans that overlap
 * without nesting go to further lanes of their track. */
#include "base/units.h"
#include "formats/optick/export/plan.h"
#include "model/limits.h"

#define BLOCK_NS (4 * FW_MS)
/* The GUI gives no row to a thread whose blocks total 0.1 ms or less. */
#define VISIBLE_NS (101 * FW_US)

enum { ZONE_BYTES = 20, BATCH_BYTES = 4000, MAX_BLOCK_ZONES = 1 << 24 };
enum { HEAD, COLORED, ZONE_COUNT, ZONES, BLOCK_PIECES };
enum { TAG_FLOAT = 1, TAG_U32, TAG_I32, TAG_U64, TAG_VEC3, TAG_TEXT = 8 };

fw_optick_row *fw_optick_add_row(fw_optick_plan *plan, uint32_t track, uint32_t thread) {
    fw_optick_row *row = fw_alloc(sizeof *row);
    *row = (fw_optick_row){(uint32_t)plan->rows.count, track, (uint32_t)plan->lanes[track].count,
                           plan->has_row[thread] ? 0 : thread, .end_ns = INT64_MIN};
    plan->has_row[thread] = true;
    FW_PUSH(plan->rows, row);
    FW_PUSH(plan->lanes[track], row);
    return row;
}

void fw_optick_put_zone(fw_buffer *out, int64_t start_ns, int64_t end_ns, uint32_t description) {
    uint8_t *zone = fw_buffer_room(out, ZONE_BYTES);
    fw_store_le(zone, (uint64_t)start_ns, 8);
    fw_store_le(zone + 8, (uint64_t)end_ns, 8);
    fw_store_le(zone + 16, description, 4);
    out->size += ZONE_BYTES;
}

static void hand_over(fw_optick_plan *plan, const fw_optick_row *row, unsigned piece,
                      fw_buffer *bytes) {
    if (bytes->size)
        fw_sorter_add(plan->sorter, fw_optick_key(FW_OPTICK_PART_BLOCKS, row->position, 0),
                      row->blocks * BLOCK_PIECES + piece, bytes->data, bytes->size);
    bytes->size = 0;
}

static void end_block(fw_optick_plan *plan, fw_optick_row *row, int32_t frame_type) {
    enum { FIELD_BYTES = 40 };
    fw_buffer *item = &plan->item;
    fw_optick_put_envelope(item, FW_OPTICK_BLOCK,
                           FIELD_BYTES + (row->zone_count + row->colored_count) * ZONE_BYTES);
    fw_put_fixed(item, plan->board, 4);
    fw_put_fixed(item, row->position, 4);
    fw_put_fixed(item, UINT32_MAX, 4); /* No fiber. */
    fw_optick_put_zone(item, row->start_ns, row->end_ns, (uint32_t)frame_type);
    fw_put_fixed(item, row->colored_count, 4);
    hand_over(plan, row, HEAD, item);
    hand_over(plan, row, COLORED, &row->colored);
    fw_put_fixed(item, row->zone_count, 4);
    hand_over(plan, row, ZONE_COUNT, item);
    hand_over(plan, row, ZONES, &row->zones);
    plan->start_ns = FW_MIN(plan->start_ns, row->start_ns);
    plan->end_ns = FW_MAX(plan->end_ns, row->end_ns);
    row->covered_ns += (uint64_t)(row->end_ns - row->start_ns);
    row->zone_count = row->colored_count = 0;
    row->blocks++;
}

void fw_optick_add_frame_block(fw_optick_plan *plan, int64_t start_ns, int64_t end_ns) {
    fw_optick_row *row = plan->rows.items[0];
    row->start_ns = start_ns;
    row->end_ns = end_ns;
    row->zone_count = 1;
    fw_optick_put_zone(&row->zones, start_ns, end_ns,
                       fw_optick_frame_description(plan, FW_OPTICK_FRAME_CPU));
    end_block(plan, row, FW_OPTICK_FRAME_CPU);
}

static void put_counted_text(fw_buffer *out, const char *bytes, size_t size) {
    fw_put_fixed(out, size, 4);
    fw_put_bytes(out, bytes, size);
}

/* Gives the list that the value belongs in. */
static uint8_t put_value(fw_buffer *out, const fw_value *value) {
    if (value->kind == FW_VALUE_FLOAT) {
        fw_put_bytes(out, &(float){(float)value->real}, sizeof(float));
        return TAG_FLOAT;
    }
    if (value->kind == FW_VALUE_VEC3) {
        fw_put_bytes(out, value->vec3, sizeof value->vec3);
        return TAG_VEC3;
    }
    if (value->kind != FW_VALUE_INT) {
        bool is_text = value->kind == FW_VALUE_TEXT;
        put_counted_text(out, is_text ? value->text.bytes : "", is_text ? value->text.size : 0);
        return TAG_TEXT;
    }
    int64_t number = value->integer;
    if (number < INT32_MIN) {
        char *digits = fw_format("%lld", (long long)number);
        fw_optick_put_string(out, digits);
        free(digits);
        return TAG_TEXT;
    }
    fw_put_fixed(out, (uint64_t)number, number > UINT32_MAX ? 8 : 4);
    return number > UINT32_MAX ? TAG_U64 : number < 0 ? TAG_I32 : TAG_U32;
}

static void keep_tags(fw_optick_plan *plan, fw_optick_row *row, const fw_event *span) {
    for (size_t i = 0; i < span->tag_count; i++) {
        fw_put_fixed(&plan->item, span->tags[i].key, 4);
        fw_put_u8(&row->waiting_tags, put_value(&plan->item, &span->tags[i].value));
        fw_put_counted(&row->waiting_tags, plan->item.data, plan->item.size);
        plan->item.size = 0;
    }
}

/* A tag belongs to the innermost zone at its time, which is known once the children are. */
static void close_zone(fw_optick_plan *plan, fw_optick_row *row) {
    const fw_optick_open_zone *zone = &row->open.items[--row->open.count];
    int64_t time_ns = zone->tag_ns < zone->end_ns ? zone->tag_ns : zone->start_ns;
    fw_reader tags = fw_reader_of(row->waiting_tags.data, row->waiting_tags.size);
    for (tags.pos = zone->tags_at; fw_reader_left(&tags);) {
        size_t list = fw_read_fixed(&tags, 1);
        fw_reader tag = fw_read_counted(&tags);
        if (row->tag_bytes > FW_OPTICK_MAX_LIST_BYTES) {
            plan->excess_items++;
            continue;
        }
        fw_put_fixed(&plan->item, (uint64_t)time_ns, 8);
        fw_put_bytes(&plan->item, tag.data, tag.size);
        fw_sorter_add(plan->sorter, fw_optick_key(FW_OPTICK_PART_TAGS, row->position, list),
                      (uint64_t)time_ns - (uint64_t)INT64_MIN, plan->item.data, plan->item.size);
        row->tag_counts[list]++;
        row->tag_bytes += plan->item.size;
        plan->item.size = 0;
    }
    row->waiting_tags.size = zone->tags_at;
}

static bool has_room(fw_optick_plan *plan, fw_optick_row *row, const fw_export_event *span) {
    while (row->open.count && row->open.items[row->open.count - 1].end_ns <= span->start_ns)
        close_zone(plan, row);
    if (!row->open.count)
        return true;
    return (span->is_nested || span->event.depth) && row->zone_count < MAX_BLOCK_ZONES &&
           span->event.time_ns <= row->open.items[row->open.count - 1].end_ns;
}

static fw_optick_row *choose_row(fw_optick_plan *plan, const fw_export_event *span) {
    const fw_track_def *track = &plan->export->tracks.items[span->track];
    const fw_optick_rows *lanes = &plan->lanes[span->track];
    /* Track 0 holds no spans in a sound capture, and its first lane is the frames'. */
    for (size_t i = span->track ? 0 : 1; i < lanes->count; i++)
        if (has_room(plan, lanes->items[i], span))
            return lanes->items[i];
    if (lanes->count < FW_OPTICK_MAX_LANES)
        return fw_optick_add_row(plan, span->track,
                                 track->kind == FW_TRACK_THREAD ? track->thread : 0);
    fw_optick_row *last = lanes->items[lanes->count - 1];
    plan->tangled_spans++;
    while (last->open.count)
        close_zone(plan, last);
    return last;
}

void fw_optick_add_span(fw_optick_plan *plan, const fw_export_event *span) {
    fw_optick_row *row = choose_row(plan, span);
    int64_t start_ns = span->start_ns, end_ns = span->event.time_ns;
    if (row->zone_count && start_ns >= row->end_ns &&
        (row->end_ns - row->start_ns >= BLOCK_NS || start_ns - row->end_ns >= BLOCK_NS ||
         row->zone_count >= MAX_BLOCK_ZONES))
        end_block(plan, row, FW_OPTICK_FRAME_NONE);
    if (!row->zone_count++)
        row->start_ns = start_ns;
    row->end_ns = FW_MAX(row->end_ns, end_ns);

    fw_optick_open_zone *parent = row->open.count ? &row->open.items[row->open.count - 1] : NULL;
    if (parent && start_ns <= parent->tag_ns)
        parent->tag_ns = FW_MAX(parent->tag_ns, end_ns + 1);
    /* Not on its very start, where the zone before it may end. */
    FW_PUSH(row->open,
            (fw_optick_open_zone){start_ns, end_ns, start_ns + 1, row->waiting_tags.size});
    keep_tags(plan, row, &span->event);

    uint32_t description = span->event.description;
    fw_optick_put_zone(&row->zones, start_ns, end_ns, description);
    if (fw_optick_color_of(&plan->export->descriptions.items[description])) {
        fw_optick_put_zone(&row->colored, start_ns, end_ns, description);
        row->colored_count++;
    }
    if (row->zones.size >= BATCH_BYTES) {
        hand_over(plan, row, COLORED, &row->colored);
        hand_over(plan, row, ZONES, &row->zones);
    }
}

void fw_optick_finish_row(fw_optick_plan *plan, fw_optick_row *row) {
    while (row->open.count)
        close_zone(plan, row);
    if (!row->zone_count)
        return;
    if (row->covered_ns < VISIBLE_NS)
        row->end_ns = FW_MAX(row->end_ns, fw_time_add(row->start_ns, VISIBLE_NS));
    end_block(plan, row, FW_OPTICK_FRAME_NONE);
}
