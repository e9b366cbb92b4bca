/* What the importers of text and of trace.dat share: a stream that begins at the first event. */
#pragma once
#include "formats/common/import.h"
#include "formats/ftrace/decoder.h"

typedef struct {
    fw_import *import;
    fw_stream_info info; /* Fill it in before the first event. */
    bool has_date;       /* Its times are Unix times. */
    fw_ftrace_decoder *decoder;
    FW_ARRAY(fw_ftrace_loss) losses;
    uint64_t events;
} fw_ftrace_file;

void fw_ftrace_file_open(fw_ftrace_file *file, fw_import *import, bool is_monotonic);
void fw_ftrace_file_event(fw_ftrace_file *file, const fw_ftrace_event *event);
/* A loss that lasts until the next event, or the end. */
void fw_ftrace_file_loss(fw_ftrace_file *file, const fw_ftrace_loss *loss);
/* Finishes and frees it. False if it had no events; the stream has then not begun. */
bool fw_ftrace_file_close(fw_ftrace_file *file);
/* Says that its times are not nanoseconds. */
void fw_ftrace_warn_of_ticks(fw_board *board);
