/* A server says anything about a stream, as [type, size, body...]. What the spool then gives is
 * still whole messages. Orders are left out, since they would record this machine's processes. */
#include "support/fuzz.h"
#include "uplink/upload.h"

int LLVMFuzzerInitialize(FW_FUZZ_ARGUMENTS) {
    static const uint8_t seed[] = {FW_MESSAGE_OPENED, 2, 0x08, 1, FW_MESSAGE_ACK,     2, 0x08, 3,
                                   FW_MESSAGE_OPENED, 2, 0x08, 3, FW_MESSAGE_REFUSAL, 2, 0x10, 1};
    fw_fuzz_seed(*argv, seed, sizeof seed);
    return 0;
}

static fw_message message_of(fw_buffer *bytes, uint16_t type, uint64_t sequence, const void *body,
                             size_t size) {
    bytes->size = 0;
    fw_message_begin(bytes);
    fw_put_bytes(bytes, body, size);
    fw_message_end(bytes, 0, type, 2, sequence);
    fw_message message;
    fw_error err;
    FW_REQUIRE(fw_message_parse(bytes->data, bytes->size, &message, &err) == FW_PARSED);
    return message;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fw_fuzz_enter_scratch();
    fw_upload *upload = fw_upload_new(fw_spool_create(".", 1, 2, 1 << 20));
    fw_buffer bytes = {0};
    fw_error err;
    uint64_t sequence = 0;
    for (fw_reader steps = fw_reader_of(data, size); fw_reader_left(&steps) >= 2;) {
        for (int i = 0; i < 2; i++) {
            fw_message next = message_of(&bytes, FW_MESSAGE_WATERMARK, ++sequence, "", 0);
            fw_spool_append(upload->spool, &next);
        }
        const uint8_t *step = fw_read_bytes(&steps, 2);
        size_t length = FW_MIN(step[1], fw_reader_left(&steps));
        fw_message message = message_of(&bytes, step[0], 0, fw_read_bytes(&steps, length), length);
        fw_upload_take(upload, &message);
        if (upload->is_open && fw_spool_read(upload->spool, 40, &bytes, &err))
            for (size_t at = 0; at < bytes.size; at += message.size)
                FW_REQUIRE(fw_message_parse(bytes.data + at, bytes.size - at, &message, &err) ==
                           FW_PARSED);
    }
    fw_upload_free(upload);
    fw_buffer_free(&bytes);
    fw_fuzz_leave_scratch();
    return 0;
}
