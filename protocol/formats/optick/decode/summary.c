/* What a game says of itself: its platform, its own facts and its attachments. */
#include "base/text.h"
#include "formats/optick/decode/state.h"

enum { MAX_HELD_BYTES = 64 << 20, MAX_HELD_ATTACHMENTS = 4096 };

void fw_optick_read_handshake(fw_optick_decoder *self, fw_optick_fields *in) {
    static const char *const platforms[] = {"", "Windows", "Linux", "MacOS", "XBox", "PS4"};
    fw_optick_text text;
    if (in->version < 23)
        return;
    fw_optick_skip(in, 4); /* The status of its kernel tracer. */
    if (in->version == 23) {
        uint32_t number = fw_optick_u32(in);
        FW_TEXT_SET(self->platform, platforms[number < FW_COUNT(platforms) ? number : 0]);
    } else {
        FW_TEXT_SET(self->platform, fw_optick_string(in, text));
    }
    FW_TEXT_SET(self->host, fw_optick_string(in, text));
    /* Builds between releases differ here, and nothing depends on it. */
    if (in->failed)
        *self->platform = *self->host = 0;
    in->failed = false;
}

static bool has_room(fw_optick_decoder *self, const char *name, size_t size) {
    bool fits = size <= FW_MAX_ATTACHMENT_BYTES && self->attached_bytes + size <= MAX_HELD_BYTES &&
                self->attachments.count < MAX_HELD_ATTACHMENTS;
    if (!fits)
        fw_board_warn(&self->import->board,
                      "the attachment '%.200s' was left out: one may have 16 MiB, and a capture "
                      "4,096 of 64 MiB together",
                      name);
    return fits;
}

void fw_optick_attach(fw_optick_decoder *self, const char *name, const uint8_t *data, size_t size) {
    if (!has_room(self, name, size))
        return;
    fw_optick_attachment attachment = {fw_copy_text(name)};
    fw_put_bytes(&attachment.data, data, size);
    FW_PUSH(self->attachments, attachment);
    self->attached_bytes += size;
}

void fw_optick_give_attachments(fw_optick_decoder *self, int64_t time_ns) {
    for (size_t i = 0; i < self->attachments.count; i++) {
        fw_optick_attachment *held = &self->attachments.items[i];
        fw_attachment_def def = {held->name, time_ns, held->data.data, held->data.size};
        fw_sink_define(self->import->sink,
                       &(fw_definition){FW_DEFINE_ATTACHMENT, .attachment = def});
        free(held->name);
        fw_buffer_free(&held->data);
    }
    self->attachments.count = self->attached_bytes = 0;
}

void fw_optick_read_summary(fw_optick_decoder *self, fw_optick_fields *in) {
    fw_optick_text name, value;
    fw_optick_skip(in, 4); /* The id of the board that follows. */
    fw_optick_skip(in, (uint64_t)fw_optick_count(in, 4) * 4); /* Frame times, rounded. */
    for (uint32_t left = fw_optick_count(in, 8); left; left--) {
        fw_optick_string(in, name);
        fw_optick_string(in, value);
        if (in->failed)
            return;
        fw_board_meta(&self->import->board, name, value);
        if (strcmp(name, "Platform") == 0)
            FW_TEXT_SET(self->platform, value);
    }
    for (uint32_t left = fw_optick_count(in, 12); left && !in->failed; left--) {
        fw_optick_skip(in, 4); /* Its kind, which its content tells too. */
        fw_optick_string(in, name);
        uint32_t size = fw_optick_count(in, 1);
        if (in->failed || !has_room(self, name, size)) {
            fw_optick_skip(in, size);
            continue;
        }
        const uint8_t *data = size ? fw_optick_bytes(in, size) : (const uint8_t *)"";
        if (data)
            fw_optick_attach(self, name, data, size);
    }
}
