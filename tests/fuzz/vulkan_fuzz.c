/* A game's map of its memory, a NUL, and then that memory from address zero. Whatever they hold,
 * the search for Vulkan's present function ends, and gives only addresses of code. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "sources/probes/vulkan.h"
#include "support/fuzz.h"

enum { EXPORT = 0x10, DATA = 0x40, INSTANCE = 0x80, DRIVER = 0xa0, DEVICE = 0xc0, SLOT = 0x400 };

static fw_vulkan_presents search(const uint8_t *data, size_t size) {
    size_t text_bytes = strnlen((const char *)data, size), skipped = FW_MIN(text_bytes + 1, size);
    fw_maps maps = {0};
    fw_put_bytes(&maps.text, data, text_bytes);
    fw_maps_parse(&maps);
    int memory = memfd_create("memory", MFD_CLOEXEC);
    FW_REQUIRE(memory >= 0 && fw_write_all(memory, data + skipped, size - skipped));
    fw_vulkan_presents found = fw_find_vulkan_presents(memory, &maps, EXPORT);
    for (size_t i = 0; i < FW_VULKAN_PRESENTS && found.addresses[i]; i++) {
        const fw_area *area = fw_maps_find(&maps, found.addresses[i]);
        FW_REQUIRE(area && area->is_code);
    }
    close(memory);
    fw_maps_free(&maps);
    return found;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    search(data, size);
    return 0;
}

int LLVMFuzzerInitialize(FW_FUZZ_ARGUMENTS) {
    static const char maps[] = "10-40 r-xp 0 8:1 7 /libvulkan.so.1\n"
                               "40-80 rw-p 0 8:1 7 /libvulkan.so.1\n"
                               "80-500 rw-p 0 0:0 0 [heap]\n";
    static const uint64_t words[0x500 / 8] = {
        [EXPORT / 8] = 0xa0ff | SLOT << 16, /* jmp *SLOT(%rax) */
        [DATA / 8] = INSTANCE,
        [INSTANCE / 8 + 1] = 0x10ADED010110ADED,
        [INSTANCE / 8 + 2] = DRIVER,
        [DRIVER / 8 + 1] = INSTANCE,
        [DRIVER / 8 + 2] = DEVICE,
        [DEVICE / 8] = 0x10ADED040410ADED,
        [(DEVICE + SLOT) / 8] = EXPORT + 0x20,
    };
    fw_buffer seed = {0};
    fw_put_bytes(&seed, maps, sizeof maps);
    fw_put_bytes(&seed, words, sizeof words);
    FW_REQUIRE(search(seed.data, seed.size).addresses[0] == EXPORT + 0x20);
    fw_fuzz_seed(*argv, seed.data, seed.size);
    fw_buffer_free(&seed);
    return 0;
}
