/* ftrace's text, a line at a time: events, losses, headers, and what is none of those. */
#pragma once
#include "formats/ftrace/file.h"
#include "formats/ftrace/line.h"

/* Zeroed but for `file`, it is ready. */
typedef struct {
    fw_ftrace_file *file;
    fw_ftrace_lines lines;
    uint64_t number; /* Of the line; the caller counts. */
    uint64_t unread, first_unread;
    bool is_cut, has_nul, lacks_line_end;
} fw_ftrace_text;

void fw_ftrace_text_line(fw_ftrace_text *text, const fw_line *line);
/* Once the file has been closed, and had events. */
void fw_ftrace_text_report(const fw_ftrace_text *text, fw_board *board);
