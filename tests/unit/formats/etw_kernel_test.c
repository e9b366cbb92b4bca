#include "support/test.h"

#include "base/buffer.h"
#include "base/units.h"
#include "formats/etw/decoder.h"

enum { GAME = 400, OTHER = 800, MAIN = 404, LOADER = 408, STRANGER = 804, NEIGHBOUR = 808 };
enum { STARTED = 1, ENDED = 2, WAS_THERE = 3, STILL_THERE = 4, LOADED = 10 };
enum { READY = 1, TERMINATED = 4, WAITING = 5 };
#define IN_KERNEL UINT64_C(0xfffff80000001000)

static const fw_guid
    PROCESS = {0x3d6fa8d0, 0xfe05, 0x11d0, {0x9d, 0xda, 0x00, 0xc0, 0x4f, 0xd7, 0xba, 0x7c}},
    THREAD = {0x3d6fa8d1, 0xfe05, 0x11d0, {0x9d, 0xda, 0x00, 0xc0, 0x4f, 0xd7, 0xba, 0x7c}},
    IMAGE = {0x2cb15d1d, 0x5fc1, 0x11d2, {0xab, 0xe1, 0x00, 0xa0, 0xc9, 0x11, 0xf5, 0x18}},
    PERF = {0xce1dbfb4, 0x137e, 0x4da6, {0x87, 0xb0, 0x3f, 0x59, 0xaa, 0x10, 0x2c, 0xbc}},
    STACK = {0xdef2fe46, 0x7bd6, 0x4b80, {0xbd, 0x94, 0xf5, 0x7f, 0xe2, 0x0d, 0x0c, 0xe3}},
    LOSS = {0x6a399ae0, 0x4bc6, 0x4de9, {0x87, 0x0b, 0x36, 0x57, 0xf8, 0x94, 0x7e, 0x7e}},
    PROVIDER = {0x22fb2cd6, 0x0e7b, 0x422b, {0xa0, 0xc7, 0x2f, 0xad, 0x1f, 0xd0, 0xe7, 0x16}};

static fw_buffer said, payload;
static fw_board board;
static fw_thread_table table;
static fw_etw_decoder *decoder;
static bool names_functions;

static void define(fw_sink *sink, const fw_definition *d) {
    (void)sink;
    if (d->kind == FW_DEFINE_PROCESS)
        fw_put_format(&said, "process %u: pid %d '%s'%s\n", d->process.id, (int)d->process.pid,
                      d->process.name, d->process.bystander ? " bystander" : "");
    if (d->kind == FW_DEFINE_THREAD)
        fw_put_format(&said, "thread %u: tid %d '%s' of %u\n", d->thread.id, (int)d->thread.tid,
                      d->thread.name, d->thread.process);
    if (d->kind == FW_DEFINE_SYMBOL)
        fw_put_format(&said, "symbol %u: %s %s+%x\n", d->symbol.id,
                      d->symbol.function ? d->symbol.function : "?", d->symbol.module,
                      (unsigned)d->symbol.offset);
    if (d->kind == FW_DEFINE_NOTICE)
        fw_put_format(&said, "%s\n", d->notice.text);
}

static void event(fw_sink *sink, uint32_t track, const fw_event *e) {
    (void)sink, (void)track;
    const char *kind = e->kind == FW_EVENT_SWITCH   ? "switch"
                       : e->kind == FW_EVENT_WAKEUP ? "wakeup"
                       : e->flags & FW_FLAG_BLOCKED ? "wait"
                                                    : "sample";
    fw_put_format(&said, "%s at %d for %d: %u %u", kind, (int)(e->time_ns / FW_MS),
                  (int)(e->duration_ns / FW_MS), e->thread, e->other_thread);
    for (size_t i = 0; i < e->stack_depth; i++)
        fw_put_format(&said, " s%u", e->stack[i]);
    fw_put_text(&said, e->flags & FW_FLAG_INTERRUPT    ? " interrupt\n"
                       : e->flags & FW_FLAG_INCOMPLETE ? " incomplete\n"
                                                       : "\n");
}

