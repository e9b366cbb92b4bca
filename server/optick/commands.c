#include "optick/commands.h"

#include "base/units.h"

static void read_limits(fw_reader *arguments, fw_gui_command *command) {
    fw_read_bytes(arguments, 12); /* Mode, categories and sampling rate. */
    command->frame_limit = (uint32_t)fw_read_fixed(arguments, 4);
    int64_t time_us = (int64_t)fw_read_fixed(arguments, 4);
    /* A game takes the spike limit as a second time limit. */
    int64_t spike_us = (int64_t)fw_read_fixed(arguments, 4);
    command->time_limit_ns =
        FW_US * (time_us && spike_us ? FW_MIN(time_us, spike_us) : time_us + spike_us);
}

fw_gui_reading fw_read_gui_command(fw_reader *input, fw_gui_command *command) {
    fw_reader r = *input;
    uint64_t mark = fw_read_fixed(&r, 4);
    if (!r.failed && mark != FW_OPTICK_MAGIC)
        return FW_GUI_NONSENSE;
    size_t size = fw_read_fixed(&r, 4);
    if (!r.failed && (size < 4 || size > FW_MAX_GUI_COMMAND_BYTES))
        return FW_GUI_NONSENSE;
    const uint8_t *bytes = fw_read_bytes(&r, size);
    if (r.failed)
        return FW_GUI_NEEDS_MORE;
    *input = r;
    fw_reader body = fw_reader_of(bytes, size);
    uint64_t application = fw_read_fixed(&body, 2);
    *command = (fw_gui_command){(fw_optick_command)fw_read_fixed(&body, 2)};
    /* Up to version 12 these four bytes were one number. */
    if (size == 4 && application == FW_OPTICK_STOP && command->command == FW_OPTICK_START)
        command->command = FW_OPTICK_STOP;
    if (command->command == FW_OPTICK_START)
        read_limits(&body, command);
    return FW_GUI_COMMAND;
}
