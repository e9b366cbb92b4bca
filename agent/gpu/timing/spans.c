#include "spans.h"

#include <string.h>

static const char *const categories[] = {
    [FW_SPAN_SUBMIT] = "submit",
    [FW_SPAN_QUEUE_LABEL] = "label",
    [FW_SPAN_PRIMARY] = "command buffer",
    [FW_SPAN_SECONDARY] = "command buffer",
    [FW_SPAN_PASS] = "pass",
    [FW_SPAN_LABEL] = "label",
    [FW_SPAN_DRAW] = "draw",
};

/* Returns NULL if it is too deep. A span without a category is a lost one. */
static fw_gpu_span *open_span(fw_span_builder *builder, fw_span_kind kind, const char *name) {
    if (builder->depth == FW_MAX_SPAN_DEPTH) {
        builder->too_deep[kind]++;
        builder->lost++;
        builder->loss_reason = "spans are nested too deeply";
        return NULL;
    }
    FW_PUSH(builder->spans, (fw_gpu_span){.name = name,
                                          .category = categories[kind],
                                          .begin = builder->ticks,
                                          .depth = (unsigned)builder->depth});
    builder->open[builder->depth++] = (fw_open_span){builder->spans.count - 1, kind};
    return &builder->spans.items[builder->spans.count - 1];
}

static void pop_to(fw_span_builder *builder, size_t depth) {
    while (builder->depth > depth)
        builder->spans.items[builder->open[--builder->depth].span].end = builder->ticks;
}

/* Closes the span at `depth`. The labels still open inside it are cut, and put in `labels`. */
static void cut_at(fw_span_builder *builder, size_t depth) {
    builder->labels.count = 0;
    for (size_t i = depth + 1; i < builder->depth; i++)
        if (builder->open[i].kind == FW_SPAN_LABEL && !builder->open[i].has_ended)
            FW_PUSH(builder->labels, builder->spans.items[builder->open[i].span].name);
    pop_to(builder, depth);
}

static void reopen_labels(fw_span_builder *builder) {
    for (size_t i = 0; i < builder->labels.count; i++)
        open_span(builder, FW_SPAN_LABEL, builder->labels.items[i]);
    builder->labels.count = 0;
}

static void close_span(fw_span_builder *builder, const fw_step *step) {
    if (builder->too_deep[step->kind] > 0) {
        builder->too_deep[step->kind]--;
        return;
    }
    size_t at = builder->depth;
    while (at > 0 && (builder->open[at - 1].kind != step->kind || builder->open[at - 1].has_ended))
        at--;
    if (at-- == 0)
        return; /* It began before the recording did. */
    if (step->stamp == FW_STAMP_LOST)
        builder->spans.items[builder->open[at].span].category = NULL;
    if (step->kind == FW_SPAN_LABEL)
        builder->open[at].has_ended = true;
    else
        cut_at(builder, at);
    while (builder->depth > 0 && builder->open[builder->depth - 1].has_ended)
        pop_to(builder, builder->depth - 1);
    reopen_labels(builder);
}

static void describe(fw_span_builder *builder, fw_gpu_span *span, const fw_step *step,
                     const uint64_t *results) {
    if (step->stamp == FW_STAMP_LOST)
        span->category = NULL;
    span->recorded_by = step->call;
    span->has_pre_start = step->pre_start >= 0;
    if (span->has_pre_start)
        span->pre_start = results[step->pre_start];
    for (size_t i = 0; step->keys && step->keys[i]; i++, span->tag_count++)
        FW_PUSH(builder->tags, (fw_gpu_tag){step->keys[i], NULL, step->values[i]});
}

static void play(fw_span_builder *builder, const fw_script *script, const uint64_t *results) {
    const fw_step *steps = script->steps.items;
    if (script->loss_reason)
        builder->loss_reason = script->loss_reason;
    for (size_t i = 0; i < script->steps.count; i++) {
        /* Without a stamp, a span begins with the first thing in it and ends with the last. */
        size_t timed = i;
        while (steps[timed].stamp == FW_STAMP_FORBIDDEN && !steps[timed].is_end &&
               timed + 1 < script->steps.count)
            timed++;
        if (steps[timed].stamp >= 0)
            builder->ticks = results[steps[timed].stamp];
        if (steps[i].is_end) {
            close_span(builder, &steps[i]);
            continue;
        }
        fw_gpu_span *span = open_span(builder, steps[i].kind, script->text.items + steps[i].name);
        if (span)
            describe(builder, span, &steps[i], results);
    }
}