static void gap(fw_sink *sink, const fw_gap *g) {
    (void)sink;
    fw_put_format(&said, "gap: %s\n", g->reason);
}

static void close_track(fw_sink *sink, uint32_t track) {
    (void)sink, (void)track;
}

static bool is_recorded(void *context, uint32_t pid) {
    (void)context;
    return pid == GAME;
}

static const char *name_function(void *context, const fw_etw_image *image, uint64_t offset,
                                 uint64_t *start) {
    (void)context, (void)image;
    *start = offset & ~UINT64_C(0xff);
    return !names_functions ? NULL : offset < 0x200 ? "update" : "draw";
}

/* A tick is a millisecond. */
static void open_decoder(bool is_of_one_game) {
    fw_etw_decoder_free(decoder);
    decoder = fw_etw_decoder_new(&(fw_etw_options){&table,
                                                   {.ticks_per_second = 1000},
                                                   19041,
                                                   is_of_one_game ? is_recorded : NULL,
                                                   name_function});
}

static int set_up(void **state) {
    static const fw_sink_ops ops = {
        .define = define, .event = event, .gap = gap, .close_track = close_track};
    static fw_sink sink = {&ops};
    (void)state;
    names_functions = false;
    board = (fw_board){&sink};
    table = (fw_thread_table){&board};
    decoder = NULL;
    open_decoder(false);
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    fw_etw_decoder_free(decoder);
    fw_threads_free(&table);
    fw_board_free(&board);
    fw_buffer_free(&said);
    fw_buffer_free(&payload);
    return 0;
}

static void put(uint64_t value, size_t width) {
    for (size_t i = 0; i < width; i++)
        fw_put_u8(&payload, i < 8 ? (uint8_t)(value >> 8 * i) : 0);
}

static void put_wide(const char *text) {
    while (*text)
        put((uint8_t)*text++, 2);
    put(0, 2);
}

static void give(int64_t ticks, const fw_guid *source, uint8_t kind, uint8_t version) {
    fw_etw_decode(decoder, &(fw_etw_record){*source, .id = source == &PROVIDER ? kind : 0,
                                            .version = version, .opcode = kind, .pointer_bytes = 8,
                                            .is_classic = source != &PROVIDER, .pid = FW_ETW_NO_ID,
                                            .tid = FW_ETW_NO_ID, .ticks = ticks,
                                            .payload = fw_reader_of(payload.data, payload.size)});
    payload.size = 0;
}

static void process(int64_t ticks, uint8_t what, uint32_t pid, const char *name) {
    put(0, 8), put(pid, 28), put(0, 4);
    fw_put_bytes(&payload, name, strlen(name) + 1);
    put_wide("game.exe --password hunter2");
    give(ticks, &PROCESS, what, 4);
}

static void thread(int64_t ticks, uint8_t what, uint32_t pid, uint32_t tid, const char *name) {
    put(pid, 4), put(tid, 68), put_wide(name);
    give(ticks, &THREAD, what, 3);
}

static void image(int64_t ticks, uint8_t what, uint64_t base, const char *path) {
    put(base, 8), put(0x1000, 8), put(GAME, 40), put_wide(path);
    give(ticks, &IMAGE, what, 3);
}

static void change(int64_t ticks, uint32_t from, uint8_t state, uint32_t to) {
    put(to, 4), put(from, 10), put(state, 10);
    give(ticks, &THREAD, 36, 2);
}

static void ready(int64_t ticks, uint32_t tid, bool from_dpc) {
    put(tid, 6), put(from_dpc, 2);
    give(ticks, &THREAD, 50, 2);
}

static void sample(int64_t ticks, uint32_t tid, uint64_t address) {
    put(address, 8), put(tid, 4), put(1, 4);
    give(ticks, &PERF, 46, 2);
}

/* One frame with opcode 32, or a key with 38. */
static void stack(int64_t ticks, int64_t of_ticks, uint8_t opcode, uint64_t value) {
    put((uint64_t)of_ticks, 8), put(GAME, 4), put(MAIN, 4), put(value, 8);
    give(ticks, &STACK, opcode, 2);
}

