/* What a killed agent left in its spool: a file, or a name. All that is adopted from it can be
 * read, and its server is the one that was noted. */
#include <string.h>

#include "support/fuzz.h"
#include "uplink/claim.h"
#include "uplink/spool.h"

#define NAME "000000000001-0000000000000002"

static void read_all(const char *name, size_t size) {
    fw_spool *spool = fw_spool_adopt(".", name);
    FW_REQUIRE(spool || strcmp(name, NAME) != 0);
    if (!spool)
        return;
    fw_buffer out = {0};
    fw_error err;
    uint64_t bytes = 0;
    do {
        FW_REQUIRE(fw_spool_read(spool, 1 + size / 3, &out, &err));
        bytes += out.size;
    } while (out.size);
    FW_REQUIRE(bytes <= size && bytes == fw_spool_get_status(spool).bytes);
    fw_buffer_free(&out);
    fw_spool_close(spool, true);
}

static void check_claim(const char *name) {
    fw_server_key key = fw_claim_read("./" NAME);
    char *noted = fw_format("server-%s", key.text);
    FW_REQUIRE(!*key.text || (strcmp(noted, name) == 0 && fw_claim_knows_directory(key.text)));
    free(noted);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *name = fw_format("%.*s", (int)FW_MIN(size, 64), (const char *)data);
    fw_fuzz_enter_scratch();
    fw_fuzz_put_file(NAME, name, "", 0);
    fw_fuzz_put_file(NAME, "0000000000000001", data, size);
    check_claim(name);
    read_all(NAME, size);
    if (*name && *name != '.' && !strchr(name, '/')) {
        fw_fuzz_put_file(name, "0000000000000001", "", 0);
        read_all(name, 0);
    }
    fw_fuzz_leave_scratch();
    free(name);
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
