#include "remote/client.h"

#include <string.h>

#include "link/channel.h"
#include "remote/response.h"
#include "shell/os.h"

enum { TICK_MS = 100, PROMPT_SECONDS = 30, SLOW_SECONDS = 3600, MAX_JSON_BYTES = 256 << 20 };

typedef struct {
    const fw_request *request;
    fw_address address;
    fw_link *link;
    uv_timer_t ticker;
    fw_response response;
    bool opened;
    fw_link_ending ending;
} exchange;

static void put_request(fw_buffer *out, const fw_request *request, const fw_address *address) {
    fw_put_format(out, "%s /api/v1", request->method ? request->method : "GET");
    const char *parts[] = {request->collection, request->item, request->action};
    for (size_t i = 0; i < FW_COUNT(parts) && parts[i]; i++) {
        fw_put_u8(out, '/');
        fw_put_url_part(out, parts[i]);
    }
    if (request->query && *request->query)
        fw_put_format(out, "?%s", request->query);
    fw_put_format(out, " HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\n",
                  fw_endpoint_show(&address->endpoint).text, address->token);
    const char *body = request->body ? request->body : "";
    if (request->method)
        fw_put_format(out, "Content-Type: application/json\r\nContent-Length: %zu\r\n",
                      strlen(body));
    fw_put_format(out, "User-Agent: framewake/%s\r\nConnection: close\r\n\r\n%s", FW_VERSION, body);
}

static void on_open(void *context) {
    exchange *call = context;
    fw_buffer bytes = {0};
    put_request(&bytes, call->request, &call->address);
    call->opened = true;
    fw_link_write(call->link, bytes.data, bytes.size);
    fw_link_set_timeout(call->link, call->request->may_be_slow ? SLOW_SECONDS : PROMPT_SECONDS);
    fw_buffer_free(&bytes);
}

static void on_input(void *context, fw_buffer *input) {
    exchange *call = context;
    fw_error err;
    if (!fw_response_feed(&call->response, input->data, input->size, &err))
        fw_link_abort(call->link, err.message);
    else if (call->response.complete)
        fw_link_abort(call->link, "done");
    input->size = 0;
}

static void on_closed(void *context, const fw_link_ending *ending) {
    exchange *call = context;
    call->ending = *ending;
    uv_close((uv_handle_t *)&call->ticker, NULL);
}

static void on_tick(uv_timer_t *ticker) {
    exchange *call = ticker->data;
    const fw_response *response = &call->response;
    const fw_output *output = response->output;
    if (output->progress &&
        !output->progress(output->context, response->received, response->announced))
        fw_link_abort(call->link, "interrupted");
}

static void run(exchange *call, fw_tls_config *tls) {
    static const fw_link_handlers handlers = {on_open, on_input, NULL, on_closed};
    uv_loop_t loop;
    uv_loop_init(&loop);
    uv_timer_init(&loop, &call->ticker);
    call->ticker.data = call;
    uv_timer_start(&call->ticker, on_tick, TICK_MS, TICK_MS);
    call->link = fw_link_dial(&loop, tls, &call->address, &handlers, call);
    fw_link_set_timeout(call->link, FW_SILENCE_SECONDS);
    fw_loop_finish(&loop);
}

static bool judge(exchange *call, fw_error *err) {
    fw_endpoint_text server = fw_endpoint_show(&call->address.endpoint);
    if (!call->response.complete)
        return fw_fail(err, "%s the server at %s: %s",
                       call->ending.wrong_peer ? "will not trust"
                       : call->opened          ? "got no whole answer from"
                                               : "cannot reach",
                       server.text, call->ending.error.message);
    fw_error cause;
    if (fw_response_succeeded(&call->response, &cause))
        return true;
    if (call->response.status == 401 || call->response.status == 403)
        return fw_fail(err, "the server at %s refused this client: %s", server.text, cause.message);
    *err = cause;
    return false;
}

bool fw_request_send(fw_request *request, const fw_output *output, fw_error *err) {
    exchange call = {request};
    request->status = 0;
    fw_tls_config *tls =
        fw_address_load(request->server, &call.address, err) ? fw_tls_client_config(err) : NULL;
    if (!tls)
        return false;
    fw_response_init(&call.response, output);
    run(&call, tls);
    request->status = call.response.complete ? call.response.status : 0;
    bool ok = judge(&call, err);
    fw_response_free(&call.response);
    fw_tls_config_free(tls);
    return ok;
}

typedef struct {
    fw_buffer text;
    unsigned interrupts_to_quit;
} collector;

static bool collect(void *context, const void *bytes, size_t size) {
    collector *body = context;
    fw_put_bytes(&body->text, bytes, size);
    return body->text.size <= MAX_JSON_BYTES;
}

static bool keep_waiting(void *context, uint64_t done, uint64_t total) {
    (void)done, (void)total;
    const collector *body = context;
    return !body->interrupts_to_quit || fw_os_interrupts() < body->interrupts_to_quit;
}

fw_json_value *fw_request_json(fw_request *request, fw_error *err) {
    collector body = {.interrupts_to_quit = request->interrupts_to_quit};
    fw_json_value *value = NULL;
    if (fw_request_send(request, &(fw_output){collect, keep_waiting, NULL, &body}, err) &&
        !(value = fw_json_parse(fw_buffer_text(&body.text), err)))
        fw_error_prefix(err, "the server's answer");
    fw_buffer_free(&body.text);
    return value;
}
