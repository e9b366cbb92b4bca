/* Optick's records begin with their sizes and go thread by thread, and events come in time order.
 * So one pass puts the encoded items of every list into a sorter and counts them; the records are
 * then written around what the sorter gives back. */
#pragma once
#include "base/map.h"
#include "base/sorter.h"
#include "formats/optick/export/export.h"

enum {
    FW_OPTICK_FRAME_LISTS = 3,
    FW_OPTICK_TAG_LISTS = 9,
    FW_OPTICK_MAX_LANES = 256,
    /* The GUI reads a record into one array. */
    FW_OPTICK_MAX_LIST_BYTES = 1 << 30,
};

/* In the order of writing. */
typedef enum {
    FW_OPTICK_PART_LENGTHS,
    FW_OPTICK_PART_FRAMES,
    FW_OPTICK_PART_BLOCKS,
    FW_OPTICK_PART_TAGS,
    FW_OPTICK_PART_SWITCHES,
    FW_OPTICK_PART_STACKS,
} fw_optick_part;

static inline int64_t fw_optick_key(fw_optick_part part, size_t row, size_t list) {
    return (int64_t)((uint64_t)part << 48 | (uint64_t)row << 4 | list);
}

typedef struct {
    uint64_t count, bytes;
} fw_optick_list;

typedef struct {
    int64_t start_ns, end_ns;
    int64_t tag_ns; /* The first moment that none of its children covers, so far. */
    size_t tags_at; /* In its row's `waiting_tags`. */
} fw_optick_open_zone;

/* An entry of the board's thread table: one lane of a track. */
typedef struct {
    uint32_t position, track, lane;
    uint32_t thread; /* 0 for a storage. */
    FW_ARRAY(fw_optick_open_zone) open;
    fw_buffer waiting_tags;
    uint64_t tag_counts[FW_OPTICK_TAG_LISTS];
    uint64_t tag_bytes;
    uint64_t blocks, covered_ns;
    /* The block in the making, and the end of it that the sorter does not have yet. */
    int64_t start_ns, end_ns;
    uint64_t zone_count, colored_count;
    fw_buffer zones, colored;
} fw_optick_row;

typedef FW_ARRAY(fw_optick_row *) fw_optick_rows;

typedef struct {
    fw_export *export;
    uint32_t board;
    fw_sorter *sorter;
    fw_buffer item;
    fw_optick_rows rows;
    fw_optick_rows *lanes; /* By track. The frames' row is on track 0. */
    bool *has_row;         /* By thread. */
    uint64_t *addresses;   /* By symbol. */
    FW_ARRAY(const char *) modules;
    fw_optick_list lengths, frames[FW_OPTICK_FRAME_LISTS], switches, stacks;
    int64_t start_ns, end_ns;
    uint32_t cpus;
    uint64_t tangled_spans, other_frames, waiting_samples, far_switches, excess_items;
} fw_optick_plan;

/* The frames of each list are described just after the capture's own descriptions. */
static inline uint32_t fw_optick_frame_description(const fw_optick_plan *plan, size_t list) {
    return (uint32_t)(plan->export->descriptions.count + list);
}

/* Each module gets a made-up stretch of addresses. */
#define FW_OPTICK_MODULE_BYTES (UINT64_C(1) << 36)
static inline uint64_t fw_optick_module_base(size_t module) {
    return (module + 1) * FW_OPTICK_MODULE_BYTES;
}

/* plan.c. Reads all the events, and warns of what is left out. */
void fw_optick_plan_make(fw_optick_plan *plan, fw_export *export, uint32_t board);
void fw_optick_plan_free(fw_optick_plan *plan);
uint32_t fw_optick_color_of(const fw_description_def *description);

/* rows.c */
fw_optick_row *fw_optick_add_row(fw_optick_plan *plan, uint32_t track, uint32_t thread);
void fw_optick_add_span(fw_optick_plan *plan, const fw_export_event *span);
void fw_optick_add_frame_block(fw_optick_plan *plan, int64_t start_ns, int64_t end_ns);
void fw_optick_finish_row(fw_optick_plan *plan, fw_optick_row *row);
void fw_optick_put_zone(fw_buffer *out, int64_t start_ns, int64_t end_ns, uint32_t description);

/* tables.c: payloads, after the board's id. */
void fw_optick_put_board(fw_buffer *out, const fw_optick_plan *plan);
void fw_optick_put_symbols(fw_buffer *out, const fw_optick_plan *plan);
/* The pairs of the summary. */
void fw_optick_put_facts(fw_buffer *out, const fw_export *export);
bool fw_optick_is_from_windows(const fw_export *export);
