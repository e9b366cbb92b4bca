/* An FXT file, through the importer to a stream that must be valid. */
#include "formats/fxt/import.h"
#include "support/fuzz.h"
#include "support/imported.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fw_import_quietly(&fw_fxt_importer, data, size);
    return 0;
}

/* A seed for each type and kind of record. Its other words do as times, koids and arguments. */
int LLVMFuzzerInitialize(FW_FUZZ_ARGUMENTS) {
    enum { WORDS = 12, ARGUMENT = 0x24 };
    for (uint64_t type = 0; type < 16; type++) {
        fw_buffer file = {0};
        for (uint64_t kind = 0; kind <= 10; kind++) {
            uint64_t variant = type == 15 ? (kind & 1) << 40 : kind << 16 | (kind % 3) << 60;
            fw_put_fixed(&file, type | WORDS << 4 | variant, 8);
            for (int i = 1; i < WORDS; i++)
                fw_put_fixed(&file, ARGUMENT, 8);
        }
        FW_REQUIRE(fw_import_quietly(&fw_fxt_importer, file.data, file.size));
        fw_fuzz_seed(*argv, file.data, file.size);
        fw_buffer_free(&file);
    }
    return 0;
}
