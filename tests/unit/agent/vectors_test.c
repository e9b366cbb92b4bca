/* The agent's vector loops give what its portable loops give. */
#include "support/test.h"

#include "base/vectors.h"
#include "sources/rings/zone_run.h"
#include "support/dice.h"
#include "wire/block_codec.h"
#include "wire/encoder.h"

enum { ROUNDS = 2000, WORDS = 200, KNOWN_TOKENS = 50 };

static uint64_t roll(fw_dice *dice, uint64_t bound) {
    return fw_dice_bits(dice) % bound;
}

static bool rarely(fw_dice *dice) {
    return roll(dice, 150) == 0;
}

static uint64_t random_word(fw_dice *dice, uint64_t *ticks) {
    *ticks += rarely(dice) ? roll(dice, UINT64_C(1) << 34) - 5000 : roll(dice, 3000);
    uint64_t token = roll(dice, 2) ? FW_TOKEN_END : 2 + roll(dice, KNOWN_TOKENS - 2);
    return *ticks << FW_TOKEN_BITS |
           (rarely(dice) ? roll(dice, FW_TOKEN_MASK) >> roll(dice, 8) : token);
}

typedef struct {
    size_t count;
    uint32_t depth, ids[WORDS];
    int64_t times[WORDS];
} taken_run;

static taken_run take(const fw_zone_run *run, uint32_t depth, bool with_vectors) {
    taken_run taken = {.depth = depth};
    fw_allow_vectors(with_vectors);
    taken.count = fw_take_zone_run(run, &taken.depth, taken.times, taken.ids);
    return taken;
}

FW_TEST(a_run_of_words_gives_the_same_times_and_stops_at_the_same_word) {
    static uint32_t zone_ids[FW_DESCRIPTION_WORDS];
    for (uint32_t token = FW_TOKEN_END; token < KNOWN_TOKENS; token++)
        zone_ids[token] = token * token;
    fw_dice dice = {1};
    size_t total = 0;
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t words[WORDS], first_ticks = roll(&dice, UINT64_MAX), ticks = first_ticks;
        for (size_t i = 0; i < WORDS; i++)
            words[i] = random_word(&dice, &ticks);
        fw_tick_clock clock = {{first_ticks + roll(&dice, UINT64_C(1) << 34), INT64_C(1) << 50},
                               (int64_t)roll(&dice, UINT64_C(5) << 30)};
        int64_t first_ns = fw_tick_clock_ns(&clock, first_ticks);
        uint64_t age = round % 4 ? 1000 : (UINT64_C(1) << FW_TICK_BITS) - roll(&dice, 99999);
        fw_zone_run run = {words,
                           1 + roll(&dice, WORDS),
                           words,
                           first_ticks - age,
                           &clock,
                           zone_ids,
                           first_ns + 4 - (int64_t)roll(&dice, 40),
                           first_ns + (INT64_C(1) << roll(&dice, 60))};
        uint32_t depth = (uint32_t)roll(&dice, 20);
        taken_run plain = take(&run, depth, false), quick = take(&run, depth, true);
        assert_int_equal(quick.count, plain.count);
        assert_int_equal(quick.depth, plain.depth);
        assert_memory_equal(quick.ids, plain.ids, sizeof plain.ids);
        assert_memory_equal(quick.times, plain.times, sizeof plain.times);
        total += plain.count;
    }
    assert_true(total > (size_t)ROUNDS * 16);
}

static void keep(void *wire, const fw_message *message) {
    fw_put_bytes(wire, message->bytes, message->size);
}

static int64_t random_step(fw_dice *dice) {
    static const int64_t odd[] = {-4, 4 * 0xfffe, 4 * 0xffff, 4 * 0x10000, INT64_C(4) << 32};
    return rarely(dice) ? odd[roll(dice, FW_COUNT(odd))] : 4 * (int64_t)roll(dice, 600);
}

