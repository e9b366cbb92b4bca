#include "support/receiver.h"

#include <inttypes.h>

#include "support/fuzz.h"
#include "wire/definitions.h"

enum { STREAM = 7 };

static void log_definition(void *log, const fw_definition *d) {
    switch (d->kind) {
    case FW_DEFINE_DESCRIPTION:
        fw_put_format(log, "description %u: '%s'\n", d->description.id, d->description.name);
        break;
    case FW_DEFINE_PROCESS:
        fw_put_format(log, "process %u: pid %" PRIu64 " '%s'%s\n", d->process.id, d->process.pid,
                      d->process.name, d->process.bystander ? " bystander" : "");
        break;
    case FW_DEFINE_THREAD:
        fw_put_format(log, "thread %u: tid %" PRIu64 " '%s' of %u, %" PRId64 "..%" PRId64 "\n",
                      d->thread.id, d->thread.tid, d->thread.name, d->thread.process,
                      d->thread.first_ns, d->thread.last_ns);
        break;
    case FW_DEFINE_TRACK:
        fw_put_format(log, "track %u: '%s'\n", d->track.id, d->track.name);
        break;
    case FW_DEFINE_SYMBOL:
        fw_put_format(log, "symbol %u: '%s'\n", d->symbol.id, d->symbol.function);
        break;
    case FW_DEFINE_META:
        fw_put_format(log, "meta %s: '%s'\n", d->meta.key, d->meta.value);
        break;
    case FW_DEFINE_NOTICE:
        fw_put_format(log, "%s: %s\n", d->notice.is_warning ? "warning" : "note", d->notice.text);
        break;
    case FW_DEFINE_ATTACHMENT:
        fw_put_format(log, "attachment '%s': %zu bytes\n", d->attachment.name, d->attachment.size);
        break;
    }
}

static void log_gap(void *context, const fw_gap *gap) {
    fw_receiver *receiver = context;
    receiver->lost += gap->count;
    fw_put_format(&receiver->log, "gap on %u: %" PRIu64 " in %" PRId64 "..%" PRId64 ", %s\n",
                  gap->track, gap->count, gap->begin_ns, gap->end_ns, gap->reason);
}

static void take_block(fw_receiver *receiver, const fw_message *message) {
    fw_error err;
    FW_REQUIRE(fw_block_decode(receiver->codec, fw_message_body(message), &receiver->block, &err));
    receiver->blocks++;
    fw_block_cursor cursor;
    fw_block_cursor_start(&cursor, &receiver->block);
    for (fw_event event; fw_block_next(&cursor, &event);) {
        if (event.value.kind == FW_VALUE_TEXT)
            event.value.text.bytes = NULL;
        event.tags = NULL;
        event.stack = NULL;
        FW_PUSH(receiver->events, (fw_received_event){receiver->block.track, event});
    }
}

static void take_message(void *context, const fw_message *sent) {
    fw_receiver *receiver = context;
    fw_message message;
    fw_error err;
    FW_REQUIRE(fw_message_parse(sent->bytes, sent->size, &message, &err) == FW_PARSED);
    FW_REQUIRE(message.size == sent->size && message.stream == STREAM);
    FW_REQUIRE(message.sequence == ++receiver->messages);
    fw_put_bytes(&receiver->wire, message.bytes, message.size);
    receiver->last_type = message.type;
    if (message.type == FW_MESSAGE_BLOCK)
        take_block(receiver, &message);
    else if (message.type == FW_MESSAGE_DEFINITIONS)
        FW_REQUIRE(fw_read_definitions(&message, log_definition, &receiver->log, &err));
    else if (message.type == FW_MESSAGE_GAPS)
        FW_REQUIRE(fw_read_gaps(&message, log_gap, receiver, &err));
}

static bool has_room(void *context) {
    return !((const fw_receiver *)context)->full;
}

fw_receiver *fw_receiver_new(void) {
    fw_receiver *receiver = fw_alloc(sizeof *receiver);
    receiver->codec = fw_block_codec_new();
    receiver->encoder = fw_encoder_new(STREAM, (fw_wire_output){take_message, has_room, receiver});
    receiver->sink = fw_encoder_sink(receiver->encoder);
    receiver->sink->ops->start(receiver->sink, &(fw_stream_info){.host = "kit", .cpus = 2});
    return receiver;
}

void fw_receiver_free(fw_receiver *receiver) {
    fw_encoder_free(receiver->encoder);
    fw_block_codec_free(receiver->codec);
    fw_block_free(&receiver->block);
    fw_buffer_free(&receiver->wire);
    fw_buffer_free(&receiver->log);
    free(receiver->events.items);
    free(receiver);
}

const char *fw_receiver_flush(fw_receiver *receiver) {
    receiver->sink->ops->watermark(receiver->sink, 0);
    return fw_buffer_text(&receiver->log);
}

size_t fw_receiver_count(const fw_receiver *receiver, fw_event_kind kind) {
    size_t count = 0;
    for (size_t i = 0; i < receiver->events.count; i++)
        count += receiver->events.items[i].event.kind == kind;
    return count;
}
