#include "formats/etw/tracelogging_values.h"

#include <inttypes.h>

#include "base/text.h"
#include "formats/etw/parts.h"

typedef enum {
    UNKNOWN,
    SIGNED,
    UNSIGNED,
    HEX,
    REAL,
    ENDED_TEXT,
    COUNTED_TEXT,
    BYTES,
    GUID_FORM,
    FILE_TIME,
    SYSTEM_TIME,
    SID_FORM,
} value_form;

/* `width` is that of a number, or of a character. */
static const struct {
    value_form form;
    uint8_t width;
} TYPES[32] = {
    [1] = {ENDED_TEXT, 2},    [2] = {ENDED_TEXT, 1},    [3] = {SIGNED, 1},  [4] = {UNSIGNED, 1},
    [5] = {SIGNED, 2},        [6] = {UNSIGNED, 2},      [7] = {SIGNED, 4},  [8] = {UNSIGNED, 4},
    [9] = {SIGNED, 8},        [10] = {UNSIGNED, 8},     [11] = {REAL, 4},   [12] = {REAL, 8},
    [13] = {SIGNED, 4},       [14] = {BYTES},           [15] = {GUID_FORM}, [17] = {FILE_TIME},
    [18] = {SYSTEM_TIME},     [19] = {SID_FORM},        [20] = {HEX, 4},    [21] = {HEX, 8},
    [22] = {COUNTED_TEXT, 2}, [23] = {COUNTED_TEXT, 1}, [25] = {BYTES},
};

enum { TEXT_HINT = 2, HEX_HINT = 4, UTF8_HINT = 35 };

bool fw_tracelogging_is_known(unsigned type) {
    return TYPES[type].form != UNKNOWN;
}

bool fw_tracelogging_is_character(unsigned type, unsigned hint) {
    return (hint == TEXT_HINT || hint == UTF8_HINT) && TYPES[type].width <= 2 &&
           (TYPES[type].form == SIGNED || TYPES[type].form == UNSIGNED);
}

void fw_put_guid(fw_buffer *out, const fw_guid *guid) {
    char digits[2 * sizeof guid->d + 1];
    fw_hex(digits, guid->d, sizeof guid->d);
    fw_put_format(out, "%08" PRIx32 "-%04x-%04x-%.4s-%s", guid->a, guid->b, guid->c, digits,
                  digits + 4);
}

static void read_ended_text(fw_reader *r, size_t width, fw_buffer *text) {
    if (width == 2) {
        fw_put_utf16(text, fw_read_wide_text(r));
        return;
    }
    fw_reader bytes = fw_read_narrow_text(r);
    fw_put_bytes(text, bytes.data, bytes.size);
}

static fw_reader read_run(fw_reader *r, size_t size) {
    const uint8_t *bytes = fw_read_bytes(r, size);
    return fw_reader_of(bytes, bytes ? size : 0);
}

void fw_tracelogging_read_characters(fw_reader *r, unsigned type, size_t count, fw_buffer *text) {
    fw_reader run = read_run(r, count * TYPES[type].width);
    read_ended_text(&run, TYPES[type].width, text);
}

static void put_date(fw_buffer *text, unsigned year, unsigned month, unsigned day, unsigned hour,
                     unsigned minute, unsigned second) {
    fw_put_format(text, "%04u-%02u-%02uT%02u:%02u:%02u", year, month, day, hour, minute, second);
}

/* Windows's gmtime() refuses dates before 1970, where these begin in 1601. */
static void put_file_time(fw_buffer *text, uint64_t filetime) {
    enum { RATE = 10000000, DAY = 86400, ERA_DAYS = 146097, DAYS_FROM_MARCH_1600 = 306 };
    unsigned second = (unsigned)(filetime / RATE % DAY);
    unsigned days = (unsigned)(filetime / RATE / DAY) + DAYS_FROM_MARCH_1600;
    unsigned of_era = days % ERA_DAYS;
    unsigned year = (of_era - of_era / 1460 + of_era / 36524 - of_era / (ERA_DAYS - 1)) / 365;
    unsigned of_year = of_era - (365 * year + year / 4 - year / 100);
    unsigned from_march = (5 * of_year + 2) / 153;
    put_date(text, 1600 + days / ERA_DAYS * 400 + year + (from_march >= 10),
             (from_march + 2) % 12 + 1, of_year - (153 * from_march + 2) / 5 + 1, second / 3600,
             second / 60 % 60, second % 60);
    fw_put_format(text, ".%07uZ", (unsigned)(filetime % RATE));
}

