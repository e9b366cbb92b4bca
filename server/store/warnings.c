#include "store/warnings.h"

#include "base/units.h"

static void warn(const fw_output *output, char *text) {
    if (output->warn)
        output->warn(output->context, text);
    free(text);
}

void fw_warn_of_damaged_messages(const fw_capture *capture, uint64_t told,
                                 const fw_output *output) {
    uint64_t damaged = fw_capture_damaged_messages(capture);
    if (damaged > told)
        warn(output, fw_format("the file is damaged: %s of its messages could not be read",
                               fw_show_count(damaged).text));
}

void fw_warn_of_notices(const fw_capture *capture, bool of_damage, const fw_output *output) {
    for (size_t i = 0; i < capture->tables.notices.count; i++) {
        const fw_notice_row *notice = &capture->tables.notices.items[i];
        if (notice->is_warning && notice->is_damage == of_damage)
            warn(output, fw_copy_text(notice->text));
    }
}

void fw_warn_of_damage(const fw_capture *capture, const fw_output *output) {
    fw_warn_of_notices(capture, true, output);
    const fw_file_state *state = &capture->state;
    fw_overview overview;
    fw_index_overview(&capture->index, &overview);
    fw_shown duration = fw_show_time(overview.duration_ns);
    if (state->whole_bytes != capture->file.size || (overview.complete && !state->has_end))
        warn(output, fw_format("the file is cut short: it has %s of the recording", duration.text));
    else if (!overview.complete && !state->is_snapshot)
        warn(output, fw_format("the recording has no end: it is still going, or was interrupted or "
                               "cut short after %s",
                               duration.text));
    fw_warn_of_damaged_messages(capture, 0, output);
    if (state->damaged_bytes)
        warn(output, fw_format("the file is damaged: %s of it could not be read",
                               fw_show_size(state->damaged_bytes).text));
}

void fw_warn_of_loss(const fw_capture *capture, const fw_output *output) {
    const fw_index *index = &capture->index;
    uint64_t pauses = fw_index_total(index, FW_TOTAL_PAUSES);
    if (pauses)
        warn(output, fw_format("nothing was recorded in %s %s between Optick's captures: `events "
                               "--kind gap` says when",
                               fw_show_count(pauses).text, pauses == 1 ? "pause" : "pauses"));
    uint64_t gaps = fw_index_total(index, FW_TOTAL_GAPS) - pauses;
    uint64_t lost = fw_index_total(index, FW_TOTAL_LOST_EVENTS);
    if (gaps) /* A damaged file, or an old kernel, does not say how many. */
        warn(output, fw_format("%s %s lost, in %s %s: `events --kind gap` says where and why",
                               lost ? fw_show_count(lost).text : "an unknown number of",
                               lost == 1 ? "event was" : "events were", fw_show_count(gaps).text,
                               gaps == 1 ? "gap" : "gaps"));
    uint64_t unknown = index->unknown_messages + fw_index_total(index, FW_TOTAL_UNKNOWN_EVENTS);
    if (unknown)
        warn(output, fw_format("%s of its messages and events are of a later release, and were "
                               "skipped: upgrade framewake to see them",
                               fw_show_count(unknown).text));
}