static void define_key(int64_t ticks, uint64_t key, uint64_t frame) {
    put(key, 8), put(frame, 8);
    give(ticks, &STACK, 35, 2);
}

static void start_game(void) {
    process(1, WAS_THERE, GAME, "game.exe");
    thread(1, WAS_THERE, GAME, MAIN, "Main");
    thread(1, WAS_THERE, GAME, LOADER, "Loader");
}

static const char *finish(void) {
    fw_etw_finish(decoder, 0);
    return fw_buffer_text(&said);
}

FW_TEST(reused_ids_are_new_processes_and_threads) {
    start_game();
    thread(10, ENDED, GAME, MAIN, "");
    change(11, MAIN, TERMINATED, 0);
    process(12, ENDED, GAME, "game.exe");
    process(20, STARTED, GAME, "tool.exe");
    thread(21, STARTED, GAME, MAIN, "Tool");
    change(22, 0, READY, MAIN);
    const char *text = finish();
    assert_contains(text, "switch at 11 for 0: 1 0\nprocess 2: pid 400 'tool.exe'\n"
                          "thread 3: tid 404 'Tool' of 2\nswitch at 22 for 0: 0 3\n");
    assert_null(strstr(text, "hunter2"));
}

FW_TEST(what_is_listed_at_the_end_applies_backwards) {
    sample(5, MAIN, 0x10123);
    sample(5000, MAIN, 0x10123);
    process(9000, STILL_THERE, GAME, "game.exe");
    thread(9000, STILL_THERE, GAME, MAIN, "Main");
    image(9000, STILL_THERE, 0x10000, "\\game.exe");
    const char *text = finish();
    assert_contains(text, "thread 1: tid 404 'Main' of 2\n");
    assert_contains(text, "symbol 1: ? /game.exe+123\n");
}

FW_TEST(two_providers_tell_of_one_process) {
    put(GAME, 48), put(0x0101, 12), put_wide("\\Device\\Games\\game.exe");
    give(5, &PROVIDER, STARTED, 3);
    process(5, STARTED, GAME, "game.exe");
    assert_string_equal(finish(), "process 1: pid 400 'game.exe'\n");
}

FW_TEST(a_dpc_blames_nobody) {
    start_game();
    ready(2, LOADER, false);
    change(3, MAIN, READY, LOADER);
    ready(4, MAIN, true);
    ready(5, MAIN, false);
    assert_contains(finish(), "wakeup at 2 for 0: 2 1\nswitch at 3 for 0: 1 2\n"
                              "wakeup at 4 for 0: 1 0 interrupt\nwakeup at 5 for 0: 1 2\n");
}

FW_TEST(nothing_is_stretched_across_a_loss) {
    start_game();
    change(10, MAIN, WAITING, LOADER);
    give(20, &LOSS, 32, 2);
    change(30, LOADER, WAITING, MAIN);
    stack(30, 30, 32, 0x10123);
    const char *text = finish();
    assert_contains(text, "gap: ETW's buffers were full\nswitch at 30 for 0: 2 1\n");
    assert_null(strstr(text, "wait at"));
}

FW_TEST(a_stack_on_a_switch_is_the_wait_that_it_ends) {
    start_game();
    change(100, MAIN, WAITING, 0);
    change(1600, 0, READY, MAIN);
    stack(1600, 1600, 32, IN_KERNEL);
    stack(1601, 1600, 32, 0x10123);
    change(1700, MAIN, READY, LOADER);
    change(1800, LOADER, WAITING, MAIN);
    stack(1800, 1800, 32, 0x10123);
    assert_string_equal(strstr(finish(), "wait at"),
                        "wait at 100 for 1000: 1 0 s1 s2\nwait at 1100 for 500: 1 0 s1 s2\n");
}

