/* What a user types or a game names: cleaned, measured, and read as a time and a size. */
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "model/limits.h"
#include "support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fw_buffer clean = {0}, twice = {0};
    fw_put_clean(&clean, (const char *)data, size, FW_TEXT_TERMINAL);
    const char *text = fw_buffer_text(&clean);
    fw_put_clean(&twice, text, clean.size, FW_TEXT_TERMINAL);
    FW_REQUIRE(strlen(text) == clean.size && !strchr(text, '\x1b'));
    FW_REQUIRE(strcmp(text, fw_buffer_text(&twice)) == 0);
    FW_REQUIRE(fw_text_fit(text, fw_text_width(text)) == clean.size);
    int64_t ns;
    uint64_t bytes;
    fw_error err;
    if (fw_parse_time(text, &ns, &err))
        FW_REQUIRE(fw_time_is_valid(ns) && *fw_show_time(ns).text);
    if (fw_parse_size(text, &bytes, &err))
        FW_REQUIRE(*fw_show_size(bytes).text);
    fw_buffer_free(&clean);
    fw_buffer_free(&twice);
    return 0;
}
