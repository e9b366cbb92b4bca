/* SteamVR's messages: spans where two make a pair, instants otherwise, and the headset's frames. */
#include "formats/etw/graphics/state.h"

#include "base/text.h"
#include "model/limits.h"

/* Without the blanks and line ends that follow it. */
static const char *read_text(fw_gfx *gfx, fw_gfx_event *event) {
    fw_buffer *text = &gfx->text;
    text->size = 0;
    if (event->record->is_text) {
        fw_put_utf16(text, fw_read_wide_text(&event->fields));
    } else {
        fw_reader bytes = fw_read_narrow_text(&event->fields);
        fw_put_bytes(text, bytes.data, bytes.size);
    }
    text->size = FW_MIN(text->size, FW_MAX_TEXT_BYTES);
    while (text->size && strchr(" \t\r\n", text->data[text->size - 1]))
        text->size--;
    return fw_buffer_text(text);
}

void fw_gfx_on_steamvr(fw_gfx *gfx, fw_gfx_event *event) {
    fw_gfx_thread *writer = fw_gfx_shown_thread(gfx, event);
    if (!writer)
        return;
    const char *text = read_text(gfx, event);
    uint64_t key;
    fw_marker_role role = fw_steamvr_role(text, writer->thread, &key);
    if (role == FW_MARKER_BEGINS) {
        uint32_t description = fw_board_describe(gfx->board, &(fw_description_def){.name = text});
        writer->has_pairs = true;
        fw_pair_begin(&gfx->pairs, key,
                      &(fw_pair_half){event->time_ns, description, writer->track, writer->thread});
        return;
    }
    if (role == FW_MARKER_ENDS && fw_pair_end(&gfx->pairs, key, event->time_ns, false))
        return;
    fw_sink_event(gfx->board->sink, writer->track,
                  &(fw_event){FW_EVENT_INSTANT, event->time_ns,
                              .value = {FW_VALUE_TEXT, .text = {text, gfx->text.size}}});
    if (fw_starts_with(text, "[Compositor] NewFrame "))
        fw_gfx_headset_frame(gfx, event);
}
