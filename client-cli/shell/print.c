#include "shell/print.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "shell/os.h"

enum { FLUSH_BYTES = 64 << 10, LABEL_COLUMNS = 12 };

static fw_buffer pending;
static int failure; /* The errno of the first write that failed. */

static bool is_set(const char *variable) {
    const char *value = getenv(variable);
    return value && *value;
}

size_t fw_print_columns(void) {
    static size_t columns;
    if (!columns)
        columns = fw_os_terminal(1).columns;
    if (!columns)
        columns = SIZE_MAX;
    return columns;
}

static bool wants_colour(void) {
    if (fw_print_columns() == SIZE_MAX)
        return false;
    const char *terminal = getenv("TERM");
    return !is_set("NO_COLOR") && !(terminal && strcmp(terminal, "dumb") == 0);
}

bool fw_print_has_unicode(void) {
    static const char *const variables[] = {"LC_ALL", "LC_CTYPE", "LANG"};
    for (size_t i = 0; i < FW_COUNT(variables); i++) {
        const char *locale = getenv(variables[i]);
        if (locale && *locale)
            return strstr(locale, "UTF") || strstr(locale, "utf");
    }
    return fw_print_columns() != SIZE_MAX && is_set("WT_SESSION"); /* Windows Terminal */
}

bool fw_print_flush(void) {
    if (pending.size && !failure) {
        fw_status_clear();
        if (!fw_write_all(1, pending.data, pending.size))
            failure = errno;
    }
    pending.size = 0;
    return !failure;
}

bool fw_print_bytes(const void *bytes, size_t size) {
    fw_put_bytes(&pending, bytes, size);
    return pending.size < FLUSH_BYTES ? !failure : fw_print_flush();
}

fw_print_state fw_print_finish(fw_error *err) {
    bool ok = fw_print_flush();
    fw_buffer_free(&pending);
    if (ok)
        return FW_PRINT_OK;
    if (failure == EPIPE || failure == ECONNRESET)
        return FW_PRINT_READER_LEFT;
    fw_error_set(err, "cannot write the output: %s", strerror(failure));
    return FW_PRINT_FAILED;
}

static void put_formatted(fw_buffer *out, const char *format, va_list args) {
    va_list again;
    va_copy(again, args);
    size_t size = (size_t)vsnprintf(NULL, 0, format, again);
    va_end(again);
    vsnprintf((char *)fw_buffer_room(out, size + 1), size + 1, format, args);
    out->size += size;
}

void fw_print(const char *format, ...) {
    va_list args;
    va_start(args, format);
    put_formatted(&pending, format, args);
    va_end(args);
    if (pending.size >= FLUSH_BYTES)
        fw_print_flush();
}

void fw_print_styled(fw_style style, const char *text) {
    static const int codes[] = {0, 1, 2, 31, 33, 32, 36};
    bool coloured = style != FW_PLAIN && *text && wants_colour();
    if (coloured)
        fw_put_format(&pending, "\x1b[%dm", codes[style]);
    fw_put_clean(&pending, text, strlen(text), FW_TEXT_TERMINAL);
    if (coloured)
        fw_put_text(&pending, "\x1b[0m");
}

void fw_print_heading(const char *text) {
    fw_print("\n");
    fw_print_styled(FW_BOLD, text);
    fw_print("\n");
}

void fw_print_fact(const char *label, fw_style style, const char *format, ...) {
    fw_buffer value = {0};
    va_list args;
    va_start(args, format);
    put_formatted(&value, format, args);
    va_end(args);
    fw_print_styled(FW_DIM, label);
    fw_print("%*s", (int)(LABEL_COLUMNS - FW_MIN(fw_text_width(label), LABEL_COLUMNS - 2)), "");
    fw_print_styled(style, fw_buffer_text(&value));
    fw_print("\n");
    fw_buffer_free(&value);
}

size_t fw_fit_words(const char *text, size_t columns) {
    size_t size = fw_text_fit(text, columns), space = size;
    while (space && text[space] && text[space] != ' ')
        space--;
    return space ? space : size;
}

void fw_put_bar(fw_buffer *out, double share, size_t columns) {
    static const char *const blocks[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
    if (!(share > 0))
        return;
    bool unicode = fw_print_has_unicode();
    size_t eighths = (size_t)(FW_MIN(share, 1) * (double)(8 * columns));
    for (eighths = FW_MAX(eighths, 1); eighths; eighths -= FW_MIN(eighths, 8))
        fw_put_text(out, unicode ? blocks[FW_MIN(eighths, 8)] : "#");
}
