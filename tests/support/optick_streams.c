#include "support/optick_streams.h"

#include "formats/optick/wire.h"

enum { MAIN, LOADER, SAVER, GPU, ROWS };
enum { FRAME, WORK, KEY, NAMES };
enum { BOARD_ID = 1, PID = 7, MAIN_TID = 10, REUSED_TID = 11, OTHER_TID = 90, CODE = 0x1000 };

typedef struct {
    fw_test_optick form;
    uint32_t version;
    fw_buffer *out;
    fw_buffer payload;
} stream;

static void put(stream *s, uint64_t value, size_t width) {
    fw_put_fixed(&s->payload, value, width);
}

static void words(stream *s, size_t count, const uint32_t *values) {
    for (size_t i = 0; i < count; i++)
        put(s, values[i], 4);
}

#define WORDS(s, ...) words(s, FW_COUNT(((uint32_t[]){__VA_ARGS__})), (uint32_t[]){__VA_ARGS__})

static void text(stream *s, const char *ascii, size_t width) {
    put(s, strlen(ascii) * width, 4);
    for (; *ascii; ascii++)
        put(s, (uint8_t)*ascii, width);
}

static void moment(stream *s, int64_t ticks) {
    bool is_short = s->form.has_short_times;
    put(s, (uint64_t)(is_short ? ticks : s->form.start + ticks), is_short ? 4 : 8);
}

static void span(stream *s, int64_t start, int64_t end) {
    moment(s, start);
    moment(s, end);
}

static void zone(stream *s, int64_t start, int64_t end, uint32_t name) {
    span(s, start, end);
    put(s, name, 4);
}

static void emit(stream *s, fw_optick_record_type type) {
    uint16_t number = 0;
    while (fw_optick_type_of(s->version, number) != type)
        number++;
    fw_put_fixed(s->out, s->version, 4);
    fw_put_fixed(s->out, s->payload.size, 4);
    fw_put_fixed(s->out, number, 2);
    fw_put_fixed(s->out, s->version > 12 ? FW_OPTICK_APPLICATION : 0, 2);
    fw_put_bytes(s->out, s->payload.data, s->payload.size);
    s->payload.size = 0;
}

static bool has_pids(const stream *s) {
    return s->version >= 22 && !s->form.has_short_board;
}

static void thread(stream *s, uint64_t tid, uint32_t pid, const char *name, uint32_t mask) {
    put(s, tid, s->version < 7 ? 4 : 8);
    if (has_pids(s))
        put(s, pid, 4);
    text(s, name, 1);
    if (s->version > 12)
        WORDS(s, 1, 0, mask);
}

static void thread_tables(stream *s) {
    put(s, s->version > 12 ? ROWS : GPU, 4);
    thread(s, MAIN_TID, PID, "Main", 0);
    thread(s, REUSED_TID, PID, "Loader", 0);
    thread(s, REUSED_TID, PID, "Saver", 0);
    if (s->version > 12)
        thread(s, FW_OPTICK_NO_THREAD, PID, "Queue", FW_OPTICK_THREAD_GPU);
    if (s->version >= 6)
        put(s, 1, 4);
    if (s->version >= 12)
        put(s, 0xab, 8);
    else if (s->version >= 6)
        thread(s, 0, 0, "Fiber 0xab", 0);
    put(s, s->version < 26 ? MAIN : UINT32_MAX, 4);
}

static void board(stream *s) {
    static const char *const names[NAMES] = {"Frame", "Work", "Key"};
    put(s, BOARD_ID, 4);
    if (s->version >= 4) {
        put(s, 1000000000, 8);
        if (s->version > 12) {
            put(s, s->form.has_short_times ? (uint64_t)s->form.start : 0, 8);
            put(s, 0, 4);
        }
        span(s, 0, 100);
        thread_tables(s);
    }
    put(s, NAMES, 4);
    for (size_t i = 0; i < NAMES; i++) {
        text(s, names[i], 1);
        text(s, "game.cpp", 1);
        if (s->version > 12)
            WORDS(s, 12, 1 << 11, 0xFF7CFC00, 0);
        else
            WORDS(s, 12, 0xFF7CFC00);
        put(s, 0, 1);
    }
    if (s->version > 12)
        WORDS(s, 0, 0, 0, 0, FW_OPTICK_MODE_NO_TRACER);
    if (has_pids(s)) {
        WORDS(s, 1, 9);
        text(s, "other.exe", 1);
        WORDS(s, 0, 0, 1);
        thread(s, OTHER_TID, 9, "Other", 0);
        WORDS(s, PID, 4);
    }
    emit(s, FW_OPTICK_BOARD);
}

