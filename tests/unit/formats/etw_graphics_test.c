#include "support/test.h"

#include "formats/etw/decoder.h"
#include "formats/etw/graphics/recent.h"
#include "formats/etw/providers.h"
#include "support/receiver.h"

enum { GAME = 100, COMPOSITOR = 200, OTHER = 300, SYSTEM = 4 };
enum { ADAPTER = 0xA000, DEVICE = 0xD000, CONTEXT = 0xC000, HW_QUEUE = 0xE000, TOKEN = 0x7000 };
enum { RENDER = 0, FLIP = 3, WAIT = 4, SOFTWARE = 7 };

static fw_receiver *receiver;
static fw_board board;
static fw_thread_table table;
static fw_etw_decoder *decoder;
static fw_buffer presents;

static bool is_recorded(void *context, uint32_t pid) {
    (void)context;
    return pid != OTHER;
}

static void on_present(void *context, uint32_t pid, const char *set, int64_t time_ns) {
    fw_put_format(context, "%u %s %d;", pid, set, (int)time_ns);
}

static fw_etw_options options(void) {
    return (fw_etw_options){&table, {0, 0, 1000000000, true}, .is_recorded = is_recorded};
}

static int set_up(void **state) {
    (void)state;
    receiver = fw_receiver_new();
    board = (fw_board){receiver->sink};
    table = (fw_thread_table){&board};
    fw_etw_options plain = options();
    decoder = fw_etw_decoder_new(&plain);
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    fw_etw_decoder_free(decoder);
    fw_threads_free(&table);
    fw_board_free(&board);
    fw_receiver_free(receiver);
    fw_buffer_free(&presents);
    return 0;
}

/* The payload is 32-bit words. A process has one thread, whose tid is its pid + 1. */
static void give(unsigned provider, uint16_t id, uint8_t version, int64_t time_ns, uint32_t pid,
                 const void *payload, size_t size) {
    fw_etw_decode(decoder, &(fw_etw_record){fw_etw_graphics_providers[provider].guid, .id = id,
                                            .version = version, .pointer_bytes = 8, .pid = pid,
                                            .tid = pid + 1, .ticks = time_ns,
                                            .payload = fw_reader_of(payload, size)});
}

