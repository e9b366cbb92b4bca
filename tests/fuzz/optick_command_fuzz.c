/* What Optick's GUI sends. A command that is cut short anywhere asks for more. */
#include "optick/commands.h"
#include "support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fw_reader input = fw_reader_of(data, size);
    fw_gui_command command;
    size_t start = 0;
    while (fw_read_gui_command(&input, &command) == FW_GUI_COMMAND) {
        size_t length = input.pos - start;
        FW_REQUIRE(length >= 12 && length <= FW_MAX_GUI_COMMAND_BYTES + 8);
        FW_REQUIRE(command.time_limit_ns >= 0);
        fw_reader part = fw_reader_of(data + start, data[input.pos - 1] % length);
        FW_REQUIRE(fw_read_gui_command(&part, &command) == FW_GUI_NEEDS_MORE);
        start = input.pos;
    }
    FW_REQUIRE(input.pos == start && !input.failed);
    return 0;
}