static void build(fw_span_builder *builder, const fw_flight *flight) {
    const uint64_t *stamp = flight->results + FW_RESULT_FIRST_STAMP;
    builder->ticks = *stamp;
    open_span(builder, FW_SPAN_SUBMIT, "Submit");
    const char *label = flight->text.items;
    for (size_t i = 0; i < flight->label_count; i++, label += strlen(label) + 1)
        open_span(builder, FW_SPAN_QUEUE_LABEL, label);
    size_t buffer_depth = builder->depth;
    for (size_t i = 0; i < flight->entries.count; i++) {
        const fw_flight_entry *entry = &flight->entries.items[i];
        if (!entry->script)
            builder->labels.count = 0; /* It may end them unseen. */
        if (entry->has_stamp_before) {
            open_span(builder, FW_SPAN_PRIMARY, flight->text.items + entry->name);
            reopen_labels(builder);
        }
        if (entry->script)
            play(builder, entry->script, flight->results + entry->first_result);
        if (i + 1 == flight->entries.count || entry[1].has_stamp_before) {
            builder->ticks = *++stamp;
            cut_at(builder, buffer_depth);
        }
    }
    pop_to(builder, 0);
}

/* Takes out the lost spans, whose children move up, and points the others at their tags. */
static void finish(fw_span_builder *builder) {
    unsigned depths[FW_MAX_SPAN_DEPTH + 1];
    depths[0] = 0; /* A parent comes first, and sets its children's. */
    size_t kept = 0, tag = 0;
    for (size_t i = 0; i < builder->spans.count; i++) {
        fw_gpu_span span = builder->spans.items[i];
        span.tags = span.tag_count ? builder->tags.items + tag : NULL;
        tag += span.tag_count;
        depths[span.depth + 1] = depths[span.depth] + (span.category != NULL);
        span.depth = depths[span.depth];
        if (span.category)
            builder->spans.items[kept++] = span;
    }
    builder->lost += builder->spans.count - kept;
    builder->spans.count = kept;
}

static void take_carried_labels(fw_span_builder *builder, const fw_flight *flight) {
    /* They may have ended in a flight that was not timed. */
    if (flight->serial != builder->last_serial + 1 ||
        flight->submit.recording != builder->last_recording) {
        builder->carried.count = 0;
        memset(builder->too_deep, 0, sizeof builder->too_deep);
    }
    builder->last_serial = flight->serial;
    builder->last_recording = flight->submit.recording;
    builder->labels.count = 0;
    const fw_names *carried = &builder->carried;
    for (size_t at = 0; at < carried->count; at += strlen(carried->items + at) + 1)
        FW_PUSH(builder->labels, carried->items + at);
}

static void carry_labels(fw_span_builder *builder) {
    fw_names carried = {0};
    for (size_t i = 0; i < builder->labels.count; i++)
        fw_names_add(&carried, builder->labels.items[i]);
    free(builder->carried.items);
    builder->carried = carried;
}

void fw_spans_report(fw_span_builder *builder, fw_gpu_queue_id track, const fw_flight *flight) {
    builder->spans.count = builder->tags.count = 0;
    builder->lost = 0;
    take_carried_labels(builder, flight);
    build(builder, flight);
    finish(builder);
    fw_gpu_spans(track, flight->submit, builder->spans.items, builder->spans.count);
    if (builder->lost > 0)
        fw_gpu_lost(track, builder->lost, builder->loss_reason);
    carry_labels(builder);
}

void fw_span_builder_free(fw_span_builder *builder) {
    free(builder->carried.items);
    free(builder->spans.items);
    free(builder->tags.items);
    free(builder->labels.items);
}
