/* A server's answer gives the same body whole and in pieces. */
#include <string.h>

#include "remote/response.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool collect(void *body, const void *bytes, size_t size) {
    fw_put_bytes(body, bytes, size);
    return true;
}

static void read_warning(void *body, const char *text) {
    fw_put_text(body, text);
}

static bool read_in_pieces(const uint8_t *data, size_t size, size_t piece, fw_buffer *body) {
    fw_output output = {collect, NULL, read_warning, body};
    fw_response response;
    fw_error err;
    fw_response_init(&response, &output);
    bool ok = true;
    for (size_t at = 0; ok && at < size; at += piece)
        ok = fw_response_feed(&response, data + at, FW_MIN(piece, size - at), &err);
    ok = ok && response.complete && fw_response_succeeded(&response, &err);
    fw_response_free(&response);
    return ok;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fw_buffer whole = {0}, pieces = {0};
    if (read_in_pieces(data, size, size, &whole) && read_in_pieces(data, size, 3, &pieces) &&
        strcmp(fw_buffer_text(&whole), fw_buffer_text(&pieces)) != 0)
        abort();
    fw_buffer_free(&whole);
    fw_buffer_free(&pieces);
    return 0;
}