static void read_system_time(fw_reader *r, fw_buffer *text) {
    unsigned parts[8];
    for (size_t i = 0; i < FW_COUNT(parts); i++)
        parts[i] = (unsigned)fw_read_fixed(r, 2);
    put_date(text, parts[0], parts[1], parts[3], parts[4], parts[5], parts[6]);
    fw_put_format(text, ".%03u", parts[7]);
}

static void read_sid(fw_reader *r, fw_buffer *text) {
    uint64_t revision = fw_read_fixed(r, 1), count = fw_read_fixed(r, 1);
    fw_put_format(text, "S-%" PRIu64 "-%" PRIu64, revision, fw_read_ordered(r, 6, true));
    while (count-- && !r->failed)
        fw_put_format(text, "-%" PRIu64, fw_read_fixed(r, 4));
}

static fw_value read_real(fw_reader *r, size_t width) {
    uint64_t bits = fw_read_fixed(r, width);
    union {
        uint64_t bits;
        double value;
    } wide = {bits};
    union {
        uint32_t bits;
        float value;
    } narrow = {(uint32_t)bits};
    return (fw_value){FW_VALUE_FLOAT, .real = width == 4 ? narrow.value : wide.value};
}

static fw_value read_integer(fw_reader *r, value_form form, size_t width, fw_buffer *text) {
    uint64_t bits = fw_read_fixed(r, width), sign = UINT64_C(1) << (8 * width - 1) % 64;
    if (form == SIGNED)
        return (fw_value){FW_VALUE_INT, .integer = (int64_t)((bits ^ sign) - sign)};
    if (form == UNSIGNED && bits <= INT64_MAX)
        return (fw_value){FW_VALUE_INT, .integer = (int64_t)bits};
    fw_put_format(text, form == HEX ? "0x%" PRIx64 : "%" PRIu64, bits);
    return (fw_value){FW_VALUE_TEXT};
}

fw_value fw_tracelogging_read_value(fw_reader *r, unsigned type, unsigned hint, fw_buffer *text) {
    value_form form = TYPES[type].form;
    size_t width = TYPES[type].width;
    r->failed = !fw_reader_left(r);
    if (fw_tracelogging_is_character(type, hint)) {
        fw_tracelogging_read_characters(r, type, 1, text);
    } else if (form == SIGNED || form == UNSIGNED || form == HEX) {
        return read_integer(r, hint == HEX_HINT ? HEX : form, width, text);
    } else if (form == REAL) {
        return read_real(r, width);
    } else if (form == ENDED_TEXT) {
        read_ended_text(r, width, text);
    } else if (form == COUNTED_TEXT) {
        fw_reader run = read_run(r, fw_read_fixed(r, 2));
        read_ended_text(&run, width, text);
    } else if (form == BYTES) {
        fw_reader run = read_run(r, fw_read_fixed(r, 2));
        fw_hex((char *)fw_buffer_room(text, 2 * run.size + 1), run.data, run.size);
        text->size += 2 * run.size;
    } else if (form == GUID_FORM) {
        fw_guid guid = fw_read_guid(r);
        fw_put_guid(text, &guid);
    } else if (form == FILE_TIME) {
        put_file_time(text, fw_read_fixed(r, 8));
    } else if (form == SYSTEM_TIME) {
        read_system_time(r, text);
    } else {
        read_sid(r, text);
    }
    return (fw_value){FW_VALUE_TEXT};
}
