/* JSON of any length, read as tokens from pieces that may end anywhere. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

typedef enum {
    FW_JSON_OBJECT,
    FW_JSON_ARRAY,
    FW_JSON_END, /* Of either. */
    FW_JSON_KEY,
    FW_JSON_TEXT,
    FW_JSON_NUMBER, /* As it was written. */
    FW_JSON_BOOL,   /* "1" or "0". */
    FW_JSON_NULL,
} fw_json_token;

/* `text` is borrowed, and has no NUL at its end. False stops the stream. */
typedef bool fw_json_taker(void *context, fw_json_token token, const char *text, size_t size);

typedef struct fw_json_stream fw_json_stream;

/* It accepts comments, strings that are not UTF-8, and one value after another. */
fw_json_stream *fw_json_stream_new(fw_json_taker *take, void *context);
void fw_json_stream_free(fw_json_stream *stream);

/* False, for good, at a token that is wrong or that stopped it. `used` then reaches that token's
 * end, or the byte that is wrong. An unfinished token is read again with each piece. */
bool fw_json_stream_feed(fw_json_stream *stream, const void *bytes, size_t size, size_t *used);
