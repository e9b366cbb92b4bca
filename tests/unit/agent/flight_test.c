#include "flight/flight.h"

#include "base/units.h"
#include "support/test.h"
#include "wire/block_codec.h"
#include "wire/definitions.h"

#define ORIGIN_NS (1000 * FW_SECOND)

typedef struct {
    fw_save save;
    char reason[512];
    size_t bytes, begins, open_spans, definitions[FW_DEFINE_ATTACHMENT + 1];
} saved;

/* A recording on a clock of its own, and what was saved of it. */
typedef struct {
    fw_flight *flight;
    fw_encoder *encoder;
    fw_sink *sink;
    fw_board board;
    fw_thread_table threads;
    uint32_t zone, main_track;
    int64_t now_ns;

    saved saves[8];
    size_t count;
    fw_block_codec *codec;
    fw_block block;
    bool has_fault;
} rig;

static void count_definition(void *context, const fw_definition *definition) {
    ((saved *)context)->definitions[definition->kind]++;
}

static void take(void *context, const fw_message *message) {
    rig *self = context;
    saved *last = &self->saves[self->count];
    fw_error err;
    last->bytes += message->size;
    if (message->type == FW_MESSAGE_DEFINITIONS)
        self->has_fault |= !fw_read_definitions(message, count_definition, last, &err);
    if (message->type != FW_MESSAGE_BLOCK)
        return;
    self->has_fault |= !fw_block_decode(self->codec, fw_message_body(message), &self->block, &err);
    last->open_spans += self->block.open.count;
    for (size_t i = 0; i < self->block.count; i++) {
        last->begins += self->block.tokens[i] >= FW_EVENT_BEGIN;
        self->has_fault |= self->block.times[i] < last->save.from_ns;
    }
}

static bool open_save(void *context, const fw_save *save, uint64_t *stream,
                      fw_wire_output *output) {
    rig *self = context;
    self->saves[self->count].save = *save;
    strncpy(self->saves[self->count].reason, save->reason, sizeof self->saves->reason - 1);
    *stream = save->number;
    *output = (fw_wire_output){take, NULL, self};
    return true;
}

static void close_save(void *context, const fw_save *save) {
    rig *self = context;
    self->count = save->number;
}

static uint32_t add_thread(rig *self, uint64_t pid, fw_thread **thread) {
    uint32_t process = fw_process_set(&self->threads, &(fw_process_def){0, pid, "game"});
    *thread = fw_thread_born(&self->threads, process, pid, self->now_ns, "Thread");
    return fw_thread_track(&self->threads, *thread);
}

static void start(rig *self, fw_ring_options options) {
    fw_error err;
    *self = (rig){.now_ns = ORIGIN_NS, .codec = fw_block_codec_new()};
    self->flight = fw_flight_new(&options, &self->threads,
                                 &(fw_save_output){open_save, close_save, self}, &err);
    self->encoder = fw_encoder_new(1, fw_flight_input(self->flight));
    self->board.sink = self->sink = fw_encoder_sink(self->encoder);
    self->threads.board = &self->board;
    self->sink->ops->start(self->sink, &(fw_stream_info){"", "", "", "", 1, ORIGIN_NS});
    self->zone = fw_board_describe(&self->board, &(fw_description_def){.name = "Zone"});
    fw_thread *thread;
    self->main_track = add_thread(self, 1, &thread);
}

static void add_zone(rig *self, uint32_t track) {
    fw_sink_event(self->sink, track, &(fw_event){FW_EVENT_BEGIN, self->now_ns, self->zone});
    fw_sink_event(self->sink, track, &(fw_event){FW_EVENT_END, self->now_ns + FW_MS});
}

/* One zone in each second. */
static void pass_seconds(rig *self, int seconds) {
    for (; seconds; seconds--) {
        add_zone(self, self->main_track);
        self->now_ns += FW_SECOND;
        fw_threads_forget(&self->threads, self->now_ns);
        self->sink->ops->watermark(self->sink, self->now_ns);
    }
}

