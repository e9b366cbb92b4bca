#include "top/view.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"

/* The kernel's events arrive after the frame's, and a hitch is explained only once. */
#define SETTLE_NS (500 * FW_MS)

static fw_question question_for(const fw_question *source, const char *query) {
    fw_question question = *source;
    question.query = fw_query_find(query);
    return question;
}

static bool choose_frames(const fw_view *view, fw_question *question, fw_error *err) {
    return (!view->set || fw_question_set(question, "set", view->set, err)) &&
           (!view->frames_from || fw_question_set(question, "frames-from", view->frames_from, err));
}

static fw_json_value *ask_since(fw_question question, int64_t from_ns, fw_error *err) {
    char from[32];
    snprintf(from, sizeof from, "%" PRId64 "us", from_ns / FW_US);
    return fw_question_set(&question, "from", from, err) ? fw_ask(&question, err) : NULL;
}

static void find_cause(const fw_view *view, const fw_question *source, const fw_json_value *frame,
                       fw_seen_hitch *hitch) {
    fw_error err = {0};
    fw_question question = question_for(source, "explain");
    bool ok = choose_frames(view, &question, &err) &&
              fw_question_set(&question, "frame", fw_json_get_text(frame, "index"), &err);
    fw_json_value *answer = ok ? fw_ask(&question, &err) : NULL;
    const fw_json_value *first = fw_json_item(fw_json_member(answer, "causes"), 0);
    FW_TEXT_SET(hitch->cause, answer ? fw_json_get_text(first, "text") : err.message);
    fw_json_release(answer);
}

static void add_hitches(fw_view *view, const fw_question *source) {
    const fw_json_value *frames = fw_json_member(view->frames, "frames");
    int64_t known_ns = view->hitch_count ? view->hitches[0].start_ns : INT64_MIN;
    int64_t settled_ns = view->has_ended ? INT64_MAX : view->to_ns - SETTLE_NS;
    fw_seen_hitch fresh[FW_VIEW_HITCHES];
    size_t count = 0;
    for (size_t i = fw_json_length(frames); i-- && count < FW_VIEW_HITCHES;) {
        const fw_json_value *frame = fw_json_item(frames, i);
        int64_t start_ns = fw_json_get_int(frame, "start_ns");
        int64_t duration_ns = fw_json_get_int(frame, "duration_ns");
        if (!fw_json_get_bool(frame, "hitch") || start_ns <= known_ns ||
            start_ns + duration_ns > settled_ns)
            continue;
        fresh[count] = (fw_seen_hitch){start_ns, duration_ns};
        find_cause(view, source, frame, &fresh[count++]);
    }
    size_t kept = FW_MIN(view->hitch_count, FW_VIEW_HITCHES - count);
    memmove(view->hitches + count, view->hitches, kept * sizeof *fresh);
    memcpy(view->hitches, fresh, count * sizeof *fresh);
    view->hitch_count = count + kept;
}

/* Reaches back to the frames that had not ended or settled last time, so no hitch is missed. */
static int64_t first_frame_ns(const fw_view *view, int64_t from_ns) {
    const fw_json_value *frames = fw_json_member(view->frames, "frames");
    int64_t start_ns = from_ns;
    for (size_t i = fw_json_length(frames); i--;) {
        start_ns = fw_json_get_int(fw_json_item(frames, i), "start_ns");
        if (start_ns < view->to_ns - SETTLE_NS)
            break;
    }
    return FW_MIN(start_ns, from_ns);
}

bool fw_view_refresh(fw_view *view, const fw_question *source, fw_error *err) {
    fw_view next = *view;
    next.frames = next.zones = next.threads = NULL;
    fw_question info = question_for(source, "info"), frames = question_for(source, "frames");
    next.info = fw_ask(&info, err);
    next.to_ns = fw_json_get_int(next.info, "duration_ns");
    next.from_ns = FW_MAX(next.to_ns - view->window_ns, 0);
    next.has_ended =
        fw_json_get_bool(next.info, "complete") || *fw_json_get_text(next.info, "ended");
    if (next.info && choose_frames(view, &frames, err))
        next.frames = ask_since(frames, first_frame_ns(view, next.from_ns), err);
    if (next.frames)
        next.zones = ask_since(question_for(source, "stats"), next.from_ns, err);
    if (next.zones)
        next.threads = ask_since(question_for(source, "threads"), next.from_ns, err);
    if (!next.threads) {
        fw_view_free(&next);
        return false;
    }
    fw_view_free(view);
    *view = next;
    add_hitches(view, source);
    return true;
}

void fw_view_free(fw_view *view) {
    fw_json_release(view->info);
    fw_json_release(view->frames);
    fw_json_release(view->zones);
    fw_json_release(view->threads);
}
