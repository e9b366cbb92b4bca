/* Users' text is any bytes. These make it safe to show, keeping all of it that is good. */
#pragma once
#include <stdbool.h>

#include "base/buffer.h"
#include "base/reader.h"

typedef enum {
    FW_TEXT_UTF8,     /* Bytes that are not UTF-8 become U+FFFD. */
    FW_TEXT_LINES,    /* Also, control characters but tab and newline are spelled out: \x1b. */
    FW_TEXT_TERMINAL, /* Also tab, newline, and the characters that reorder a line. */
} fw_text_mode;

void fw_put_clean(fw_buffer *out, const char *text, size_t size, fw_text_mode mode);
/* Appends UTF-16LE as UTF-8. */
void fw_put_utf16(fw_buffer *out, fw_reader units);
/* The terminal columns that clean text takes. */
size_t fw_text_width(const char *text);
/* How many bytes of clean text fit in `columns`. */
size_t fw_text_fit(const char *text, size_t columns);

/* Copies what fits, always with a NUL. NULL copies as the empty string. */
void fw_text_set(char *out, size_t capacity, const char *text);
#define FW_TEXT_SET(array, text) fw_text_set(array, sizeof(array), text)

bool fw_starts_with(const char *text, const char *prefix);
/* Of a path from any system, so after either kind of slash. */
const char *fw_base_name(const char *path);
/* strsep(), which Windows lacks: cuts the first piece off `*rest`. NULL once none is left. */
char *fw_text_split(char **rest, char separator);
/* Writes 2 * `size` digits and a NUL. */
void fw_hex(char *out, const uint8_t *bytes, size_t size);
/* Takes the same time wherever the two differ. */
bool fw_secrets_equal(const char *a, const char *b);
