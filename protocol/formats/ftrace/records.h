/* ftrace's binary records as events. Ids and offsets differ between kernels, so they come from the
 * kernel's own format files. */
#pragma once
#include "base/buffer.h"
#include "base/error.h"
#include "base/map.h"
#include "base/reader.h"
#include "formats/ftrace/event.h"

enum { FW_FTRACE_MAX_PAGE_BYTES = 1 << 20, FW_FTRACE_MAX_DETAILS = 32 };

typedef struct {
    size_t long_bytes, page_bytes;
    bool is_big_endian;
    fw_map by_id, printk;
} fw_ftrace_formats;

/* `header_page` is the text of events/header_page. NULL on failure, with `err` set. */
fw_ftrace_formats *fw_ftrace_formats_new(const char *header_page, fw_error *err);
void fw_ftrace_formats_free(fw_ftrace_formats *formats);
/* `text` is a format file. False if it has no name and id. */
bool fw_ftrace_formats_add(fw_ftrace_formats *formats, const char *text);
/* The same, but only for an event of the catalog that has the fields it should. */
bool fw_ftrace_formats_add_known(fw_ftrace_formats *formats, const char *text, fw_error *err);

/* What an event points to, beside its record. Zeroed, it is ready; free `text`. */
typedef struct {
    fw_ftrace_detail details[FW_FTRACE_MAX_DETAILS];
    char addresses[FW_FTRACE_MAX_DETAILS][20];
    fw_buffer text;
} fw_ftrace_scratch;

/* Adds to an event that has its time and CPU. False if no format fits the record. */
bool fw_ftrace_read_record(fw_ftrace_formats *formats, fw_reader record, fw_ftrace_scratch *scratch,
                           fw_ftrace_event *event);
