/* Reads one HTTP response, from bytes that arrive in any pieces. */
#pragma once
#include <llhttp.h>

#include "base/buffer.h"
#include "base/error.h"
#include "store/output.h"

typedef struct {
    llhttp_t parser;
    const fw_output *output;
    fw_buffer field, value, complaint;
    size_t head_bytes;
    int status;                   /* 0 until the headers are in. */
    uint64_t received, announced; /* Bytes of the body; `announced` is near enough, or 0. */
    bool complete;
} fw_response;

/* The body of a success goes to `output`, and so do the warnings. */
void fw_response_init(fw_response *response, const fw_output *output);
void fw_response_free(fw_response *response);
/* False if the bytes are not HTTP, or the output takes no more. */
bool fw_response_feed(fw_response *response, const uint8_t *bytes, size_t size, fw_error *err);
/* Of a complete response. If it is not a success, `err` has what the server said. */
bool fw_response_succeeded(fw_response *response, fw_error *err);

/* Appends text as one part of a URL. */
void fw_put_url_part(fw_buffer *out, const char *text);
