#include "http/http.h"

#include "http/intake.h"
#include "http/routes.h"

enum {
    IDLE_SECONDS = 30, /* For the whole of the next request to arrive, or more of an upload. */
    STALL_SECONDS = 600,
    MAX_UNREAD_BYTES = 256 << 10, /* Of requests sent ahead of their answers. */
    MAX_BACKLOG_BYTES = 256 << 10,
};

static void serve(fw_exchange *exchange) {
    while (!exchange->request && !fw_link_is_closing(exchange->link) &&
           fw_link_backlog(exchange->link) < MAX_BACKLOG_BYTES) {
        const fw_request *request = NULL;
        fw_error err;
        int status = fw_request_read(exchange->reader, &exchange->input, &request, &err);
        if (!status)
            return;
        if (status != 200) {
            fw_send_error(exchange, status, "%s", err.message);
            return;
        }
        exchange->request = request;
        exchange->unread_bytes = request->upload_bytes;
        exchange->seconds = 0;
        fw_route(exchange);
    }
}

static void on_input(void *context, fw_buffer *input) {
    fw_exchange *exchange = context;
    fw_put_bytes(&exchange->input, input->data, input->size);
    input->size = 0;
    if (exchange->intake)
        fw_intake_pump(exchange->intake);
    serve(exchange);
    if (!exchange->intake && exchange->input.size > MAX_UNREAD_BYTES &&
        !fw_link_is_closing(exchange->link))
        fw_link_abort(exchange->link, "it sends requests without reading the answers");
}

static void on_sent(void *context) {
    fw_exchange *exchange = context;
    if (exchange->transfer)
        fw_transfer_pump(exchange->transfer);
    serve(exchange);
}

static void on_closed(void *context, const fw_link_ending *ending) {
    (void)ending;
    fw_exchange *exchange = context;
    fw_http *http = exchange->http;
    FW_REMOVE(http->exchanges, exchange);
    if (exchange->transfer)
        fw_transfer_abandon(exchange->transfer);
    if (exchange->intake)
        fw_intake_abandon(exchange->intake);
    fw_order_end(&exchange->order);
    fw_request_reader_free(exchange->reader);
    fw_buffer_free(&exchange->input);
    free(exchange);
    uv_async_send(http->changed);
}

void fw_http_adopt(fw_http *http, fw_link *link, fw_buffer *input) {
    static const fw_link_handlers handlers = {NULL, on_input, on_sent, on_closed};
    fw_exchange *exchange = fw_alloc(sizeof *exchange);
    exchange->http = http;
    exchange->link = link;
    exchange->reader = fw_request_reader_new();
    FW_PUSH(http->exchanges, exchange);
    fw_link_set_handlers(link, &handlers, exchange);
    fw_link_set_timeout(link, 0);
    on_input(exchange, input);
}

void fw_http_poll(fw_http *http) {
    for (size_t i = 0; i < http->exchanges.count; i++) {
        fw_exchange *exchange = http->exchanges.items[i];
        if (exchange->resume && !fw_link_is_closing(exchange->link))
            exchange->resume(exchange);
        serve(exchange);
    }
}

void fw_http_tick(fw_http *http) {
    for (size_t i = 0; i < http->exchanges.count; i++) {
        fw_exchange *exchange = http->exchanges.items[i];
        exchange->seconds++;
        if (fw_link_backlog(exchange->link)) {
            if (exchange->seconds > STALL_SECONDS)
                fw_link_abort(exchange->link, "it has stopped reading");
        } else if (exchange->transfer) {
            exchange->seconds = 0;
        } else if ((!exchange->request || (exchange->intake && !exchange->input.size)) &&
                   exchange->seconds > IDLE_SECONDS) {
            fw_link_abort(exchange->link, "it was idle");
        }
    }
    fw_http_poll(http);
}

void fw_http_drop_all(fw_http *http) {
    for (size_t i = 0; i < http->exchanges.count; i++)
        fw_link_abort(http->exchanges.items[i]->link, "the server is stopping");
}