/* Up to its count of zones. The row ROWS is the fiber. */
static void begin_block(stream *s, uint32_t row, int64_t start, int64_t end) {
    put(s, BOARD_ID, 4);
    if (s->version < 4)
        put(s, 1000000000, 8);
    else if (s->version < 12)
        put(s, row == ROWS ? GPU : row, 4);
    else
        WORDS(s, row == ROWS ? UINT32_MAX : row, row == ROWS ? 0 : UINT32_MAX);
    span(s, start, end);
    if (s->version >= 26)
        put(s, row == MAIN ? FW_OPTICK_FRAME_CPU : UINT32_MAX, 4);
    put(s, 1, 4);
    zone(s, start, end, WORK);
    if (s->version == 5) {
        put(s, 1, 4);
        span(s, start + 1, start + 3);
    }
}

static void lone_block(stream *s, uint32_t row, int64_t start, int64_t end) {
    begin_block(s, row, start, end);
    put(s, 1, 4);
    zone(s, start, end, WORK);
    emit(s, FW_OPTICK_BLOCK);
}

static void nested_block(stream *s, uint32_t row, int64_t margin, int64_t work_end) {
    begin_block(s, row, margin, 100 - margin);
    put(s, 2, 4);
    zone(s, margin, 100 - margin, FRAME);
    zone(s, margin + 10, work_end, WORK);
    emit(s, FW_OPTICK_BLOCK);
}

static void begin_tag(stream *s, uint32_t count, int64_t ticks) {
    put(s, count, 4);
    moment(s, ticks);
    put(s, KEY, 4);
}

static void tags(stream *s, uint32_t row, int64_t ticks) {
    enum { ONE_AND_A_HALF = 0x3FC00000 };
    WORDS(s, BOARD_ID, row, 0);
    begin_tag(s, 1, ticks);
    put(s, ONE_AND_A_HALF, 4);
    for (size_t list = 0; list < 3; list++) {
        begin_tag(s, 1, ticks);
        put(s, UINT64_MAX, list == 2 ? 8 : 4);
    }
    begin_tag(s, 1, ticks);
    WORDS(s, 0, ONE_AND_A_HALF, 0, 0, 0);
    begin_tag(s, 2, ticks);
    text(s, "inside", 1);
    moment(s, 500);
    put(s, KEY, 4);
    text(s, "in no zone", 1);
    emit(s, FW_OPTICK_TAGS);
}

static void summary(stream *s) {
    WORDS(s, BOARD_ID, 1, 0, 1);
    text(s, "Map", 1);
    text(s, "Harbour", 1);
    WORDS(s, 1, FW_OPTICK_ATTACHED_TEXT);
    text(s, "notes.txt", 1);
    text(s, "hello", 1);
    emit(s, FW_OPTICK_SUMMARY);
}

static void frames(stream *s) {
    WORDS(s, BOARD_ID, 2);
    for (int64_t margin = 0; margin <= 5; margin += 5) {
        put(s, 1, 4);
        zone(s, margin, 100 - margin, FRAME);
        if (s->version >= 25)
            put(s, MAIN_TID, 8);
    }
    emit(s, FW_OPTICK_FRAMES);
}

static void fiber_sync(stream *s) {
    WORDS(s, BOARD_ID, 0, s->form.has_short_times ? 1 : 2);
    for (int64_t start = s->form.has_short_times ? 50 : -50; start <= 50; start += 100) {
        span(s, start, start + 5);
        put(s, MAIN_TID, 8);
    }
    emit(s, FW_OPTICK_FIBER_SYNC);
}

