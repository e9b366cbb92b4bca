#include "formats/common/parcel.h"

#include "wire/payload.h"

enum { MAX_TEXTS = 3 };

/* A payload's length is checked against its time, so both sides take the latest there is. */
void fw_put_event_parcel(fw_buffer *out, const fw_event *event) {
    fw_event timeless = *event;
    timeless.time_ns = FW_MAX_TIME_NS;
    timeless.duration_ns = FW_MIN(FW_MAX(event->duration_ns, 0), 2 * FW_MAX_TIME_NS);
    fw_put_u8(out, (uint8_t)event->kind);
    fw_put_payload(out, &timeless, &(int64_t){0});
}

void fw_read_event_parcel(fw_reader r, fw_block_cursor *cursor, fw_event *event) {
    *event = (fw_event){(fw_event_kind)fw_read_fixed(&r, 1), FW_MAX_TIME_NS};
    cursor->payloads = r;
    cursor->last_switch_ns = 0;
    fw_read_payload(cursor, event);
}

static void put_text(fw_buffer *out, const char *text) {
    fw_put_varint(out, text ? strlen(text) + 1 : 1);
    fw_put_text(out, text ? text : "");
    fw_put_u8(out, 0);
}

static const char *read_text(fw_reader *r) {
    return (const char *)fw_read_counted(r).data;
}

typedef struct {
    const char **places[MAX_TEXTS];
} text_list;

static text_list texts_of(fw_definition *d) {
    switch (d->kind) {
    case FW_DEFINE_DESCRIPTION:
        return (text_list){{&d->description.name, &d->description.file, &d->description.category}};
    case FW_DEFINE_PROCESS:
        return (text_list){{&d->process.name}};
    case FW_DEFINE_THREAD:
        return (text_list){{&d->thread.name}};
    case FW_DEFINE_TRACK:
        return (text_list){{&d->track.name}};
    case FW_DEFINE_SYMBOL:
        return (text_list){{&d->symbol.function, &d->symbol.module, &d->symbol.build_id}};
    case FW_DEFINE_META:
        return (text_list){{&d->meta.key, &d->meta.value}};
    case FW_DEFINE_NOTICE:
        return (text_list){{&d->notice.text}};
    case FW_DEFINE_ATTACHMENT:
        break;
    }
    return (text_list){{&d->attachment.name}};
}

void fw_put_definition_parcel(fw_buffer *out, const fw_definition *definition) {
    fw_definition copy = *definition;
    fw_put_bytes(out, &copy, sizeof copy);
    text_list texts = texts_of(&copy);
    for (size_t i = 0; i < MAX_TEXTS && texts.places[i]; i++)
        put_text(out, *texts.places[i]);
    /* A sink needs only the size of one that is too large, to count it as lost. */
    if (copy.kind == FW_DEFINE_ATTACHMENT && copy.attachment.size <= FW_MAX_ATTACHMENT_BYTES)
        fw_put_bytes(out, copy.attachment.data, copy.attachment.size);
}

fw_definition fw_read_definition_parcel(fw_reader r) {
    fw_definition definition;
    memcpy(&definition, fw_read_bytes(&r, sizeof definition), sizeof definition);
    text_list texts = texts_of(&definition);
    for (size_t i = 0; i < MAX_TEXTS && texts.places[i]; i++)
        *texts.places[i] = read_text(&r);
    if (definition.kind == FW_DEFINE_ATTACHMENT)
        definition.attachment.data = r.data + r.pos;
    return definition;
}

void fw_put_gap_parcel(fw_buffer *out, const fw_gap *gap) {
    fw_put_bytes(out, gap, sizeof *gap);
    put_text(out, gap->reason);
}

fw_gap fw_read_gap_parcel(fw_reader r) {
    fw_gap gap;
    memcpy(&gap, fw_read_bytes(&r, sizeof gap), sizeof gap);
    gap.reason = read_text(&r);
    return gap;
}
