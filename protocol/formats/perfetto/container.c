/* Cuts a file into packets, and inflates those that hold more packets. */
#include <inttypes.h>

#include "formats/perfetto/state.h"

enum {
    PACKET_TAG = 0x0A,
    MAX_HEADER_BYTES = 11,
    MAX_PACKET_BYTES = 32 << 20,
    MAX_INFLATED_BYTES = 64 << 20,
    PROBED_PACKETS = 32,
};

/* False if no packet begins here. */
static bool read_header(fw_reader *r, uint64_t *size) {
    bool has_tag = fw_read_fixed(r, 1) == PACKET_TAG;
    *size = fw_read_varint(r);
    return has_tag && !r->failed;
}

static const Pf__TracePacket *unpack(fw_arena *arena, const uint8_t *bytes, size_t size) {
    fw_arena_reset(arena);
    return fw_arena_unpack(arena, &pf__trace_packet__descriptor,
                           (ProtobufCBinaryData){size, (uint8_t *)bytes});
}

static bool is_telling(const Pf__TracePacket *fields) {
    return fields->has_timestamp || fields->has_trusted_packet_sequence_id ||
           fields->has_ftrace_events || fields->process_tree || fields->clock_snapshot ||
           fields->track_descriptor || fields->system_info || fields->has_compressed_packets ||
           fields->has_zstd_packets;
}

/* The tag is also a newline, so text can begin as a trace does. */
bool fw_perfetto_probe(fw_reader head) {
    fw_arena arena = {0};
    bool is_trace = false;
    uint64_t size;
    for (int i = 0; i < PROBED_PACKETS && !is_trace && read_header(&head, &size); i++) {
        if (size > fw_reader_left(&head)) {
            is_trace = head.size == FW_PROBE_BYTES && size <= MAX_PACKET_BYTES;
            break;
        }
        const Pf__TracePacket *fields = unpack(&arena, fw_read_bytes(&head, size), size);
        if (!fields)
            break;
        is_trace =
            is_telling(fields) && (!fw_reader_left(&head) || head.data[head.pos] == PACKET_TAG);
    }
    fw_arena_free(&arena);
    return is_trace;
}

static bool is_compressed(const Pf__TracePacket *fields) {
    return fields->has_compressed_packets || fields->has_zstd_packets;
}

static void read_compressed(fw_perfetto_state *state, const Pf__TracePacket *outer,
                            fw_buffer *inflated, fw_packet_taker *take) {
    bool is_zstd = outer->has_zstd_packets;
    ProtobufCBinaryData bytes = is_zstd ? outer->zstd_packets : outer->compressed_packets;
    if (!fw_unpack_all(is_zstd ? FW_PACKED_ZSTD : FW_PACKED_ZLIB,
                       fw_reader_of(bytes.data, bytes.len), MAX_INFLATED_BYTES, inflated)) {
        fw_board_damage(&state->trace.import->board,
                        "compressed packets that are damaged, or inflate to more than %d MiB, were "
                        "left out",
                        MAX_INFLATED_BYTES >> 20);
        return;
    }
    for (fw_reader r = fw_reader_of(inflated->data, inflated->size); fw_reader_left(&r);) {
        uint64_t size;
        if (!read_header(&r, &size) || size > fw_reader_left(&r)) {
            state->damaged++;
            return;
        }
        const Pf__TracePacket *fields = unpack(&state->arena, fw_read_bytes(&r, size), size);
        if (fields && !is_compressed(fields))
            take(state, fields);
        else
            state->damaged++;
    }
}

/* NULL at the end, or at damage that hides where the next packet is. */
static const uint8_t *next_packet(fw_import *import, uint64_t *size) {
    uint64_t offset = fw_input_offset(import->input);
    fw_reader r = fw_input_peek(import->input, MAX_HEADER_BYTES);
    size_t start = r.pos, left = fw_reader_left(&r);
    if (!left)
        return NULL;
    bool has_header = read_header(&r, size);
    const char *fault = "the file is cut short in the packet";
    if (r.data[start] != PACKET_TAG || (!has_header && left >= MAX_HEADER_BYTES)) {
        fault = "the file is damaged: no packet begins";
    } else if (has_header && *size > MAX_PACKET_BYTES) {
        fault = "the file is damaged, or has a packet of more than 32 MiB,";
    } else if (has_header) {
        size_t header = r.pos - start;
        const uint8_t *bytes = fw_input_take(import->input, header + *size);
        if (bytes)
            return bytes + header;
    }
    fw_board_damage(&import->board, "%s at byte %" PRIu64 ": what came before that was read", fault,
                    offset);
    return NULL;
}

void fw_perfetto_read_packets(fw_perfetto_state *state, fw_packet_taker *take) {
    fw_buffer inflated = {0};
    uint64_t size;
    for (const uint8_t *bytes; (bytes = next_packet(state->trace.import, &size));) {
        const Pf__TracePacket *fields = unpack(&state->arena, bytes, size);
        if (!fields)
            state->damaged++;
        else if (is_compressed(fields))
            read_compressed(state, fields, &inflated, take);
        else
            take(state, fields);
    }
    fw_buffer_free(&inflated);
}
