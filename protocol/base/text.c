#include "base/text.h"

#include <string.h>

enum { REPLACEMENT = 0xfffd };

/* Returns the bytes used; a byte that starts no valid character uses one, as U+FFFD. */
static size_t decode(const uint8_t *text, size_t size, uint32_t *code) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    *code = text[0];
    if (text[0] < 0x80)
        return 1;
    *code = REPLACEMENT;
    size_t length = text[0] >= 0xf0 ? 4 : text[0] >= 0xe0 ? 3 : 2;
    if (text[0] < 0xc2 || text[0] > 0xf4)
        return 1;
    uint32_t value = text[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if (i >= size || (text[i] & 0xc0) != 0x80)
            return i; /* A character that was cut is one replacement, not one a byte. */
        value = value << 6 | (text[i] & 0x3fU);
    }
    if (value >= smallest[length] && value <= 0x10ffff && (value < 0xd800 || value > 0xdfff))
        *code = value;
    return length;
}

static bool is_spelled_out(uint32_t code, fw_text_mode mode) {
    if (mode == FW_TEXT_UTF8)
        return false;
    if (code == '\t' || code == '\n' || (code >= 0x2028 && code <= 0x202e) ||
        (code >= 0x2066 && code <= 0x2069))
        return mode == FW_TEXT_TERMINAL;
    return code < 0x20 || (code >= 0x7f && code < 0xa0);
}

void fw_put_clean(fw_buffer *out, const char *text, size_t size, fw_text_mode mode) {
    const uint8_t *bytes = (const uint8_t *)text;
    size_t copied = 0;
    for (size_t pos = 0, length; pos < size; pos += length) {
        uint32_t code;
        length = decode(bytes + pos, size - pos, &code);
        if (code != REPLACEMENT && !is_spelled_out(code, mode))
            continue;
        fw_put_bytes(out, bytes + copied, pos - copied);
        copied = pos + length;
        if (code == REPLACEMENT)
            fw_put_text(out, "\xef\xbf\xbd");
        else
            fw_put_format(out, code < 0x100 ? "\\x%02x" : "\\u%04x", code);
    }
    if (size)
        fw_put_bytes(out, bytes + copied, size - copied);
}

/* wcwidth() would depend on a locale that servers and containers often lack. */
static size_t columns_of(uint32_t code) {
    static const struct {
        uint32_t first, last, columns;
    } ranges[] = {
        {0x0300, 0x036f, 0}, {0x1100, 0x115f, 2},   {0x200b, 0x200f, 0},   {0x2e80, 0xa4cf, 2},
        {0xac00, 0xd7a3, 2}, {0xf900, 0xfaff, 2},   {0xfe00, 0xfe0f, 0},   {0xfe30, 0xfe6f, 2},
        {0xff00, 0xff60, 2}, {0x1f300, 0x1faff, 2}, {0x20000, 0x3fffd, 2},
    };
    for (size_t i = 0; i < FW_COUNT(ranges) && code >= ranges[i].first; i++)
        if (code <= ranges[i].last)
            return ranges[i].columns;
    return 1;
}

static size_t measure(const char *text, size_t limit, size_t *columns) {
    size_t size = strlen(text), pos = 0;
    for (*columns = 0; pos < size;) {
        uint32_t code;
        size_t length = decode((const uint8_t *)text + pos, size - pos, &code);
        if (columns_of(code) > limit - *columns)
            break;
        *columns += columns_of(code);
        pos += length;
    }
    return pos;
}

size_t fw_text_width(const char *text) {
    size_t columns;
    measure(text, SIZE_MAX, &columns);
    return columns;
}

size_t fw_text_fit(const char *text, size_t columns) {
    size_t used;
    return measure(text, columns, &used);
}

void fw_text_set(char *out, size_t capacity, const char *text) {
    size_t length = text ? strnlen(text, capacity - 1) : 0;
    if (length)
        memmove(out, text, length);
    out[length] = 0;
}

bool fw_starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

const char *fw_base_name(const char *path) {
    for (const char *slash; (slash = strpbrk(path, "/\\"));)
        path = slash + 1;
    return path;
}

char *fw_text_split(char **rest, char separator) {
    char *piece = *rest, *end = piece ? strchr(piece, separator) : NULL;
    if (end)
        *end++ = 0;
    *rest = end;
    return piece;
}

void fw_hex(char *out, const uint8_t *bytes, size_t size) {
    static const char digits[] = "0123456789abcdef";
    for (size_t i = 0; i < size; i++) {
        *out++ = digits[bytes[i] >> 4];
        *out++ = digits[bytes[i] & 15];
    }
    *out = 0;
}

bool fw_secrets_equal(const char *a, const char *b) {
    size_t length = strlen(a);
    if (length != strlen(b))
        return false;
    volatile unsigned difference = 0;
    for (size_t i = 0; i < length; i++)
        difference |= (unsigned char)a[i] ^ (unsigned char)b[i];
    return difference == 0;
}

/* Half of a surrogate pair, which Windows allows in names, becomes U+FFFD. */
static uint32_t read_code_point(fw_reader *units) {
    uint32_t high = (uint32_t)fw_load_le(units->data + units->pos, 2);
    units->pos += 2;
    if (high >> 11 != 0xd800 >> 11)
        return high;
    uint32_t low =
        fw_reader_left(units) < 2 ? 0 : (uint32_t)fw_load_le(units->data + units->pos, 2);
    if (high >= 0xdc00 || low >> 10 != 0xdc00 >> 10)
        return 0xfffd;
    units->pos += 2;
    return 0x10000 + ((high & 0x3ff) << 10 | (low & 0x3ff));
}

void fw_put_utf16(fw_buffer *out, fw_reader units) {
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    uint8_t *next = fw_buffer_room(out, fw_reader_left(&units) / 2 * 3 + 1);
    while (fw_reader_left(&units) >= 2) {
        uint32_t point = read_code_point(&units);
        int more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
        *next++ = (uint8_t)(leads[more] | point >> 6 * more);
        while (more--)
            *next++ = (uint8_t)(0x80 | (point >> 6 * more & 0x3f));
    }
    out->size = (size_t)(next - out->data);
}
