/* ftrace's format files, and pages built by hand, as a 64-bit kernel gives them. */
#pragma once
#include "base/buffer.h"
#include "formats/ftrace/binary.h"

enum { FW_TEST_PAGE_BYTES = 4096, FW_TEST_FORMATS = FW_FTRACE_RENAME + 1 };
enum { FW_ENTRY_PADDING = 29, FW_ENTRY_TIME_EXTEND = 30, FW_ENTRY_TIME_STAMP = 31 };

extern const char fw_test_header_page[];
/* By fw_ftrace_kind. The wake-up's name is a __data_loc field, as on recent kernels. */
extern const char *const fw_test_formats[FW_TEST_FORMATS];

fw_ftrace_formats *fw_test_formats_new(const char *header_page);

/* Each appends to a page's entries. `delta_ns` is from the entry before. */
void fw_put_entry_head(fw_buffer *entries, unsigned type, uint32_t delta_ns);
void fw_put_switch(fw_buffer *entries, uint32_t delta_ns, fw_ftrace_task from, uint64_t state,
                   fw_ftrace_task to);
void fw_put_waking(fw_buffer *entries, uint32_t delta_ns, uint32_t waker, uint8_t flags,
                   fw_ftrace_task woken);
void fw_put_new_task(fw_buffer *entries, uint32_t delta_ns, uint32_t creator, fw_ftrace_task task,
                     uint64_t clone_flags);
void fw_put_rename(fw_buffer *entries, uint32_t delta_ns, fw_ftrace_task task);

/* Replaces `page` with a whole one. `missed` is as fw_ftrace_page_load() gives it. The unused part
 * holds stale bytes, not zeros. */
void fw_make_page(fw_buffer *page, size_t long_bytes, uint64_t time_ns, const fw_buffer *entries,
                  int64_t missed);
/* One with every kind of entry, less its unused part. */
void fw_make_sample_page(fw_buffer *page);
