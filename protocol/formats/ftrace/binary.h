/* ftrace's raw pages as events. */
#pragma once
#include "formats/ftrace/records.h"

typedef struct fw_ftrace_page fw_ftrace_page;

/* Reads one CPU's pages, one at a time. */
fw_ftrace_page *fw_ftrace_page_new(fw_ftrace_formats *formats, uint32_t cpu);
void fw_ftrace_page_free(fw_ftrace_page *page);
/* Copies the page. `*missed` is how many events were lost before it, or -1 for some. */
bool fw_ftrace_page_load(fw_ftrace_page *page, const uint8_t *bytes, size_t size, int64_t *missed);
/* False at the page's end. Records that no format fits are passed over. */
bool fw_ftrace_page_next(fw_ftrace_page *page, fw_ftrace_event *event);
/* How many those were, in all its pages. */
uint64_t fw_ftrace_page_unknown(const fw_ftrace_page *page);