#define WORDS(...) (const uint32_t[]){__VA_ARGS__}, sizeof((const uint32_t[]){__VA_ARGS__})
#define WIDE(number) (number), 0
#define DXGK(id, time_ns, pid, ...)                                                                \
    give(FW_ETW_DXGKRNL, FW_DXGK_##id, 0, time_ns, pid, WORDS(__VA_ARGS__))

static void present(int64_t time_ns, uint32_t pid, uint32_t chain, uint32_t flags) {
    give(FW_ETW_DXGI, FW_DXGI_PRESENT, 0, time_ns, pid, WORDS(WIDE(chain), flags, 1, 0, 0));
    DXGK(PRESENT, time_ns + 1, pid, 0, WIDE(0x99));
    give(FW_ETW_DXGI, FW_DXGI_PRESENT_RETURNS, 0, time_ns + 5, pid, WORDS(0));
}

static void submit(int64_t time_ns, uint32_t pid, uint32_t handle, uint32_t type,
                   uint32_t sequence) {
    DXGK(PACKET_SUBMITTED, time_ns, pid, WIDE(handle), type, sequence, WIDE(0), 0, 0, 0);
}

static void retire(int64_t time_ns, uint32_t handle, uint32_t type, uint32_t sequence) {
    DXGK(PACKET_RETIRED, time_ns, SYSTEM, WIDE(handle), type, sequence, 0, 0);
}

static void run(int64_t time_ns, uint32_t submission, uint32_t sequence) {
    DXGK(DMA_QUEUED, time_ns, SYSTEM, WIDE(CONTEXT), WIDE(0), 0, WIDE(submission), sequence);
}

static void interrupt(int64_t time_ns, uint32_t submission, uint32_t sequence, uint32_t cause) {
    DXGK(DMA_INTERRUPT, time_ns, SYSTEM, WIDE(CONTEXT), 0, WIDE(submission), sequence, cause);
}

static void vblank(uint32_t time_ns, uint32_t adapter, uint32_t count, uint32_t sequence) {
    DXGK(VSYNC_INTERRUPT, time_ns + 2, 0, WIDE(adapter), 772, WIDE(0));
    DXGK(VSYNC_DPC, time_ns + 9, 0, WIDE(adapter), 772, WIDE(0), 0, count, WIDE(time_ns), WIDE(0),
         0, 1, sequence);
}

static void list_context(void) {
    DXGK(CONTEXT_RUNDOWN, 1, SYSTEM, WIDE(DEVICE), 2, 0, 0, 0, 0, 0, 0, 0, WIDE(CONTEXT));
    DXGK(DEVICE_RUNDOWN, 2, SYSTEM, WIDE(GAME), WIDE(ADAPTER), 0, WIDE(DEVICE));
}

/* Each event of this kind as "start..end ", in the order of their tracks. */
static void expect(fw_event_kind kind, const char *expected) {
    fw_buffer text = {0};
    fw_receiver_flush(receiver);
    for (uint32_t track = 1; track <= board.last_track; track++)
        for (size_t i = 0; i < receiver->events.count; i++) {
            const fw_event *event = &receiver->events.items[i].event;
            if (event->kind == kind && receiver->events.items[i].track == track)
                fw_put_format(&text, "%d..%d%s ", (int)(event->time_ns - event->duration_ns),
                              (int)event->time_ns, event->flags ? "?" : "");
        }
    assert_string_equal(fw_buffer_text(&text), expected);
    fw_buffer_free(&text);
}

FW_TEST(each_swap_chain_has_frames_and_each_call_a_zone) {
    DXGK(PRESENT, 5, GAME, 0, WIDE(0x99));
    present(100, GAME, 1, 0);
    present(120, GAME, 2, 0);
    present(150, GAME, 1, 1);
    present(200, GAME, 1, 0);
    present(250, GAME, 2, 0);
    expect(FW_EVENT_FRAME, "100..200 120..250 ");
    expect(FW_EVENT_SPAN, "100..105 120..125 150..155 200..205 250..255 ");
    assert_contains(fw_receiver_flush(receiver), "'Presents 2'");
    assert_null(strstr(fw_receiver_flush(receiver), "'Presents 3'"));
    assert_int_equal(fw_etw_finish(decoder, 300), 2);
}

FW_TEST(a_loss_marks_the_frame_and_cuts_what_is_open) {
    give(FW_ETW_D3D9, FW_D3D9_PRESENT, 0, 100, GAME, WORDS(WIDE(1), 1));
    run(110, 1, 7);
    fw_etw_lost(decoder, 120, 130, 3, "test");
    interrupt(190, 1, 7, 1);
    give(FW_ETW_D3D9, FW_D3D9_PRESENT_RETURNS, 0, 195, GAME, WORDS(0));
    give(FW_ETW_D3D9, FW_D3D9_PRESENT, 0, 200, GAME, WORDS(WIDE(1), 1));
    expect(FW_EVENT_FRAME, "100..200? ");
    expect(FW_EVENT_SPAN, "100..130? ");
}

FW_TEST(a_live_source_takes_the_presents_of_recorded_processes) {
    fw_etw_options live = options();
    live.on_present = on_present;
    live.context = &presents;
    fw_etw_decoder_free(decoder);
    decoder = fw_etw_decoder_new(&live);
    present(100, GAME, 1, 0);
    present(110, OTHER, 1, 0);
    give(FW_ETW_STEAMVR, 0, 1, 120, OTHER, "hello", 6);
    DXGK(PRESENT, 130, COMPOSITOR, 0, WIDE(0x99));
    present(200, GAME, 1, 0);
    assert_string_equal(fw_buffer_text(&presents),
                        "100 Presents 100;200 Presents 130;100 Presents 200;");
    expect(FW_EVENT_FRAME, "");
    expect(FW_EVENT_INSTANT, "");
    expect(FW_EVENT_SPAN, "100..105 200..205 ");
}

FW_TEST(a_preempted_packet_is_two_jobs_on_its_named_engine) {
    list_context();
    submit(100, GAME, CONTEXT, RENDER, 7);
    run(110, 1, 7);
    run(115, 2, 0);
    interrupt(120, 1, 7, 2);
    interrupt(121, 2, 0, 1);
    DXGK(NODE_METADATA, 125, SYSTEM, WIDE(ADAPTER), 2, 6, 0);
    run(150, 3, 7);
    interrupt(170, 3, 7, 1);
    retire(175, CONTEXT, RENDER, 7);
    fw_etw_finish(decoder, 200);
    expect(FW_EVENT_SPAN, "110..120 150..170 ");
    assert_int_equal(receiver->events.items[1].event.submit_lead_ns, 50);
    assert_contains(fw_receiver_flush(receiver), "'Copy (node 2)'");
    assert_null(strstr(fw_receiver_flush(receiver), "left out"));
}

FW_TEST(with_hardware_scheduling_a_wait_holds_up_only_later_packets) {
    list_context();
    DXGK(HW_QUEUE_RUNDOWN, 3, SYSTEM, WIDE(CONTEXT), WIDE(1), WIDE(HW_QUEUE));
    submit(100, GAME, HW_QUEUE, RENDER, 1);
    submit(105, GAME, HW_QUEUE, RENDER, 2);
    submit(110, GAME, HW_QUEUE, RENDER, 5);
    retire(120, HW_QUEUE, WAIT, 4);
    retire(130, HW_QUEUE, RENDER, 1);
    retire(140, HW_QUEUE, RENDER, 2);
    retire(160, HW_QUEUE, WAIT, 3);
    retire(190, HW_QUEUE, RENDER, 5);
    expect(FW_EVENT_SPAN, "100..130 130..140 160..190 ");
    assert_contains(fw_receiver_flush(receiver), "'Node 2'");
}

FW_TEST(a_context_of_no_known_engine_is_approximate) {
    submit(100, GAME, HW_QUEUE, RENDER, 1);
    retire(130, HW_QUEUE, RENDER, 1);
    expect(FW_EVENT_SPAN, "100..130 ");
    assert_contains(fw_receiver_flush(receiver), "'Context e000 (approximate)'");
}

FW_TEST(two_adapters_with_one_target_id_are_two_displays) {
    vblank(100, ADAPTER, 1, 0);
    vblank(150, ADAPTER + 1, 1, 0);
    vblank(200, ADAPTER, 2, 0);
    vblank(250, ADAPTER + 1, 3, 0);
    expect(FW_EVENT_FRAME, "100..200 150..250? ");
    assert_contains(fw_receiver_flush(receiver), "'Display 1'");
}

FW_TEST(interrupts_alone_are_vblanks) {
    for (int64_t time_ns = 100; time_ns <= 300; time_ns += 100)
        DXGK(VSYNC_INTERRUPT, time_ns, 0, WIDE(ADAPTER), 772, WIDE(0));
    assert_int_equal(fw_etw_finish(decoder, 400), 2);
    expect(FW_EVENT_FRAME, "100..200 200..300 ");
}

FW_TEST(a_flip_is_on_screen_at_its_vblank_or_at_once) {
    submit(100, GAME, CONTEXT, FLIP, 7);
    DXGK(MMIO_FLIP, 110, SYSTEM, WIDE(ADAPTER), 0, 7, WIDE(0), WIDE(0), 0, 0, 0, 4);
    vblank(200, ADAPTER, 1, 0);
    DXGK(VSYNC_PLANES, 215, 0, WIDE(ADAPTER), 1, WIDE(0), 0, 1, 2, WIDE(0), 1, 7);
    submit(220, GAME, CONTEXT, FLIP, 8);
    DXGK(MMIO_FLIP, 230, SYSTEM, WIDE(ADAPTER), 0, 8, WIDE(0), WIDE(0), 0, 0, 0, 2);
    vblank(300, ADAPTER, 2, 8);
    expect(FW_EVENT_SPAN, "100..200 220..230 ");
}

FW_TEST(a_window_is_estimated_unless_it_bypasses_the_compositor) {
    DXGK(TOKEN_QUEUED, 100, GAME, WIDE(ADAPTER), WIDE(TOKEN), 2);
    submit(101, GAME, CONTEXT, SOFTWARE, 7);
    DXGK(TOKEN_TAKEN, 150, COMPOSITOR, WIDE(ADAPTER), WIDE(TOKEN), 2);
    submit(160, COMPOSITOR, CONTEXT + 1, FLIP, 50);
    vblank(200, ADAPTER, 1, 50);
    assert_contains(fw_receiver_flush(receiver), "Window to screen (estimate)");
    DXGK(TOKEN_QUEUED, 220, GAME, WIDE(ADAPTER), WIDE(TOKEN), 2);
    submit(221, GAME, CONTEXT, SOFTWARE, 8);
    DXGK(INDEPENDENT_FLIP, 230, SYSTEM, WIDE(CONTEXT), 8);
    DXGK(TOKEN_TAKEN, 250, COMPOSITOR, WIDE(ADAPTER), WIDE(TOKEN), 2);
    vblank(300, ADAPTER, 2, 8);
    submit(360, COMPOSITOR, CONTEXT + 1, FLIP, 51);
    vblank(400, ADAPTER, 3, 51);
    expect(FW_EVENT_SPAN, "160..200 360..400 100..200 220..300 ");
}

FW_TEST(steamvr_pairs_are_spans_and_a_lone_end_is_a_message) {
    static const char *const texts[] = {"[Compositor] End Present",
                                        "[Compositor] Begin Present(nowait)\n",
                                        "[Compositor] End Present\n"};
    for (size_t i = 0; i < FW_COUNT(texts); i++)
        give(FW_ETW_STEAMVR_LATER, 0, 1, 100 + (int64_t)i, GAME, texts[i], strlen(texts[i]) + 1);
    expect(FW_EVENT_INSTANT, "100..100 ");
    expect(FW_EVENT_SPAN, "101..102 ");
}

FW_TEST(every_listed_event_is_taken_and_survives_being_cut_short) {
    uint8_t payload[112];
    memset(payload, 1, sizeof payload);
    int64_t time_ns = 0;
    for (unsigned p = 0; p < FW_ETW_GRAPHICS_PROVIDERS; p++)
        for (size_t i = 0; i < fw_etw_graphics_providers[p].id_count; i++)
            for (size_t size = 0; size <= sizeof payload; size++)
                give(p, fw_etw_graphics_providers[p].ids[i], 9, ++time_ns, GAME,
                     payload + sizeof payload - size, size);
    fw_etw_finish(decoder, time_ns);
    const char *log = fw_receiver_flush(receiver);
    assert_contains(log, "malformed");
    assert_contains(log, "newer version");
    assert_null(strstr(log, "does not read"));
}

FW_TEST(a_full_table_keeps_what_is_in_use) {
    fw_recent recent = {0};
    *(int *)fw_recent_get(&recent, 0, sizeof(int)) = 7;
    for (uint64_t key = 1; key < 4ULL * FW_MAX_RECENT; key++) {
        fw_recent_get(&recent, key, sizeof(int));
        assert_int_equal(*(int *)fw_recent_get(&recent, 0, sizeof(int)), 7);
        assert_true(recent.entries.count <= FW_MAX_RECENT);
    }
    assert_null(fw_recent_find(&recent, 1));
    fw_recent_free(&recent);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(each_swap_chain_has_frames_and_each_call_a_zone, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_loss_marks_the_frame_and_cuts_what_is_open, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_live_source_takes_the_presents_of_recorded_processes,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_preempted_packet_is_two_jobs_on_its_named_engine, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(with_hardware_scheduling_a_wait_holds_up_only_later_packets,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_context_of_no_known_engine_is_approximate, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(two_adapters_with_one_target_id_are_two_displays, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(interrupts_alone_are_vblanks, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_flip_is_on_screen_at_its_vblank_or_at_once, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_window_is_estimated_unless_it_bypasses_the_compositor,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(steamvr_pairs_are_spans_and_a_lone_end_is_a_message, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(every_listed_event_is_taken_and_survives_being_cut_short,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_full_table_keeps_what_is_in_use, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