FW_TEST(a_key_means_its_next_definition) {
    start_game();
    sample(10, MAIN, 1), stack(10, 10, 38, 77);
    sample(5000, MAIN, 1), stack(5000, 5000, 38, 77);
    define_key(5001, 77, 0x10100);
    sample(5002, MAIN, 1), stack(5002, 5002, 38, 77);
    define_key(5003, 77, 0x10200);
    sample(5004, MAIN, 0x10300), stack(5004, 5004, 38, 77);
    const char *text = finish();
    assert_contains(text, "symbol 1: ? [pid 400]+10100\nsample at 10 for 1: 1 0 s1\n"
                          "sample at 5000 for 1: 1 0 s1\n");
    assert_contains(text, "symbol 2: ? [pid 400]+10200\nsample at 5002 for 1: 1 0 s2\n");
    assert_contains(text, "+10300\nsample at 5004 for 1: 1 0 s3 incomplete\n");
    assert_contains(text, "too late or never");
}

FW_TEST(an_address_is_in_the_module_of_its_time) {
    names_functions = true;
    start_game();
    image(2, LOADED, 0x10000, "\\a.dll");
    sample(3, MAIN, 0x10123);
    image(4, ENDED, 0x10000, "\\a.dll");
    image(5, LOADED, 0x10000, "\\b.dll");
    sample(6, MAIN, 0x10234);
    const char *text = finish();
    assert_contains(text, "symbol 1: update /a.dll+100\nsample at 3");
    assert_contains(text, "symbol 2: draw /b.dll+200\nsample at 6");
}

FW_TEST(bystanders_appear_only_where_they_meet_the_game) {
    open_decoder(true);
    uint32_t game = fw_process_set(&table, &(fw_process_def){0, GAME, "game.exe"});
    fw_thread_rename(&table, fw_thread_at(&table, game, MAIN, 5 * FW_MS, ""), "Sim", true);
    start_game();
    process(1, WAS_THERE, OTHER, "mail.exe");
    thread(1, WAS_THERE, OTHER, STRANGER, "Sync");
    thread(1, WAS_THERE, OTHER, NEIGHBOUR, "Private");
    said.size = 0;
    change(10, NEIGHBOUR, WAITING, STRANGER);
    sample(11, STRANGER, 0x10123);
    change(12, STRANGER, WAITING, MAIN);
    assert_string_equal(finish(), "process 2: pid 800 'mail.exe' bystander\n"
                                  "thread 3: tid 804 'Sync' of 2\nswitch at 12 for 2: 3 1\n");
    assert_string_equal(fw_thread_find(&table, MAIN, 0)->name, "Sim");
}

FW_TEST(what_has_ended_is_forgotten) {
    for (uint32_t i = 1; i <= 2000; i++) {
        int64_t ticks = 100 * (int64_t)i;
        process(ticks, STARTED, 8 * i, "tool.exe");
        thread(ticks, STARTED, 8 * i, 8 * i + 4, "");
        sample(ticks + 1, 8 * i + 4, 0x10123);
        thread(ticks + 2, ENDED, 8 * i, 8 * i + 4, "");
        process(ticks + 2, ENDED, 8 * i, "tool.exe");
        fw_threads_forget(&table, ticks * FW_MS);
    }
    assert_in_range(table.by_tid.count, 1, 150);
    assert_in_range(table.processes.count, 1, 150);
}

FW_TEST(short_and_unknown_events_are_counted) {
    put(0, 3), give(1, &THREAD, 36, 2);
    put(0, 3), give(1, &IMAGE, LOADED, 2);
    give(1, &THREAD, 200, 2);
    const char *text = finish();
    assert_contains(text, "malformed: 2\n");
    assert_contains(text, "does not read: 1\n");
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(reused_ids_are_new_processes_and_threads),
        CASE(what_is_listed_at_the_end_applies_backwards),
        CASE(two_providers_tell_of_one_process),
        CASE(a_dpc_blames_nobody),
        CASE(nothing_is_stretched_across_a_loss),
        CASE(a_stack_on_a_switch_is_the_wait_that_it_ends),
        CASE(a_key_means_its_next_definition),
        CASE(an_address_is_in_the_module_of_its_time),
        CASE(bystanders_appear_only_where_they_meet_the_game),
        CASE(what_has_ended_is_forgotten),
        CASE(short_and_unknown_events_are_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