/* The Saver runs on CPU 1 from 60 to 70, and is preempted. */
static void switches(stream *s) {
    enum { PREEMPTED = 32 };
    if (s->version <= 12) {
        WORDS(s, BOARD_ID, SAVER, 1);
        span(s, 60, 70);
        put(s, 1, s->version < 8 ? 4 : 8);
        put(s, PREEMPTED, s->version < 9 ? 0 : 1);
        put(s, OTHER_TID, s->version < 11 ? 0 : 8);
        emit(s, FW_OPTICK_THREAD_SYNC);
        return;
    }
    WORDS(s, BOARD_ID, 2);
    for (int leaves = 0; leaves < 2; leaves++) {
        moment(s, leaves ? 70 : 60);
        put(s, leaves ? REUSED_TID : 0, 8);
        put(s, leaves ? OTHER_TID : REUSED_TID, 8);
        put(s, 1 | FW_OPTICK_LINUX_RUNNING << 8, 2);
    }
    emit(s, FW_OPTICK_SWITCHES);
}

static void system_call(stream *s) {
    WORDS(s, BOARD_ID, s->version == 12 ? 2 : 1);
    if (has_pids(s)) {
        zone(s, 80, 88, UINT32_MAX);
        put(s, MAIN_TID, 8);
    } else {
        put(s, (uint64_t)s->form.start + 80, 8);
    }
    put(s, 3, 8);
    emit(s, FW_OPTICK_SYSCALLS);
}

static void symbol(stream *s) {
    put(s, 1, 4);
    put(s, CODE + 1, 8);
    if (s->version < 24)
        text(s, "game.exe", 2);
    text(s, "main", 2);
    text(s, "game.cpp", 2);
    put(s, 1, 4);
}

static void stacks(stream *s) {
    put(s, BOARD_ID, 4);
    if (s->version >= 24) {
        put(s, 1, 4);
        text(s, "game.exe", 1);
        WORDS(s, CODE, 0, CODE, 0);
    }
    symbol(s);
    emit(s, FW_OPTICK_SYMBOLS);
    WORDS(s, BOARD_ID, 10);
    for (uint32_t ticks = 80; ticks <= 90; ticks += 10) {
        put(s, MAIN_TID, 8);
        put(s, (uint64_t)s->form.start + ticks, 8);
        WORDS(s, 2, 0, CODE + 1, 0, CODE + 2, 0);
    }
    emit(s, FW_OPTICK_STACKS);
}

static void sampling_tree(stream *s) {
    put(s, 5, 4);
    symbol(s);
    WORDS(s, 0, 0, 5, 1, CODE + 1, 0, 5, 1, CODE + 2, 0, 3, 0);
    emit(s, FW_OPTICK_SAMPLING);
}

void fw_test_put_optick(fw_buffer *out, fw_test_optick form) {
    stream s = {form, form.version, out};
    s.form.has_short_board |= form.version < 22;
    text(&s, "Capturing", 1);
    emit(&s, FW_OPTICK_PROGRESS);
    if (has_pids(&s))
        summary(&s);
    board(&s);
    if (s.version >= 24)
        frames(&s);
    nested_block(&s, MAIN, 0, 40);
    if (s.version >= 4) {
        lone_block(&s, LOADER, 20, 30);
        lone_block(&s, SAVER, 60, 70);
    }
    if (s.version > 12) {
        nested_block(&s, GPU, 5, 25);
        tags(&s, MAIN, 10);
        tags(&s, GPU, 20);
    }
    if (s.version >= 6) {
        lone_block(&s, ROWS, 50, 55);
        switches(&s);
    }
    if (s.version >= 12) {
        fiber_sync(&s);
        system_call(&s);
    }
    if (s.version >= 10)
        stacks(&s);
    if (s.version <= 12)
        sampling_tree(&s);
    emit(&s, FW_OPTICK_NULL);
    fw_buffer_free(&s.payload);
}
