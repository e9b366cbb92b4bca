#include "remote/response.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/json.h"
#include "base/units.h"

enum { MAX_HEAD_BYTES = 1 << 20, MAX_COMPLAINT_BYTES = 64 << 10 };

void fw_put_url_part(fw_buffer *out, const char *text) {
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (isalnum(*c) || strchr("-_.~", *c))
            fw_put_u8(out, *c);
        else
            fw_put_format(out, "%%%02X", *c);
    }
}

static void put_decoded(fw_buffer *out, const char *text) {
    for (; *text; text++) {
        if (*text == '%' && isxdigit((unsigned char)text[1]) && isxdigit((unsigned char)text[2])) {
            fw_put_u8(out, (uint8_t)strtoul((char[]){text[1], text[2], 0}, NULL, 16));
            text += 2;
        } else {
            fw_put_u8(out, (uint8_t)*text);
        }
    }
}

static int add_to_head(fw_response *response, fw_buffer *part, const char *bytes, size_t size) {
    fw_put_bytes(part, bytes, size);
    response->head_bytes += size;
    return response->head_bytes > MAX_HEAD_BYTES ? -1 : 0;
}

static int on_field(llhttp_t *parser, const char *bytes, size_t size) {
    fw_response *response = parser->data;
    return add_to_head(response, &response->field, bytes, size);
}

static int on_value(llhttp_t *parser, const char *bytes, size_t size) {
    fw_response *response = parser->data;
    return add_to_head(response, &response->value, bytes, size);
}

static int on_header(llhttp_t *parser) {
    fw_response *response = parser->data;
    const char *field = fw_buffer_text(&response->field), *value = fw_buffer_text(&response->value);
    if (strcasecmp(field, "Framewake-Size") == 0 &&
        !fw_parse_count(value, UINT64_MAX, &response->announced))
        response->announced = 0;
    if (strcasecmp(field, "Framewake-Warning") == 0 && response->output->warn) {
        fw_buffer warning = {0};
        put_decoded(&warning, value);
        response->output->warn(response->output->context, fw_buffer_text(&warning));
        fw_buffer_free(&warning);
    }
    response->field.size = response->value.size = 0;
    return 0;
}

static int on_head(llhttp_t *parser) {
    ((fw_response *)parser->data)->status = parser->status_code;
    return 0;
}

static bool is_success(const fw_response *response) {
    return response->status / 100 == 2;
}

static int on_body(llhttp_t *parser, const char *bytes, size_t size) {
    fw_response *response = parser->data;
    response->received += size;
    if (is_success(response))
        return response->output->write(response->output->context, bytes, size) ? 0 : -1;
    if (response->received <= MAX_COMPLAINT_BYTES)
        fw_put_bytes(&response->complaint, bytes, size);
    return 0;
}

static int on_end(llhttp_t *parser) {
    ((fw_response *)parser->data)->complete = true;
    return HPE_PAUSED; /* Whatever follows is not ours. */
}

void fw_response_init(fw_response *response, const fw_output *output) {
    static const llhttp_settings_t settings = {.on_header_field = on_field,
                                               .on_header_value = on_value,
                                               .on_header_value_complete = on_header,
                                               .on_headers_complete = on_head,
                                               .on_body = on_body,
                                               .on_message_complete = on_end};
    *response = (fw_response){.output = output};
    llhttp_init(&response->parser, HTTP_RESPONSE, &settings);
    response->parser.data = response;
}

void fw_response_free(fw_response *response) {
    fw_buffer_free(&response->field);
    fw_buffer_free(&response->value);
    fw_buffer_free(&response->complaint);
}

bool fw_response_feed(fw_response *response, const uint8_t *bytes, size_t size, fw_error *err) {
    if (response->complete || !size)
        return true;
    llhttp_errno_t result = llhttp_execute(&response->parser, (const char *)bytes, size);
    return result == HPE_OK || response->complete ||
           fw_fail(err, "its answer cannot be read (%s)", llhttp_errno_name(result));
}

bool fw_response_succeeded(fw_response *response, fw_error *err) {
    if (is_success(response))
        return true;
    fw_json_value *body = fw_json_parse(fw_buffer_text(&response->complaint), err);
    const char *cause = fw_json_get_text(body, "error");
    if (*cause)
        fw_error_set(err, "%s", cause);
    else
        fw_error_set(err, "the server answered with status %d", response->status);
    fw_json_release(body);
    return false;
}
