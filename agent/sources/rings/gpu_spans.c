/* A parent comes before its children, and is stored before them too. Its self time is known only
 * after them, so the spans under one outermost span are held until it is whole. */
#include <string.h>

#include "base/units.h"
#include "model/limits.h"
#include "sources/rings/gpu.h"

enum { DEPTHS = 256, MAX_HELD_BYTES = 64 << 20 };
/* What a clock may be wrong by: before a warning, and before its times are not believed. */
#define SMALL_ERROR_NS FW_MS
#define LARGE_ERROR_NS FW_SECOND

typedef struct {
    int64_t begin_ns, end_ns, taken_up_ns, children_ns;
    uint64_t link;
    uint32_t depth, text_bytes;
} held_span;

typedef struct {
    uint64_t given_depth;
    int64_t begin_ns, end_ns;
    int64_t covered_ns; /* Children may overlap: those so far reach up to here. */
    size_t held;        /* Its place + 1, or 0 if it is stored already. */
} open_span;

struct fw_arriving_submit {
    fw_game_queue *queue;
    uint64_t spans_left, link;
    uint32_t thread;
    int64_t submit_ns; /* 0 if it is not known. */
    int64_t handed_in_ns;
    int64_t shift_ns; /* What keeps its spans from starting before it. */
    uint64_t outermost_ticks;
    const char *refusal; /* Why the outermost span, and all in it, has no time. */
    const char *lost_because;
    uint64_t lost;
    FW_ARRAY(open_span) open;
    FW_ARRAY(held_span) held;
    fw_buffer texts;
};

/* NULL if no NUL is left. */
static const char *next_text(const char **at, const char *end) {
    const char *text = *at, *nul = memchr(text, 0, (size_t)(end - text));
    *at = nul ? nul + 1 : end;
    return nul ? text : NULL;
}

static bool next_tag(fw_board *board, const char **at, const char *end, fw_tag *tag) {
    const char *key = next_text(at, end);
    if (!key || *at == end)
        return false;
    bool is_text = *(*at)++;
    if (is_text) {
        const char *text = next_text(at, end);
        if (!text)
            return false;
        tag->value = (fw_value){FW_VALUE_TEXT, .text = {text, strlen(text)}};
    } else {
        tag->value = (fw_value){FW_VALUE_INT};
        if ((size_t)(end - *at) < sizeof tag->value.integer)
            return false;
        memcpy(&tag->value.integer, *at, sizeof tag->value.integer);
        *at += sizeof tag->value.integer;
    }
    tag->key = fw_board_key(board, key);
    return true;
}

static void store_span(fw_scene *scene, const fw_arriving_submit *submit, const held_span *span,
                       const char *text) {
    const char *end = text + span->text_bytes;
    const char *name = next_text(&text, end), *category = next_text(&text, end);
    fw_description_def def = {.name = name && *name ? name : "(unnamed)", .category = category};
    fw_tag tags[FW_GPU_TAGS];
    fw_event event = {FW_EVENT_SPAN,
                      span->end_ns,
                      fw_board_describe(&scene->board, &def),
                      submit->queue->clock.is_estimate ? FW_FLAG_ESTIMATED : 0,
                      submit->thread,
                      .duration_ns = span->end_ns - span->begin_ns,
                      .submit_lead_ns = submit->submit_ns ? span->begin_ns - submit->submit_ns : 0,
                      .queue_lead_ns = span->begin_ns - span->taken_up_ns,
                      .link = span->link,
                      .depth = span->depth,
                      .children_ns = span->children_ns,
                      .tags = tags};
    while (event.tag_count < FW_GPU_TAGS &&
           next_tag(&scene->board, &text, end, &tags[event.tag_count]))
        event.tag_count++;
    fw_sink_event(scene->sink, submit->queue->track, &event);
}

static void store_held(fw_region_reader *reader, fw_arriving_submit *submit) {
    fw_scene *scene = reader->game->scene;
    if (submit->held.count && submit->queue->clock.is_estimate)
        fw_board_note(&scene->board,
                      "the clock of GPU queue %s is an estimate: its spans have the right lengths, "
                      "but may lie early or late",
                      submit->queue->name);
    for (size_t i = 0, offset = 0; i < submit->held.count; i++) {
        const held_span *span = &submit->held.items[i];
        store_span(scene, submit, span, (const char *)submit->texts.data + offset);
        offset += span->text_bytes;
    }
    for (size_t i = 0; i < submit->open.count; i++)
        submit->open.items[i].held = 0;
    reader->held_gpu_bytes -= submit->held.count * sizeof(held_span) + submit->texts.size;
    free(submit->held.items);
    memset(&submit->held, 0, sizeof submit->held);
    fw_buffer_free(&submit->texts);
}

void fw_submit_end(fw_region_reader *reader, fw_ring_reader *ring) {
    fw_arriving_submit *submit = ring->submit;
    if (!submit)
        return;
    store_held(reader, submit);
    if (submit->lost)
        fw_queue_lose(reader, submit->queue, submit->handed_in_ns, submit->lost,
                      submit->lost_because);
    free(submit->open.items);
    free(submit);
    ring->submit = NULL;
}

static uint32_t submitter(fw_game *game, uint32_t tid, int64_t time_ns) {
    const fw_thread *thread =
        tid ? fw_thread_find(&game->scene->threads, fw_game_outer_tid(game, tid), time_ns) : NULL;
    return thread && thread->process == game->target->process ? thread->id : 0;
}

