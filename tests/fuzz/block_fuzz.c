/* A block's body. One that is accepted can be walked, written again and trimmed. */
#include "support/fuzz.h"
#include "support/random_events.h"
#include "wire/block_codec.h"

static fw_block_codec *codec;

static void require_round_trip(const fw_block *block) {
    fw_buffer bytes = {0};
    fw_block back = {0};
    fw_error err;
    fw_block_encode(codec, block, &bytes);
    FW_REQUIRE(fw_block_decode(codec, fw_reader_of(bytes.data, bytes.size), &back, &err));
    FW_REQUIRE(fw_blocks_equal(block, &back));
    fw_block_free(&back);
    fw_buffer_free(&bytes);
}

static void require_sound_events(const fw_block *block) {
    fw_block_cursor cursor;
    fw_block_cursor_start(&cursor, block);
    size_t count = 0;
    for (fw_event event; fw_block_next(&cursor, &event); count++)
        FW_REQUIRE(fw_time_is_valid(event.time_ns) && event.duration_ns >= 0 &&
                   fw_time_is_valid(event.time_ns - event.duration_ns));
    FW_REQUIRE(count == block->count);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fw_block block = {0}, trimmed = {0};
    fw_error err;
    if (fw_block_decode(codec, fw_reader_of(data, size), &block, &err)) {
        require_sound_events(&block);
        require_round_trip(&block);
        fw_block_trim(&block, block.count ? block.times[block.count / 2] : 0, &trimmed);
        require_round_trip(&trimmed);
        fw_block_advance(&block, block.count, &block.open);
        fw_block_clear(&block);
        require_round_trip(&block);
    }
    fw_block_free(&block);
    fw_block_free(&trimmed);
    return 0;
}

int LLVMFuzzerInitialize(FW_FUZZ_ARGUMENTS) {
    codec = fw_block_codec_new();
    fw_dice dice = {1};
    fw_block block = {0};
    fw_buffer bytes = {0};
    for (size_t i = 0; i < 40; i++, bytes.size = 0) {
        fw_random_block(&dice, i < 36 ? i / 4 : 100, &block);
        fw_block_encode(codec, &block, &bytes);
        fw_fuzz_seed(*argv, bytes.data, bytes.size);
    }
    fw_block_free(&block);
    fw_buffer_free(&bytes);
    return 0;
}
