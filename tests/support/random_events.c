#include "support/random_events.h"

#include <string.h>

static fw_value random_value(fw_dice *dice) {
    static const char text[300] = "any \xff bytes \0 at all";
    fw_value value = {(fw_value_kind)fw_dice_below(dice, FW_VALUE_VEC3 + 1)};
    if (value.kind == FW_VALUE_TEXT) {
        value.text.bytes = text;
        value.text.size = fw_dice_below(dice, sizeof text);
    } else if (value.kind == FW_VALUE_VEC3) {
        for (size_t i = 0; i < 3; i++)
            value.vec3[i] = (float)fw_dice_below(dice, 2000) / 7 - 100;
    } else if (value.kind != FW_VALUE_NONE) { /* As a double, any bits: NaN too. */
        value.integer = (int64_t)fw_dice_sized(dice, 64);
    }
    return value;
}

static uint64_t sometimes(fw_dice *dice, unsigned bits) {
    return fw_dice_below(dice, 3) ? 0 : fw_dice_sized(dice, bits);
}

fw_event fw_random_event(fw_dice *dice, int64_t time_ns) {
    static fw_tag tags[3];
    static uint32_t stack[7];
    fw_event event = {FW_EVENT_TAG + fw_dice_below(dice, FW_EVENT_FIBER - FW_EVENT_TAG + 1),
                      time_ns, .tags = tags, .stack = stack};
    event.description = (uint32_t)sometimes(dice, 18);
    event.flags = (uint32_t)sometimes(dice, 32);
    event.thread = (uint32_t)sometimes(dice, 24);
    event.other_thread = (uint32_t)sometimes(dice, 24);
    event.state = (fw_thread_state)sometimes(dice, 2);
    event.duration_ns = (int64_t)sometimes(dice, 50);
    event.submit_lead_ns = (int64_t)sometimes(dice, 40);
    event.queue_lead_ns = -(int64_t)sometimes(dice, 40);
    event.link = sometimes(dice, 64);
    event.depth = (uint32_t)sometimes(dice, 8);
    event.children_ns = (int64_t)sometimes(dice, 40);
    event.value = random_value(dice);
    event.tag_count = (size_t)sometimes(dice, 2);
    for (size_t i = 0; i < event.tag_count; i++) {
        tags[i].key = (uint32_t)fw_dice_sized(dice, 18);
        tags[i].value = random_value(dice);
    }
    event.stack_depth = (size_t)sometimes(dice, 3);
    for (size_t i = 0; i < event.stack_depth; i++)
        stack[i] = (uint32_t)fw_dice_sized(dice, 24);
    return event;
}

void fw_random_block(fw_dice *dice, size_t count, fw_block *block) {
    fw_block_clear(block);
    block->track = 1 + (uint32_t)fw_dice_sized(dice, 24);
    block->kind = (fw_track_kind)fw_dice_below(dice, FW_TRACK_CUSTOM + 1);
    block->thread = (uint32_t)fw_dice_sized(dice, 24);
    unsigned id_bits = fw_dice_below(dice, 19), step_bits = fw_dice_below(dice, 30);
    unsigned unit_shift = fw_dice_below(dice, 3) * fw_dice_below(dice, 8);
    uint32_t choices = 2 + fw_dice_below(dice, 3); /* With 2, only zones. */
    int64_t time_ns = (int64_t)fw_dice_sized(dice, 61) - (INT64_C(1) << 40);
    block->open.count = 0;
    for (uint32_t left = fw_dice_below(dice, 4); left; left--) {
        fw_open_span span = {1 + (uint32_t)fw_dice_sized(dice, id_bits), time_ns};
        span.children_ns = (int64_t)fw_dice_sized(dice, 20);
        time_ns += span.children_ns + (int64_t)fw_dice_sized(dice, 20);
        FW_PUSH(block->open, span);
    }
    for (size_t depth = block->open.count; block->count < count;) {
        time_ns += (int64_t)(fw_dice_sized(dice, step_bits) << unit_shift);
        uint32_t choice = fw_dice_below(dice, choices);
        fw_event event = {fw_dice_below(dice, 20) ? FW_EVENT_END : FW_EVENT_CUT, time_ns};
        if (choice > 1) {
            event = fw_random_event(dice, time_ns - (int64_t)sometimes(dice, 30));
        } else if (!depth || (choice && depth < FW_MAX_DEPTH)) {
            event = (fw_event){FW_EVENT_BEGIN, time_ns, 1 + (uint32_t)fw_dice_sized(dice, id_bits)};
            depth++;
        } else {
            depth--;
        }
        fw_block_add(block, &event);
    }
}

static bool same_bytes(const void *a, const void *b, size_t size) {
    return !size || memcmp(a, b, size) == 0;
}

static bool values_equal(const fw_value *a, const fw_value *b) {
    if (a->kind != b->kind)
        return false;
    if (a->kind == FW_VALUE_TEXT)
        return a->text.size == b->text.size &&
               same_bytes(a->text.bytes, b->text.bytes, a->text.size);
    if (a->kind == FW_VALUE_VEC3)
        return same_bytes(a->vec3, b->vec3, sizeof a->vec3);
    return a->kind == FW_VALUE_NONE || a->integer == b->integer;
}

bool fw_events_equal(const fw_event *a, const fw_event *b) {
    bool equal = a->kind == b->kind && a->time_ns == b->time_ns &&
                 a->description == b->description && a->flags == b->flags &&
                 a->thread == b->thread && a->other_thread == b->other_thread &&
                 a->state == b->state && a->duration_ns == b->duration_ns &&
                 a->submit_lead_ns == b->submit_lead_ns && a->queue_lead_ns == b->queue_lead_ns &&
                 a->link == b->link && a->depth == b->depth && a->children_ns == b->children_ns &&
                 values_equal(&a->value, &b->value) && a->tag_count == b->tag_count &&
                 a->stack_depth == b->stack_depth &&
                 same_bytes(a->stack, b->stack, a->stack_depth * sizeof *a->stack);
    for (size_t i = 0; equal && i < a->tag_count; i++)
        equal =
            a->tags[i].key == b->tags[i].key && values_equal(&a->tags[i].value, &b->tags[i].value);
    return equal;
}

bool fw_blocks_equal(const fw_block *a, const fw_block *b) {
    bool equal = a->track == b->track && a->kind == b->kind && a->thread == b->thread &&
                 a->count == b->count && a->open.count == b->open.count &&
                 fw_span_stack_shared(&a->open, &b->open) == a->open.count &&
                 same_bytes(a->tokens, b->tokens, a->count * sizeof *a->tokens) &&
                 same_bytes(a->times, b->times, a->count * sizeof *a->times) &&
                 a->payloads.size == b->payloads.size &&
                 same_bytes(a->payloads.data, b->payloads.data, a->payloads.size);
    for (size_t i = 0; equal && i < a->open.count; i++)
        equal = a->open.items[i].children_ns == b->open.items[i].children_ns;
    return equal;
}
