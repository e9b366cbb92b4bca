/* An ELF file: its names, and the unwinding of a stack that is full of addresses in it. */
#include <fcntl.h>
#include <sanitizer/lsan_interface.h>

#include "base/file.h"
#include "support/fuzz.h"
#include "support/sketch.h"
#include "symbols/unwind.h"

enum { BASE = 0x400000, STACK = 0x7000, CODE_BYTES = 0x2000, STEP = 0x44 };

/* libdw 0.188 leaks a little on a malformed expression. */
const char *__lsan_default_suppressions(void) {
    return "leak:libdw.so";
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static fw_unwound unwound;
    fw_binary *binary = fw_binary_open(fw_file_of_bytes(data, size), "game");
    fw_address_space *space = fw_address_space_new();
    fw_address_space_map(space, BASE, BASE + CODE_BYTES, 0, binary);
    fw_address_space_map(space, BASE + STEP, BASE + 2 * STEP, 0, NULL);
    uint64_t words[CODE_BYTES / STEP];
    for (size_t i = 0; i < FW_COUNT(words); i++)
        words[i] = BASE + i * STEP;
    for (size_t i = 0; i < FW_COUNT(words); i++) {
        fw_stack_copy stack = {
            8, words[i], STACK, {[6] = STACK, STACK}, 16, (const uint8_t *)words, sizeof words};
        fw_unwind(space, &stack, &unwound);
        FW_REQUIRE(unwound.depth >= 1);
        uint64_t address = unwound.frames[0].address, start;
        free(fw_binary_function(binary, address, &start));
        FW_REQUIRE(start <= address);
    }
    fw_address_space_free(space);
    fw_binary_close(binary);
    return 0;
}

int LLVMFuzzerInitialize(FW_FUZZ_ARGUMENTS) {
    fw_buffer seed = {0};
    FW_REQUIRE(fw_read_file(AT_FDCWD, FW_SMALL_LIBRARY, 1 << 20, &seed));
    fw_fuzz_seed(*argv, seed.data, seed.size);
    fw_buffer_free(&seed);
    return 0;
}
