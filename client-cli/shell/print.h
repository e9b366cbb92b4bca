/* Standard output, buffered. Once a write has failed, the rest is dropped. */
#pragma once
#include "base/buffer.h"
#include "base/error.h"

typedef enum { FW_PLAIN, FW_BOLD, FW_DIM, FW_RED, FW_YELLOW, FW_GREEN, FW_CYAN } fw_style;
typedef enum { FW_PRINT_OK, FW_PRINT_READER_LEFT, FW_PRINT_FAILED } fw_print_state;

/* Our own text. Users' text goes through fw_print_styled(). */
void fw_print(const char *format, ...) FW_PRINTF(1, 2);
/* Any text, made safe; in colour on a terminal that wants it. */
void fw_print_styled(fw_style style, const char *text);
/* After an empty line. */
void fw_print_heading(const char *text);
/* An aligned line of a list of facts. The value may be users' text. */
void fw_print_fact(const char *label, fw_style style, const char *format, ...) FW_PRINTF(3, 4);
/* False once the output has failed. */
bool fw_print_bytes(const void *bytes, size_t size);
bool fw_print_flush(void);
/* Flushes. Sets `err` only if it gives FW_PRINT_FAILED. */
fw_print_state fw_print_finish(fw_error *err);

/* The terminal's width; SIZE_MAX if the output is not a terminal. */
size_t fw_print_columns(void);
/* How many bytes of clean text make a line of `columns` that ends between words, if one can. */
size_t fw_fit_words(const char *text, size_t columns);
bool fw_print_has_unicode(void);
/* Appends a bar that fills this share of `columns`. Any share above zero shows. */
void fw_put_bar(fw_buffer *out, double share, size_t columns);
