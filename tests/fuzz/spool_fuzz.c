/* A file that a killed agent left in its spool. All that is adopted from it can be read. */
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "support/fuzz.h"
#include "support/scratch.h"
#include "uplink/spool.h"

#define NAME "000000000001-0000000000000002"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    int home = open(".", O_RDONLY | O_CLOEXEC);
    void *scratch;
    fw_error err;
    FW_REQUIRE(home >= 0 && fw_scratch_enter(&scratch) == 0 && fw_make_directory(NAME, &err));
    int fd = open(NAME "/0000000000000001", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    FW_REQUIRE(fd >= 0 && fw_write_all(fd, data, size) && close(fd) == 0);
    fw_spool *spool = fw_spool_adopt(".", NAME);
    FW_REQUIRE(spool);
    fw_buffer out = {0};
    uint64_t bytes = 0;
    do {
        FW_REQUIRE(fw_spool_read(spool, 1 + size / 3, &out, &err));
        bytes += out.size;
    } while (out.size);
    FW_REQUIRE(bytes <= size && bytes == fw_spool_get_status(spool).bytes);
    fw_buffer_free(&out);
    fw_spool_close(spool, true);
    FW_REQUIRE(fw_scratch_leave(&scratch) == 0 && fchdir(home) == 0 && close(home) == 0);
    return 0;
}

int LLVMFuzzerInitialize(FW_FUZZ_ARGUMENTS) {
    fw_buffer seed = {0};
    for (uint64_t sequence = 1; sequence <= 4; sequence++)
        fw_message_put(&seed, FW_MESSAGE_WATERMARK, 2, sequence, NULL);
    fw_fuzz_seed(*argv, seed.data, seed.size);
    fw_buffer_free(&seed);
    return 0;
}
