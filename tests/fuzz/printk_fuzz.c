/* A table of trace_printk() formats up to the first NUL, then the packed arguments for each. */
#include "formats/ftrace/printk.h"
#include "support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fw_buffer copy = {0}, out = {0};
    fw_map formats = {0};
    fw_put_bytes(&copy, data, size);
    const char *text = fw_buffer_text(&copy);
    fw_printk_read_formats(&formats, text);
    size_t used = strlen(text);
    FW_MAP_EACH(slot, &formats) {
        fw_printk_put(&out, slot->pointer, fw_reader_of(data + used, size - used), size % 2 ? 4 : 8,
                      slot->key % 2);
    }
    fw_map_free_all(&formats);
    fw_buffer_free(&copy);
    fw_buffer_free(&out);
    return 0;
}

int LLVMFuzzerInitialize(FW_FUZZ_ARGUMENTS) {
    static const char seed[] = "0x10 : \"%s %*d %08llx %pS %pI4 %hhu %c%%\\n\"\n\0abcdefgh12345678";
    fw_fuzz_seed(*argv, seed, sizeof seed);
    return 0;
}
