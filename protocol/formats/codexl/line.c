#include "formats/codexl/line.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/text.h"
#include "base/units.h"
#include "model/limits.h"

/* Gives more than `capacity` if there are more. */
static size_t split_words(char *text, char **words, size_t capacity) {
    size_t count = 0;
    while (*(text += strspn(text, " \t"))) {
        if (count == capacity)
            return count + 1;
        words[count++] = text;
        text += strcspn(text, " \t");
        if (*text)
            *text++ = '\0';
    }
    return count;
}

/* Milliseconds, to the nearest nanosecond. A double would lose that on a GPU's raw clock. */
static bool parse_time(const char *text, int64_t *ns) {
    bool is_negative = *text == '-';
    text += is_negative;
    if (!isdigit((uint8_t)*text))
        return false;
    int64_t whole = 0, tenths_of_ns = 0;
    for (; isdigit((uint8_t)*text); text++)
        whole = FW_MIN(whole * 10 + (*text - '0'), FW_MAX_TIME_NS / FW_MS / 2);
    text += *text == '.';
    for (int64_t worth = FW_MS; isdigit((uint8_t)*text); text++, worth /= 10)
        tenths_of_ns += (*text - '0') * worth;
    *ns = (whole * FW_MS + (tenths_of_ns + 5) / 10) * (is_negative ? -1 : 1);
    return !*text;
}

bool fw_codexl_parse(char *text, fw_codexl_line *line) {
    char *open = strchr(text, '('), *close = NULL;
    for (char *at = open; at && (at = strstr(at, ") = ")); at++)
        close = at;
    if (!close)
        return false;
    *open = *close = '\0';
    char *head[FW_CODEXL_MAX_PREFIX + 1], *tail[5];
    size_t heads = split_words(text, head, FW_COUNT(head));
    size_t tails = split_words(close + strlen(") = "), tail, FW_COUNT(tail));
    if (heads < 3 || heads > FW_COUNT(head) || tails < 4 || tails > FW_COUNT(tail))
        return false;
    *line = (fw_codexl_line){.prefix_count = heads - 1,
                             .name = head[heads - 1],
                             .arguments = open + 1,
                             .result = tail[0],
                             .has_pre_start = tails == 5};
    for (size_t i = 0; i < line->prefix_count; i++)
        line->prefix[i] = head[i];
    return parse_time(tail[1], &line->pre_start_ns) &&
           parse_time(tail[tails - 3], &line->start_ns) &&
           parse_time(tail[tails - 2], &line->end_ns) &&
           fw_parse_count(tail[tails - 1], UINT64_MAX, &line->sample);
}

void fw_codexl_put_time(fw_buffer *out, int64_t ns) {
    int64_t size = ns < 0 ? -ns : ns;
    fw_put_format(out, " %s%" PRId64 ".%06" PRId64 "0000000000", ns < 0 ? "-" : "", size / FW_MS,
                  size % FW_MS);
}

void fw_codexl_put_marker(fw_buffer *out, const char *name) {
    fw_put_text(out, FW_CODEXL_MARKER);
    for (const uint8_t *at = (const uint8_t *)name; *at; at++) {
        if (*at <= ' ' || *at == 0x7f || strchr("%()", *at))
            fw_put_format(out, "%%%02X", *at);
        else
            fw_put_u8(out, *at);
    }
}

void fw_codexl_restore_marker(char *name) {
    if (!fw_starts_with(name, FW_CODEXL_MARKER))
        return;
    for (const char *at = name + strlen(FW_CODEXL_MARKER); *at; at++) {
        if (*at == '%' && isxdigit((uint8_t)at[1]) && isxdigit((uint8_t)at[2])) {
            *name++ = (char)strtol((char[]){at[1], at[2], '\0'}, NULL, 16);
            at += 2;
        } else {
            *name++ = *at;
        }
    }
    *name = '\0';
}
