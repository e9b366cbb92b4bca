#include "base/log.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/system.h"
#include "base/text.h"
#include "base/units.h"

static const char erase_line[] = "\r\x1b[K";
static atomic_bool with_times, status_shown;

static void put_clean_format(fw_buffer *line, const char *format, va_list args) {
    char text[2048];
    vsnprintf(text, sizeof text, format, args);
    fw_put_clean(line, text, strlen(text), FW_TEXT_TERMINAL);
}

void fw_log(const char *format, ...) {
    fw_buffer line = {0};
    if (atomic_exchange(&status_shown, false))
        fw_put_text(&line, erase_line);
    if (with_times)
        fw_put_format(&line, "%s ", fw_show_date(fw_unix_ns()).text);
    else
        fw_put_text(&line, "framewake: ");
    va_list args;
    va_start(args, format);
    put_clean_format(&line, format, args);
    va_end(args);
    fw_put_u8(&line, '\n');
    fw_write_all(STDERR_FILENO, line.data, line.size);
    fw_buffer_free(&line);
}

void fw_log_with_times(void) {
    with_times = true;
}

void fw_status(const char *format, ...) {
    unsigned columns, rows;
    if (!fw_terminal_size(STDERR_FILENO, &columns, &rows))
        return;
    fw_buffer line = {0};
    fw_put_text(&line, erase_line);
    size_t start = line.size;
    va_list args;
    va_start(args, format);
    put_clean_format(&line, format, args);
    va_end(args);
    /* A line that wraps could not be erased. */
    line.size = start + fw_text_fit(fw_buffer_text(&line) + start, (columns ? columns : 80) - 1);
    fw_write_all(STDERR_FILENO, line.data, line.size);
    status_shown = true;
    fw_buffer_free(&line);
}

void fw_status_clear(void) {
    if (atomic_exchange(&status_shown, false))
        fw_write_all(STDERR_FILENO, erase_line, strlen(erase_line));
}
