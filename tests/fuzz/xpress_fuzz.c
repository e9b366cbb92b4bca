/* Any bytes as an XPRESS stream, and as what one is made of. */
#include "formats/etw/xpress.h"
#include "support/etl_files.h"
#include "support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 2)
        return 0;
    size_t wanted = fw_load_le(data, 2), made;
    uint8_t *out = fw_alloc(wanted + !wanted);
    bool is_exact = fw_xpress_unpack(fw_reader_of(data + 2, size - 2), out, wanted, &made);
    FW_REQUIRE(is_exact ? made == wanted : made <= wanted);
    free(out);

    fw_buffer packed = {0};
    size = FW_MIN(size, 300);
    fw_test_xpress(&packed, data, size);
    out = fw_alloc(size);
    FW_REQUIRE(fw_xpress_unpack(fw_reader_of(packed.data, packed.size), out, size, &made));
    FW_REQUIRE(memcmp(out, data, size) == 0);
    free(out);
    fw_buffer_free(&packed);
    return 0;
}
