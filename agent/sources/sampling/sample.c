#include "sources/sampling/sample.h"

#include "base/memory.h"

enum { STACK_BYTES = 16 << 10 };

/* `dwarf_*` give the place in a sample of each of DWARF's registers. */
#if defined(__x86_64__)
#define REGISTER_MASK UINT64_C(0xff01ff)
enum { REGISTERS = 17, SP = 7, PC = 8 };
static const uint8_t dwarf_64[] = {0, 3, 2, 1, 4, 5, 6, SP, 9, 10, 11, 12, 13, 14, 15, 16, PC};
static const uint8_t dwarf_32[] = {0, 2, 3, 1, SP, 6, 4, 5, PC};
#elif defined(__aarch64__)
#define REGISTER_MASK UINT64_C(0x1ffffffff)
enum { REGISTERS = 33, SP = 31, PC = 32 };
static const uint8_t dwarf_64[] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
                                   16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, SP};
static const uint8_t dwarf_32[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, PC};
#else /* The kernel refuses an empty mask, and that is reported. */
#define REGISTER_MASK 0
enum { REGISTERS = 1, SP = 0, PC = 0 };
static const uint8_t dwarf_64[] = {0}, dwarf_32[] = {0};
#endif

struct perf_event_attr fw_sampling_event(uint64_t kind, uint64_t period) {
    return (struct perf_event_attr){.type = PERF_TYPE_SOFTWARE,
                                    .config = kind,
                                    .sample_period = period,
                                    .sample_type = PERF_SAMPLE_PERIOD | PERF_SAMPLE_REGS_USER |
                                                   PERF_SAMPLE_STACK_USER,
                                    .sample_regs_user = REGISTER_MASK,
                                    .sample_stack_user = STACK_BYTES};
}

bool fw_sample_parse(fw_reader body, fw_sample *sample) {
    *sample = (fw_sample){fw_read_fixed(&body, 8), fw_reader_of(NULL, 0)};
    size_t start = body.pos;
    if (fw_read_fixed(&body, 8) == PERF_SAMPLE_REGS_ABI_NONE)
        return !body.failed;
    fw_read_bytes(&body, REGISTERS * sizeof(uint64_t));
    uint64_t room = fw_read_fixed(&body, 8);
    size_t before_stack = body.pos - start;
    fw_read_bytes(&body, room);
    uint64_t used = room ? fw_read_fixed(&body, 8) : 0;
    if (body.failed || used > room)
        return false;
    sample->state = fw_reader_of(body.data + start, before_stack + used);
    return true;
}

bool fw_sample_stack(fw_reader state, fw_stack_copy *stack) {
    bool is_32 = fw_read_fixed(&state, 8) == PERF_SAMPLE_REGS_ABI_32;
    uint64_t values[REGISTERS];
    for (size_t i = 0; i < REGISTERS; i++)
        values[i] = fw_read_fixed(&state, 8);
    fw_read_fixed(&state, 8);
    *stack = (fw_stack_copy){.word_bytes = is_32 ? 4 : 8,
                             .pc = values[PC],
                             .sp = values[SP],
                             .register_count = is_32 ? sizeof dwarf_32 : sizeof dwarf_64,
                             .bytes = state.data + state.pos,
                             .size = fw_reader_left(&state)};
    for (size_t i = 0; i < stack->register_count; i++)
        stack->registers[i] = values[(is_32 ? dwarf_32 : dwarf_64)[i]];
    return !state.failed;
}
