/* What Optick's GUI sends to a game. A Start may end with a root password, which is never read. */
#pragma once
#include "formats/optick/wire.h"

enum { FW_MAX_GUI_COMMAND_BYTES = 64 << 10 };

typedef struct {
    fw_optick_command command; /* May be one that is not known. */
    uint32_t frame_limit;      /* 0 is none. */
    int64_t time_limit_ns;     /* 0 is none. */
} fw_gui_command;

typedef enum { FW_GUI_COMMAND, FW_GUI_NEEDS_MORE, FW_GUI_NONSENSE } fw_gui_reading;

/* Advances `input` only past a whole command. */
fw_gui_reading fw_read_gui_command(fw_reader *input, fw_gui_command *command);