/* The depth drifts past both of its limits, and the last times past theirs. For stretches, tokens
 * fit in a byte. */
static uint64_t encode(bool with_vectors, fw_buffer *wire) {
    fw_allow_vectors(with_vectors);
    fw_encoder *encoder = fw_encoder_new(1, (fw_wire_output){keep, .context = wire});
    fw_sink *sink = fw_encoder_sink(encoder);
    fw_sink_define(sink, &(fw_definition){FW_DEFINE_TRACK, .track = {1, FW_TRACK_THREAD}});
    fw_dice dice = {2};
    int64_t now_ns = 0, times[WORDS];
    uint32_t ids[WORDS];
    for (int round = 0; round < ROUNDS; round++) {
        size_t count = roll(&dice, WORDS);
        now_ns = round == ROUNDS - 10 ? FW_MAX_TIME_NS - 9999 : now_ns;
        for (size_t i = 0; i < count; i++) {
            times[i] = now_ns += random_step(&dice);
            bool begins = roll(&dice, 100) < (round / 300 % 2 ? 46 : 54);
            ids[i] = begins ? 1 + (uint32_t)roll(&dice, round / 100 % 2 ? 300 : 224) : 0;
        }
        sink->ops->zones(sink, 1, times, ids, count);
        if (!roll(&dice, 4))
            fw_sink_event(sink, 1, &(fw_event){FW_EVENT_INSTANT, now_ns - 400, 1});
        if (!roll(&dice, 30))
            sink->ops->watermark(sink, now_ns);
    }
    sink->ops->finish(sink, now_ns, "");
    fw_encoder_totals totals = fw_encoder_get_totals(encoder);
    assert_true(totals.lost > 0);
    fw_encoder_free(encoder);
    return totals.zones;
}

FW_TEST(the_encoder_writes_the_same_bytes) {
    fw_buffer plain = {0}, quick = {0};
    assert_int_equal(encode(false, &plain), encode(true, &quick));
    assert_int_equal(quick.size, plain.size);
    assert_memory_equal(quick.data, plain.data, plain.size);
    fw_buffer_free(&plain);
    fw_buffer_free(&quick);
}

/* One odd time sets a block's unit, and one large token its width, in whichever lane they are. */
FW_TEST(a_block_with_one_unusual_event_comes_back_whole) {
    enum { EVENTS = 75, LARGE_DESCRIPTION = 256 + 1 - FW_EVENT_BEGIN };
    fw_allow_vectors(true);
    fw_block_codec *codec = fw_block_codec_new();
    fw_block block = {0}, decoded = {0};
    fw_buffer bytes = {0};
    fw_error err;
    for (size_t unusual = 0; unusual < EVENTS; unusual++) {
        fw_block_clear(&block);
        for (size_t i = 0; i < EVENTS; i++)
            fw_block_add(&block, &(fw_event){FW_EVENT_BEGIN, (int64_t)(64 * i + (i == unusual)),
                                             .description = i == unusual ? LARGE_DESCRIPTION
                                                                         : (uint32_t)i + 1});
        bytes.size = 0;
        fw_block_encode(codec, &block, &bytes);
        assert_true(fw_block_decode(codec, fw_reader_of(bytes.data, bytes.size), &decoded, &err));
        assert_int_equal(decoded.count, EVENTS);
        assert_memory_equal(decoded.times, block.times, EVENTS * sizeof *block.times);
        assert_memory_equal(decoded.tokens, block.tokens, EVENTS * sizeof *block.tokens);
    }
    fw_buffer_free(&bytes);
    fw_block_free(&block);
    fw_block_free(&decoded);
    fw_block_codec_free(codec);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_run_of_words_gives_the_same_times_and_stops_at_the_same_word),
        cmocka_unit_test(the_encoder_writes_the_same_bytes),
        cmocka_unit_test(a_block_with_one_unusual_event_comes_back_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
