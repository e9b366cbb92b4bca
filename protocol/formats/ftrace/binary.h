/* ftrace's raw pages as events. Ids and offsets differ between kernels, so they come from the
 * kernel's own format files. */
#pragma once
#include "base/error.h"
#include "formats/ftrace/event.h"

typedef struct fw_ftrace_formats fw_ftrace_formats;
typedef struct fw_ftrace_page fw_ftrace_page;

/* The events that are decoded, as "system/name". Ends with NULL. */
extern const char *const fw_ftrace_event_paths[];

/* `header_page` is the text of events/header_page. NULL on failure, with `err` set. */
fw_ftrace_formats *fw_ftrace_formats_new(const char *header_page, fw_error *err);
void fw_ftrace_formats_free(fw_ftrace_formats *formats);
/* `format` is the text of the format file of fw_ftrace_event_paths[index]. */
bool fw_ftrace_formats_add(fw_ftrace_formats *formats, size_t index, const char *format,
                           fw_error *err);
size_t fw_ftrace_page_bytes(const fw_ftrace_formats *formats);

/* Reads one CPU's pages, one at a time. */
fw_ftrace_page *fw_ftrace_page_new(const fw_ftrace_formats *formats, uint32_t cpu);
void fw_ftrace_page_free(fw_ftrace_page *page);
/* Copies the page. `*missed` is how many events were lost before it, or -1 for some. */
bool fw_ftrace_page_load(fw_ftrace_page *page, const uint8_t *bytes, size_t size, int64_t *missed);
/* False at the page's end. Events of other kinds are passed over. */
bool fw_ftrace_page_next(fw_ftrace_page *page, fw_ftrace_event *event);
