/* The inside of an open capture, for the queries. A message that cannot be read is counted here
 * and skipped, so damage costs only that message. */
#pragma once
#include "store/capture.h"
#include "store/loader.h"
#include "store/tables.h"
#include "wire/definitions.h"

typedef struct {
    fw_stream_index *index;
    fw_id_table ids;
    /* The index as the file has it, before its open spans were cut. */
    struct {
        size_t entries;
        uint64_t totals[FW_TOTALS];
        fw_summary summary;
        fw_outline outline;
    } uncut;
} fw_stream;

struct fw_capture {
    fw_message_file file;
    fw_file_state state;
    fw_index index;
    fw_tables tables;
    FW_ARRAY(fw_stream) streams;
    fw_block_codec *codec;
    /* The page of messages that was read last. A query often walks one stretch several times. */
    uint64_t leaf_offset;
    fw_entries leaf;
    fw_map unreadable;      /* The offsets of the damaged messages that have been met so far. */
    bool has_new_names;     /* Of functions, which its file lacks. */
    uint64_t foreign_bytes; /* The size of the other tool's file that it stands for, or 0. */
};

static inline int64_t fw_capture_time(const fw_stream *stream, int64_t stream_ns) {
    return fw_time_add(stream_ns, stream->ids.shift_ns);
}

/* The other way. INT64_MIN and INT64_MAX, the ends of an open range, stay as they are. */
static inline int64_t fw_stream_time(const fw_stream *stream, int64_t capture_ns) {
    return fw_time_is_valid(capture_ns) ? capture_ns - stream->ids.shift_ns : capture_ns;
}

/* Spans that the file leaves open are cut at their stream's end, by a block that is not in it. */
static inline bool fw_entry_is_made_up(const fw_capture *capture, const fw_entry *entry) {
    return entry->offset >= capture->file.size;
}

/* The message is valid until the next read of the capture. */
bool fw_capture_message(fw_capture *capture, const fw_entry *entry, uint16_t type,
                        fw_message *message);
bool fw_capture_block(fw_capture *capture, const fw_stream *stream, const fw_entry *entry,
                      fw_block *block);
/* For any thread. After a failure, fw_capture_block() either makes the block or counts it. */
bool fw_try_block(fw_message_file *file, fw_block_codec *codec, const fw_entry *entry,
                  fw_block *block);
bool fw_capture_gaps(fw_capture *capture, const fw_entry *entry, fw_gap_taker *take, void *context);
/* Adds a page's summary to `into`. Without one, the caller goes down to its children. */
bool fw_capture_summary(fw_capture *capture, const fw_entry *page, fw_summary_part part,
                        fw_summary *into);
/* The same for its locks and allocations, but after a failure `into` is of no use. */
bool fw_capture_uses(fw_capture *capture, const fw_entry *page, fw_uses *into);
/* Replaces `frames` with a track's under the page. False if its children have to be read. */
bool fw_capture_frames(fw_capture *capture, const fw_entry *page, uint32_t track,
                       fw_marked_frames *frames);
/* Gives the bytes of a page's outline, which are valid until the next read of the capture. */
bool fw_capture_outline(fw_capture *capture, const fw_entry *page, fw_reader *body);
/* Replaces `children`. A damaged page is made again from the messages that it covers. */
void fw_capture_children(fw_capture *capture, const fw_stream *stream, const fw_entry *page,
                         fw_entries *children);

/* The index is trusted, so damage under it is otherwise met only by a query that needs the message.
 * Does nothing for a file so large that reading all of it would make a quick question slow,
 * nor for one that lies elsewhere. */
void fw_capture_seek_damage(fw_capture *capture);
uint64_t fw_capture_damaged_messages(const fw_capture *capture);
