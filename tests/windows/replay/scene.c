/* What is played without a file: two processes, each on its own CPU, that wake, are sampled,
 * present and wait, once a frame. Their stacks are in this library, which has symbols. */
#include "replay.h"

enum { TICKS_A_MS = 10000, FRAME_TICKS = 10 * TICKS_A_MS, FRAMES = 10 };
enum { WAITING = 5, USER_REQUEST = 6 };
#define IMAGE_BASE 0x7ff600000000ULL
#define KERNEL_TAIL                                                                                \
    { 0x9d, 0xda, 0x00, 0xc0, 0x4f, 0xd7, 0xba, 0x7c }

static const fw_guid process_class = {CLASS_PROCESS, 0xfe05, 0x11d0, KERNEL_TAIL};
static const fw_guid thread_class = {CLASS_THREAD, 0xfe05, 0x11d0, KERNEL_TAIL};
static const fw_guid image_class = {
    CLASS_IMAGE, 0x5fc1, 0x11d2, {0xab, 0xe1, 0x00, 0xa0, 0xc9, 0x11, 0xf5, 0x18}};
static const fw_guid perfinfo_class = {
    CLASS_PERFINFO, 0x137e, 0x4da6, {0x87, 0xb0, 0x3f, 0x59, 0xaa, 0x10, 0x2c, 0xbc}};
static const fw_guid stack_class = {
    CLASS_STACK, 0x7bd6, 0x4b80, {0xbd, 0x94, 0xf5, 0x7f, 0xe2, 0x0d, 0x0c, 0xe3}};
static const fw_guid dxgi = {
    0xca11c036, 0x0102, 0x4a2d, {0xa6, 0xad, 0xf0, 0x3c, 0xfe, 0xd5, 0xd3, 0xc9}};

static const char *own_base(void) {
    return (const char *)GetModuleHandleW(L"etw-replay.dll");
}

typedef struct {
    replay_tape *tape;
    const char *name;
    uint32_t pid, tid;
    uint16_t cpu;
    int64_t ticks;
    fw_buffer payload;
} actor;

static void put(actor *a, uint64_t value, size_t width) {
    fw_put_fixed(&a->payload, value, width);
}

static void put_zeros(actor *a, size_t count) {
    while (count--)
        put(a, 0, 1);
}

static void put_wide(actor *a, const WCHAR *text) {
    fw_put_bytes(&a->payload, text, wcslen(text) * sizeof *text);
}

static void emit(actor *a, fw_etw_record record) {
    record.pointer_bytes = 8;
    record.cpu = a->cpu;
    record.ticks = a->ticks++;
    record.payload = fw_reader_of(a->payload.data, a->payload.size);
    replay_append(a->tape, &record);
    a->payload.size = 0;
}

static void emit_kernel(actor *a, fw_guid class, uint8_t opcode, uint8_t version) {
    emit(a, (fw_etw_record){class, .version = version, .opcode = opcode, .is_classic = true,
                            .pid = FW_ETW_NO_ID, .tid = FW_ETW_NO_ID});
}

static void describe_image(actor *a) {
    const IMAGE_NT_HEADERS *pe =
        (const void *)(own_base() + ((const IMAGE_DOS_HEADER *)own_base())->e_lfanew);
    WCHAR file[MAX_PATH], device[MAX_PATH];
    GetModuleFileNameW((HMODULE)own_base(), file, MAX_PATH);
    QueryDosDeviceW((WCHAR[]){file[0], L':', 0}, device, MAX_PATH);
    put(a, IMAGE_BASE, 8);
    put(a, pe->OptionalHeader.SizeOfImage, 8);
    put(a, a->pid, 4);
    put(a, pe->OptionalHeader.CheckSum, 4);
    put(a, pe->FileHeader.TimeDateStamp + replay_fault("rebuilt"), 4);
    put_zeros(a, 28);
    put_wide(a, device);
    put_wide(a, file + 2);
    put(a, 0, 2);
    emit_kernel(a, image_class, 3, 2);
}

static void describe(actor *a) {
    put(a, 0, 8);
    put(a, a->pid, 4);
    put_zeros(a, 28);
    fw_put_text(&a->payload, a->name);
    put_zeros(a, 7);
    emit_kernel(a, process_class, 3, 4);
    put(a, a->pid, 4);
    put(a, a->tid, 4);
    put_zeros(a, 64);
    put_wide(a, L"Render");
    put(a, 0, 2);
    emit_kernel(a, thread_class, 3, 3);
    describe_image(a);
}

static void switch_threads(actor *a, uint32_t from, uint32_t to) {
    put(a, to, 4);
    put(a, from, 4);
    put_zeros(a, 4);
    put(a, USER_REQUEST | WAITING << 16, 4);
    put_zeros(a, 8);
    emit_kernel(a, thread_class, 36, 2);
}

static uint64_t inside(uintptr_t function) {
    return IMAGE_BASE + function - (uintptr_t)own_base() + 4;
}

static void sample(actor *a) {
    int64_t ticks = a->ticks;
    put(a, inside((uintptr_t)StartTraceW), 8);
    put(a, a->tid, 4);
    put(a, 1, 4);
    emit_kernel(a, perfinfo_class, 46, 2);
    put(a, ticks, 8);
    put(a, a->pid, 4);
    put(a, a->tid, 4);
    put(a, inside((uintptr_t)StartTraceW), 8);
    put(a, inside((uintptr_t)ProcessTrace), 8);
    emit_kernel(a, stack_class, 32, 2);
}

static void present(actor *a) {
    fw_etw_record call = {dxgi, .id = 42, .opcode = 1, .pid = a->pid, .tid = a->tid, .keywords = 2};
    put(a, 0x1000, 8);
    put_zeros(a, 16);
    emit(a, call);
    call.id = 43;
    call.opcode = 2;
    put(a, S_OK, 4);
    emit(a, call);
}

void replay_make_scene(replay_tape *tape) {
    const char *pid = getenv("REPLAY_PID");
    actor actors[] = {
        {tape, "game.exe", pid ? strtoul(pid, NULL, 10) : REPLAY_ID_SHIFT, REPLAY_ID_SHIFT + 4, 0},
        {tape, "other.exe", REPLAY_ID_SHIFT + 8, REPLAY_ID_SHIFT + 12, 1}};
    tape->first_ticks = FRAME_TICKS;
    tape->ticks_per_second = 1000LL * TICKS_A_MS;
    for (int64_t frame = 0; frame <= FRAMES; frame++) {
        for (actor *a = actors; a < actors + FW_COUNT(actors); a++) {
            a->ticks = tape->first_ticks + frame * FRAME_TICKS + a->cpu * FRAME_TICKS / 2;
            if (!frame)
                describe(a);
            a->ticks += TICKS_A_MS - a->ticks % TICKS_A_MS;
            switch_threads(a, 0, a->tid);
            sample(a);
            present(a);
            a->ticks += TICKS_A_MS;
            switch_threads(a, a->tid, 0);
        }
    }
    for (size_t i = 0; i < FW_COUNT(actors); i++)
        fw_buffer_free(&actors[i].payload);
}