static void finish(rig *self) {
    self->sink->ops->finish(self->sink, self->now_ns, "it was stopped");
    fw_flight_free(self->flight);
    fw_threads_free(&self->threads);
    fw_board_free(&self->board);
    fw_encoder_free(self->encoder);
    fw_block_codec_free(self->codec);
    fw_block_free(&self->block);
    assert_false(self->has_fault);
    assert_true(self->saves[self->count - 1].save.is_last);
}

FW_TEST(names_stay_few_as_processes_come_and_go) {
    rig self;
    start(&self, (fw_ring_options){10 * FW_SECOND});
    fw_thread *thread;
    fw_sink_event(self.sink, add_thread(&self, 2, &thread),
                  &(fw_event){FW_EVENT_BEGIN, self.now_ns, self.zone});
    for (uint64_t pid = 100; pid < 2100; pid++) {
        add_zone(&self, add_thread(&self, pid, &thread));
        fw_thread_end(&self.threads, thread, self.now_ns + FW_MS);
        fw_process_forget(&self.threads, pid);
        pass_seconds(&self, 1);
    }
    assert_int_equal(fw_flight_request(self.flight, "asked", 0), 1);
    finish(&self);
    const saved *asked = self.saves;
    assert_int_equal(asked->save.request, 1);
    assert_int_equal(asked->begins, 20);
    assert_int_equal(asked->definitions[FW_DEFINE_DESCRIPTION], 1);
    for (int kind = FW_DEFINE_PROCESS; kind <= FW_DEFINE_TRACK; kind++)
        assert_in_range(asked->definitions[kind], 12, 15);
    assert_int_equal(asked->open_spans, 1);
}

FW_TEST(a_burst_is_one_save_with_time_before_and_after) {
    rig self;
    start(&self, (fw_ring_options){10 * FW_SECOND});
    pass_seconds(&self, 100);
    for (int i = 0; i < 3; i++) {
        fw_flight_trigger(self.flight, "boom", self.now_ns);
        pass_seconds(&self, 1);
    }
    pass_seconds(&self, 50);
    finish(&self);
    assert_int_equal(self.count, 2);
    assert_int_equal(self.saves[0].save.from_ns, ORIGIN_NS + 90 * FW_SECOND);
    assert_int_equal(self.saves[0].save.to_ns, ORIGIN_NS + 104 * FW_SECOND);
    assert_int_equal(self.saves[0].begins, 14);
    assert_string_equal(self.saves[0].reason,
                        "boom (at 10.0 s), boom (at 11.0 s), boom (at 12.0 s)");
    assert_string_equal(self.saves[1].reason, "it was stopped");
}

FW_TEST(a_burst_without_end_is_still_saved) {
    rig self;
    start(&self, (fw_ring_options){10 * FW_SECOND});
    for (int i = 0; i < 20; i++) {
        fw_flight_trigger(self.flight, "boom", INT64_MAX);
        pass_seconds(&self, 1);
    }
    finish(&self);
    assert_int_equal(self.count, 2);
    assert_int_equal(self.saves[0].save.to_ns, ORIGIN_NS + 13 * FW_SECOND);
    assert_contains(self.saves[1].reason, "and 2 more; then it was stopped");
}

FW_TEST(full_memory_shortens_the_stretch_and_says_so) {
    rig self;
    start(&self, (fw_ring_options){1000 * FW_SECOND, .memory_bytes = 4096});
    pass_seconds(&self, 500);
    finish(&self);
    const saved *last = self.saves;
    assert_in_range(last->bytes, 1000, 4096);
    assert_int_equal(last->begins, (last->save.to_ns - last->save.from_ns) / FW_SECOND);
    assert_int_equal(last->definitions[FW_DEFINE_NOTICE], 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_stay_few_as_processes_come_and_go),
        cmocka_unit_test(a_burst_is_one_save_with_time_before_and_after),
        cmocka_unit_test(a_burst_without_end_is_still_saved),
        cmocka_unit_test(full_memory_shortens_the_stretch_and_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
