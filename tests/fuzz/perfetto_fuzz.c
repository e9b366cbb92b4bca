/* A Perfetto trace, through the importer to a stream that must be valid. */
#include "formats/perfetto/import.h"
#include "support/fuzz.h"
#include "support/imported.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fw_perfetto_importer.probe(fw_reader_of(data, size));
    fw_import_quietly(&fw_perfetto_importer, data, size);
    return 0;
}

static void put_field(fw_buffer *out, uint64_t number, const fw_buffer *message) {
    fw_put_varint(out, number << 3 | 2);
    fw_put_counted(out, message->data, message->size);
}

/* For each payload, packets that have one field each, as a number and as a message. */
int LLVMFuzzerInitialize(FW_FUZZ_ARGUMENTS) {
    static const uint64_t payloads[] = {1, 2, 6, 11, 12, 44, 45, 52, 53, 57, 59, 60, 66, 76};
    for (size_t i = 0; i < FW_COUNT(payloads); i++) {
        fw_buffer file = {0}, packet = {0}, payload = {0};
        for (uint64_t tag = 2; tag < 100; tag++) {
            packet.size = payload.size = 0;
            fw_put_varint(&payload, tag / 2 << 3 | tag % 2 * 2);
            fw_put_text(&payload, tag % 2 ? "\4\10\1\20\102" : "\1");
            fw_put_text(&packet, "\100\5");
            put_field(&packet, payloads[i], &payload);
            put_field(&file, 1, &packet);
        }
        FW_REQUIRE(fw_import_quietly(&fw_perfetto_importer, file.data, file.size));
        fw_fuzz_seed(*argv, file.data, file.size);
        fw_buffer_free(&file);
        fw_buffer_free(&packet);
        fw_buffer_free(&payload);
    }
    return 0;
}
