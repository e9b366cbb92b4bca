/* ETW's graphics events, through the decoder and the encoder to a stream that must be valid. Each
 * is a byte for its provider, its kind, its traits and its size, and then its payload. */
#include "formats/etw/decoder.h"
#include "formats/etw/providers.h"
#include "support/fuzz.h"
#include "support/receiver.h"

enum { HEAD_BYTES = 4, LOSS = 0xFF };

static fw_etw_record record_of(const uint8_t *head, int64_t ticks) {
    const fw_etw_provider *from = &fw_etw_graphics_providers[head[0] % FW_ETW_GRAPHICS_PROVIDERS];
    return (fw_etw_record){from->guid,
                           .id = from->id_count ? from->ids[head[1] % from->id_count] : 0,
                           .version = head[2] & 3,
                           .pointer_bytes = head[2] & 4 ? 4 : 8,
                           .is_text = head[2] & 8,
                           .pid = (uint32_t)(head[2] >> 4 & 3) - 1,
                           .tid = (uint32_t)(head[2] >> 6) - 1,
                           .ticks = ticks,
                           .payload = fw_reader_of(head + HEAD_BYTES, head[3])};
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fw_receiver *receiver = fw_receiver_new();
    fw_board board = {receiver->sink};
    fw_thread_table table = {&board};
    fw_etw_decoder *decoder = fw_etw_decoder_new(&(fw_etw_options){&table, {0, 0, 1000, true}});
    fw_reader input = fw_reader_of(data, size);
    int64_t ticks = 0;
    for (const uint8_t *head;
         (head = fw_read_bytes(&input, HEAD_BYTES)) && fw_read_bytes(&input, head[3]); ticks++) {
        fw_etw_record record = record_of(head, ticks);
        if (head[0] == LOSS)
            fw_etw_lost(decoder, 0, ticks * 1000000, 1, "lost");
        else
            fw_etw_decode(decoder, &record);
    }
    fw_etw_finish(decoder, ticks * 1000000);
    receiver->sink->ops->finish(receiver->sink, 0, "");
    fw_etw_decoder_free(decoder);
    fw_threads_free(&table);
    fw_board_free(&board);
    fw_receiver_free(receiver);
    return 0;
}

int LLVMFuzzerInitialize(FW_FUZZ_ARGUMENTS) {
    enum { PAYLOAD_BYTES = 108 };
    uint8_t event[HEAD_BYTES + PAYLOAD_BYTES];
    for (unsigned provider = 0; provider < FW_ETW_GRAPHICS_PROVIDERS; provider++) {
        fw_buffer seed = {0};
        for (size_t kind = 0; kind <= fw_etw_graphics_providers[provider].id_count; kind++) {
            memset(event, 1, sizeof event);
            memcpy(event, (uint8_t[]){(uint8_t)provider, (uint8_t)kind, 0xA2, PAYLOAD_BYTES},
                   HEAD_BYTES);
            fw_put_bytes(&seed, event, sizeof event);
        }
        fw_fuzz_seed(*argv, seed.data, seed.size);
        fw_buffer_free(&seed);
    }
    return 0;
}
