/* What `top` shows: the answers to a few queries about the end of a recording. */
#pragma once
#include "ask/question.h"

enum { FW_VIEW_HITCHES = 8 };

typedef struct {
    int64_t start_ns, duration_ns;
    char cause[512];
} fw_seen_hitch;

/* Set the first three members, and zero the rest. */
typedef struct {
    int64_t window_ns;
    const char *set, *frames_from; /* May be NULL. */

    fw_json_value *info, *frames, *zones, *threads;
    int64_t from_ns, to_ns;
    bool has_ended;
    fw_seen_hitch hitches[FW_VIEW_HITCHES]; /* The newest first. */
    size_t hitch_count;
} fw_view;

/* `source` is a question that lacks its query. On failure the view stays as it was. */
bool fw_view_refresh(fw_view *view, const fw_question *source, fw_error *err);
void fw_view_free(fw_view *view);

/* Prints it to fit; `rows` is 0 for plain lines that scroll. `footer` may be NULL. */
void fw_view_draw(const fw_view *view, size_t columns, size_t rows, const char *footer);
