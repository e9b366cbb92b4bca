#include "base/json_stream.h"

#include <yajl/yajl_parse.h>

#include "base/memory.h"

struct fw_json_stream {
    yajl_handle parser;
    fw_json_taker *take;
    void *context;
};

static int give(void *stream, fw_json_token token, const void *text, size_t size) {
    const fw_json_stream *self = stream;
    return self->take(self->context, token, text, size);
}

static int on_null(void *stream) {
    return give(stream, FW_JSON_NULL, "", 0);
}

static int on_bool(void *stream, int value) {
    return give(stream, FW_JSON_BOOL, value ? "1" : "0", 1);
}

static int on_number(void *stream, const char *digits, size_t size) {
    return give(stream, FW_JSON_NUMBER, digits, size);
}

static int on_text(void *stream, const unsigned char *text, size_t size) {
    return give(stream, FW_JSON_TEXT, text, size);
}

static int on_key(void *stream, const unsigned char *text, size_t size) {
    return give(stream, FW_JSON_KEY, text, size);
}

static int on_object(void *stream) {
    return give(stream, FW_JSON_OBJECT, "", 0);
}

static int on_array(void *stream) {
    return give(stream, FW_JSON_ARRAY, "", 0);
}

static int on_end(void *stream) {
    return give(stream, FW_JSON_END, "", 0);
}

fw_json_stream *fw_json_stream_new(fw_json_taker *take, void *context) {
    static const yajl_callbacks callbacks = {on_null,   on_bool,  NULL,      NULL,
                                             on_number, on_text,  on_object, on_key,
                                             on_end,    on_array, on_end};
    fw_json_stream *stream = fw_alloc(sizeof *stream);
    *stream = (fw_json_stream){yajl_alloc(&callbacks, NULL, stream), take, context};
    yajl_config(stream->parser, yajl_allow_comments, 1);
    yajl_config(stream->parser, yajl_dont_validate_strings, 1);
    yajl_config(stream->parser, yajl_allow_multiple_values, 1);
    return stream;
}

void fw_json_stream_free(fw_json_stream *stream) {
    if (stream)
        yajl_free(stream->parser);
    free(stream);
}

bool fw_json_stream_feed(fw_json_stream *stream, const void *bytes, size_t size, size_t *used) {
    bool ok = yajl_parse(stream->parser, bytes, size) == yajl_status_ok;
    *used = ok ? size : FW_MIN(yajl_get_bytes_consumed(stream->parser), size);
    return ok;
}
