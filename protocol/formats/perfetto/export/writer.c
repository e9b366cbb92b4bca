#include "formats/perfetto/export/writer.h"

#include "base/text.h"

enum { PACKET_TAG = 0x0a };

char *fw_pf_out_bytes(fw_pf_writer *writer, const char *bytes, size_t size) {
    fw_buffer clean = {0};
    fw_put_clean(&clean, bytes, size, FW_TEXT_UTF8);
    fw_put_u8(&clean, 0);
    FW_PUSH(writer->texts, (char *)clean.data);
    return (char *)clean.data;
}

char *fw_pf_out_text(fw_pf_writer *writer, const char *text) {
    return fw_pf_out_bytes(writer, text, strlen(text));
}

void fw_pf_out_packet(fw_pf_writer *writer, const Pf__TracePacket *packet) {
    fw_buffer *out = &writer->export->out;
    size_t size = pf__trace_packet__get_packed_size(packet);
    fw_put_u8(out, PACKET_TAG);
    fw_put_varint(out, size);
    out->size += pf__trace_packet__pack(packet, fw_buffer_room(out, size));
    while (writer->texts.count)
        free(writer->texts.items[--writer->texts.count]);
    fw_export_flush(writer->export);
}