void fw_submit_begin(fw_region_reader *reader, fw_ring_reader *ring, const uint64_t *words,
                     int64_t time_ns) {
    fw_submit_end(reader, ring);
    int64_t submit_ns = FW_MIN((int64_t)words[3], reader->latest_ns);
    if (!words[1] || (submit_ns && submit_ns < reader->attached_ns))
        return; /* It was marked in an earlier recording. */
    ring->submit = fw_alloc(sizeof *ring->submit);
    *ring->submit = (fw_arriving_submit){fw_queue_of(reader, words[0]),
                                         words[1],
                                         fw_link_of(reader, words[2]),
                                         submitter(reader->game, (uint32_t)words[4], submit_ns),
                                         submit_ns,
                                         time_ns};
}

/* Gives the reason if it cannot. */
static const char *place_outermost(fw_region_reader *reader, fw_arriving_submit *submit,
                                   const uint64_t *words, open_span *span) {
    if (!submit->queue)
        return "GPU spans named a queue that is not known, or one too many";
    const fw_gpu_clock *clock = &submit->queue->clock;
    int64_t ns, near_ns = submit->submit_ns ? submit->submit_ns : submit->handed_in_ns;
    if (!fw_gpu_clock_ns(clock, words[0], near_ns, &ns))
        return "GPU spans came before their queue was calibrated";
    /* Moving it keeps its length. A lead of 0 would mean that the submit is not known. */
    int64_t early_ns = submit->submit_ns ? submit->submit_ns + 1 - ns : 0;
    bool is_stray = early_ns > LARGE_ERROR_NS;
    span->begin_ns = ns + FW_MAX(early_ns, submit->shift_ns);
    span->end_ns = span->begin_ns + fw_gpu_clock_length_ns(clock, words[0], words[1]);
    if (is_stray || span->begin_ns < reader->attached_ns ||
        span->end_ns > submit->handed_in_ns + LARGE_ERROR_NS)
        return "GPU timestamps did not fit their queue's calibration";
    if (early_ns > SMALL_ERROR_NS && !clock->is_estimate)
        fw_board_warn(&reader->game->scene->board,
                      "spans of GPU queue %s began before their submit, and were moved after it: "
                      "its calibration is off",
                      submit->queue->name);
    submit->shift_ns = span->begin_ns - ns;
    submit->outermost_ticks = words[0];
    return NULL;
}

/* From the outermost's start, so that a calibration that comes meanwhile cannot part them. */
static int64_t time_inside(const fw_arriving_submit *submit, const open_span *parent,
                           uint64_t ticks) {
    int64_t ns = submit->open.items[0].begin_ns +
                 fw_gpu_clock_length_ns(&submit->queue->clock, submit->outermost_ticks, ticks);
    return FW_MIN(FW_MAX(ns, parent->begin_ns), parent->end_ns);
}

static void place_child(fw_arriving_submit *submit, const uint64_t *words, open_span *span) {
    open_span *parent = &submit->open.items[submit->open.count - 1];
    span->begin_ns = time_inside(submit, parent, words[0]);
    span->end_ns = FW_MAX(time_inside(submit, parent, words[1]), span->begin_ns);
    if (span->end_ns <= parent->covered_ns || !parent->held)
        return;
    submit->held.items[parent->held - 1].children_ns +=
        span->end_ns - FW_MAX(span->begin_ns, parent->covered_ns);
    parent->covered_ns = span->end_ns;
}

static void hold(fw_region_reader *reader, fw_arriving_submit *submit, const uint64_t *words,
                 const fw_value *text, open_span *span) {
    int64_t earliest_ns = FW_MAX(submit->submit_ns, reader->attached_ns);
    int64_t waited_ns = fw_gpu_clock_length_ns(&submit->queue->clock, words[2], words[0]);
    FW_PUSH(submit->held,
            (held_span){span->begin_ns, span->end_ns,
                        FW_MAX(span->begin_ns - waited_ns, earliest_ns),
                        .link = words[4] ? fw_link_of(reader, words[4]) : submit->link,
                        .depth = (uint32_t)submit->open.count,
                        .text_bytes = (uint32_t)text->text.size + 1});
    fw_put_bytes(&submit->texts, text->text.bytes, text->text.size);
    fw_put_u8(&submit->texts, 0);
    reader->held_gpu_bytes += sizeof(held_span) + text->text.size + 1;
    span->held = submit->held.count;
}

void fw_submit_add(fw_region_reader *reader, fw_ring_reader *ring, const uint64_t *words,
                   const fw_value *text) {
    fw_arriving_submit *submit = ring->submit;
    if (!submit)
        return;
    open_span span = {.given_depth = FW_MIN(words[3], DEPTHS - 1)};
    while (submit->open.count &&
           submit->open.items[submit->open.count - 1].given_depth >= span.given_depth)
        submit->open.count--;
    if (!submit->open.count) {
        store_held(reader, submit);
        submit->refusal = place_outermost(reader, submit, words, &span);
    } else if (!submit->refusal) {
        place_child(submit, words, &span);
    }
    if (submit->refusal) {
        submit->lost++;
        submit->lost_because = submit->refusal;
    } else {
        hold(reader, submit, words, text, &span);
    }
    FW_PUSH(submit->open, span);
    if (!--submit->spans_left) {
        fw_submit_end(reader, ring);
    } else if (reader->held_gpu_bytes > MAX_HELD_BYTES) {
        fw_board_warn(
            &reader->game->scene->board,
            "a GPU span has over 64 MiB of spans inside it, so its self time is too long");
        store_held(reader, submit);
    }
}
