/* An address file. An address that is found reads back the same from how it is shown. */
#include <string.h>

#include "link/address.h"
#include "support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fw_address found, again;
    fw_error err;
    if (!fw_address_find(data, size, &found, &err))
        return 0;
    char *shown = fw_address_show(&found);
    FW_REQUIRE(fw_address_parse(shown, &again, &err));
    FW_REQUIRE(strcmp(found.token, again.token) == 0 &&
               strcmp(found.endpoint.host, again.endpoint.host) == 0 &&
               found.endpoint.port == again.endpoint.port &&
               strcmp(found.fingerprint, again.fingerprint) == 0);
    free(shown);
    return 0;
}
