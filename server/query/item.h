/* An event as users see it: a span is whole, with its tags, however many blocks it crosses. */
#pragma once
#include "store/contents.h"

typedef enum {
    FW_ITEM_ZONE,
    FW_ITEM_GPU,
    FW_ITEM_INSTANT,
    FW_ITEM_COUNTER,
    FW_ITEM_SWITCH,
    FW_ITEM_WAKEUP,
    FW_ITEM_SAMPLE,
    FW_ITEM_GAP,
    FW_ITEM_LOCK_WAIT,
    FW_ITEM_ALLOCATION,
    FW_ITEM_KINDS
} fw_item_kind;

enum {
    FW_ALL_ITEMS = (1 << FW_ITEM_KINDS) - 1,
    FW_MAX_ITEM_TAGS = 1 << 16,
    FW_MAX_ITEM_LINKS = 1 << 16
};

/* Ids are those of `stream`. */
typedef struct {
    fw_item_kind kind;
    const fw_stream *stream;
    uint32_t track, thread, description;
    int64_t start_ns, duration_ns; /* From the capture's start. */
    uint32_t depth;
    bool unfinished;
    /* Zeroed for a nested span. A gap has its reason in `value` and its count in `link`. */
    const fw_event *event;
    const fw_tag *tags;
    size_t tag_count;
    uint64_t more_tags;    /* Past FW_MAX_ITEM_TAGS. */
    const uint64_t *links; /* Of the whole spans that a zone asked for. */
    size_t link_count;
    uint64_t more_links;
} fw_item;
