/* Optick's records, of any version, through the decoder to a stream that must be valid. */
#include "formats/optick/import.h"
#include "support/fuzz.h"
#include "support/imported.h"
#include "support/optick_streams.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fw_import_quietly(&fw_optick_importer, data, size);
    return 0;
}

int LLVMFuzzerInitialize(FW_FUZZ_ARGUMENTS) {
    static const uint32_t versions[] = {2, 5, 6, 11, 12, 18, 22, 24, 26};
    for (size_t i = 0; i < FW_COUNT(versions); i++) {
        fw_buffer seed = {0};
        fw_test_put_optick(&seed, (fw_test_optick){versions[i], 1000});
        if (versions[i] == 26)
            fw_test_put_optick(&seed, (fw_test_optick){26, 2000, .has_short_times = true});
        FW_REQUIRE(fw_import_quietly(&fw_optick_importer, seed.data, seed.size));
        fw_fuzz_seed(*argv, seed.data, seed.size);
        fw_buffer_free(&seed);
    }
    return 0;
}
