/* Compressed and UTF-16 files, split into lines. */
#include "formats/common/input.h"
#include "support/fuzz.h"

int LLVMFuzzerInitialize(FW_FUZZ_ARGUMENTS) {
    static const char gzip[] = "\x1f\x8b\x08\0\0\0\0\0\0\x03\x4b\xe4\x02\0\x07\xa1\xea\xdd\x02\0\0";
    static const char zstd[] = "\x28\xb5\x2f\xfd\x20\x02\x11\0\0a";
    static const char xz[] = "\3757zXZ\0\0\0\xff\x12\xd9\x41";
    static const char utf16[] = "\xff\xfex\0\r\0\n";
    fw_fuzz_seed(*argv, gzip, sizeof gzip);
    fw_fuzz_seed(*argv, zstd, sizeof zstd);
    fw_fuzz_seed(*argv, xz, sizeof xz);
    fw_fuzz_seed(*argv, utf16, sizeof utf16);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fw_input *input = fw_input_unwrap(fw_input_of_bytes(data, size));
    for (fw_line line; fw_input_offset(input) < 4 << 20 && fw_input_line(input, &line);)
        FW_REQUIRE(line.size < FW_MAX_LINE_BYTES && !line.text[line.size] &&
                   !memchr(line.text, '\n', line.size));
    FW_REQUIRE(!fw_input_has_failed(input));
    fw_input_free(input);
    return 0;
}
