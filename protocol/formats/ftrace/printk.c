#include "formats/ftrace/printk.h"

#include <ctype.h>
#include <inttypes.h>

#include "model/limits.h"

static char *unescaped(const char *text, size_t size) {
    char *copy = fw_alloc(size + 1), *out = copy;
    for (size_t i = 0; i < size; i++) {
        bool is_escape = text[i] == '\\' && i + 1 < size;
        char letter = text[i += is_escape];
        *out++ = (char)(is_escape && letter == 'n'   ? '\n'
                        : is_escape && letter == 't' ? '\t'
                                                     : letter);
    }
    return copy;
}

/* 0xffffffc000811190 : "cpu=%d\n" */
void fw_printk_read_formats(fw_map *formats, const char *text) {
    for (size_t size; *text; text += size + (text[size] != 0)) {
        size = strcspn(text, "\n");
        const char *quote = memchr(text, '"', size), *last = text + size - 1;
        uint64_t address = quote ? strtoull(text, NULL, 16) : 0;
        if (address && quote < last && !fw_map_pointer(formats, address))
            fw_map_set_pointer(formats, address, unescaped(quote + 1, (size_t)(last - quote - 1)));
    }
}

typedef struct {
    fw_buffer *out;
    fw_reader arguments;
    size_t long_bytes;
    bool is_big_endian;
} printing;

/* Numbers are aligned to their size, but to no more than 4. */
static uint64_t take_number(printing *p, size_t bytes) {
    size_t alignment = FW_MIN(bytes, 4);
    fw_read_bytes(&p->arguments, (alignment - p->arguments.pos % alignment) % alignment);
    return fw_read_ordered(&p->arguments, bytes, p->is_big_endian);
}

static void put_string(printing *p) {
    const char *text = (const char *)p->arguments.data + p->arguments.pos;
    size_t size = strnlen(text, fw_reader_left(&p->arguments));
    fw_put_bytes(p->out, text, size);
    fw_read_bytes(&p->arguments, size + 1);
}

static void put_integer(printing *p, char conversion, size_t bytes, int zero_width) {
    uint64_t value = take_number(p, bytes), sign = UINT64_C(1) << (8 * bytes - 1);
    if (p->arguments.failed)
        return;
    if (conversion == 'd' || conversion == 'i')
        fw_put_format(p->out, "%0*" PRId64, zero_width, (int64_t)((value ^ sign) - sign));
    else if (conversion == 'c')
        fw_put_u8(p->out, (uint8_t)value);
    else if (conversion == 'u')
        fw_put_format(p->out, "%0*" PRIu64, zero_width, value);
    else if (conversion == 'o')
        fw_put_format(p->out, "%0*" PRIo64, zero_width, value);
    else
        fw_put_format(p->out, conversion == 'X' ? "%0*" PRIX64 : "%0*" PRIx64, zero_width, value);
}

/* The kernel prints at once what a pointer leads to, and keeps only symbols for later. */
static const char *put_pointer(printing *p, const char *suffix) {
    if (isalnum((unsigned char)*suffix) && !strchr("SsFfxKe", *suffix)) {
        put_string(p);
    } else {
        fw_put_text(p->out, "0x");
        put_integer(p, 'x', p->long_bytes, 0);
    }
    while (isalnum((unsigned char)*suffix))
        suffix++;
    return suffix;
}

/* `at` is after the percent sign. Gives what follows the conversion. */
static const char *put_conversion(printing *p, const char *at) {
    int zero_width = *at == '0' ? (int)FW_MIN(strtoul(at, NULL, 10), 32) : 0;
    for (; *at && strchr("-+ #.*0123456789", *at); at++)
        if (*at == '*')
            take_number(p, 4);
    size_t bytes = 4, letters = strspn(at, "hlLzZt");
    if (*at == 'h')
        bytes = letters == 1 ? 2 : 1;
    else if (letters)
        bytes = letters > 1 || *at == 'L' ? 8 : p->long_bytes;
    at += letters;
    if (*at == 'p')
        return put_pointer(p, at + 1);
    if (*at == 's')
        put_string(p);
    else if (*at == '%')
        fw_put_u8(p->out, '%');
    else if (*at)
        put_integer(p, *at, *at == 'c' ? 1 : bytes, zero_width);
    return at + (*at != 0);
}

void fw_printk_put(fw_buffer *out, const char *format, fw_reader arguments, size_t long_bytes,
                   bool is_big_endian) {
    printing p = {out, arguments, long_bytes, is_big_endian};
    for (const char *at = format; *at && !p.arguments.failed && at - format < FW_MAX_TEXT_BYTES;) {
        if (*at == '%')
            at = put_conversion(&p, at + 1);
        else
            fw_put_u8(out, (uint8_t)*at++);
    }
}
