/* An event's line, as the kernel, atrace or `trace-cmd report` print it. */
#pragma once
#include "formats/ftrace/event.h"

/* Zeroed, it is ready. */
typedef struct {
    size_t flag_count; /* On the last line where they stood apart from the time. */
    bool counts_ticks;
    char name[2 * FW_FTRACE_NAME_BYTES];
} fw_ftrace_lines;

typedef enum {
    FW_LINE_NO_EVENT,
    FW_LINE_EVENT,
    FW_LINE_LACKS_FIELDS, /* An event of the catalog, which is given as any other. */
} fw_ftrace_line_result;

/* The event points into `line` and `lines`. */
fw_ftrace_line_result fw_ftrace_read_line(fw_ftrace_lines *lines, const char *line,
                                          fw_ftrace_event *event);
