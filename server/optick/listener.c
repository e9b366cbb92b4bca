#include "optick/listener.h"

#include <string.h>

#include "base/log.h"

enum { MAX_GUIS = 8, TICK_MS = 200 };

bool fw_optick_parse_address(const char *text, struct sockaddr_in *address, fw_error *err) {
    fw_endpoint wanted;
    if (!fw_endpoint_parse(text, &wanted, err)) {
        fw_error_prefix(err, "--optick-listen");
        return false;
    }
    const char *host = strcmp(wanted.host, "localhost") == 0 ? "127.0.0.1" : wanted.host;
    if (uv_ip4_addr(host, wanted.port, address) == 0 && fw_is_loopback((struct sockaddr *)address))
        return true;
    return fw_fail(err,
                   "--optick-listen: '%s' is refused: Optick's protocol has no login, so only IPv4 "
                   "loopback is allowed. Use 127.0.0.1:%u, and a tunnel from another machine",
                   wanted.host, wanted.port);
}

void fw_optick_listener_poll(fw_optick_listener *listener) {
    size_t kept = 0;
    for (size_t i = 0; i < listener->guis.count; i++)
        if (fw_gui_poll(listener->guis.items[i]))
            listener->guis.items[kept++] = listener->guis.items[i];
    listener->guis.count = kept;
}

static void on_tick(uv_timer_t *ticker) {
    const fw_optick_listener *listener = ticker->data;
    if (listener->guis.count)
        uv_async_send(listener->host.changed);
}

static void on_connection(uv_stream_t *socket, int status) {
    fw_optick_listener *listener = socket->data;
    if (status < 0) {
        fw_log("warning: cannot accept Optick's GUI: %s", uv_strerror(status));
        return;
    }
    fw_optick_listener_poll(listener);
    FW_PUSH(listener->guis, fw_gui_accept(&listener->host, &listener->socket));
    /* Drops the oldest that is idle, which is the newest if all others are at work. */
    for (size_t i = 0; listener->guis.count > MAX_GUIS && i < listener->guis.count; i++) {
        if (fw_gui_is_idle(listener->guis.items[i])) {
            fw_gui_drop(listener->guis.items[i], "too many connections");
            break;
        }
    }
}

bool fw_optick_listen(fw_optick_listener *listener, const fw_gui_host *host, const char *address,
                      const char *session, fw_error *err) {
    struct sockaddr_in bound;
    if (!fw_optick_parse_address(address, &bound, err))
        return false;
    listener->host = *host;
    listener->host.session = session ? fw_recording_id_parse(session) : 0;
    if (session && !fw_sessions_get(host->sessions, listener->host.session, &(fw_session){0}))
        return fw_fail(err,
                       "--optick-session: there is no session '%.64s': `framewake ls` lists them",
                       session);
    uv_tcp_init(host->changed->loop, &listener->socket);
    uv_timer_init(host->changed->loop, &listener->ticker);
    listener->socket.data = listener->ticker.data = listener;
    listener->open_handles = 2;
    int status = uv_tcp_bind(&listener->socket, (struct sockaddr *)&bound, 0);
    if (status == 0)
        status = uv_listen((uv_stream_t *)&listener->socket, SOMAXCONN, on_connection);
    if (status < 0)
        return fw_fail(err, "--optick-listen: cannot listen on %s: %s%s", address,
                       uv_strerror(status),
                       status == UV_EADDRINUSE ? ", perhaps by a game; choose another port" : "");
    uv_timer_start(&listener->ticker, on_tick, TICK_MS, TICK_MS);
    uv_tcp_getsockname(&listener->socket, (struct sockaddr *)&bound, &(int){sizeof bound});
    fw_endpoint endpoint = fw_endpoint_of((struct sockaddr *)&bound);
    fw_log("Optick's GUI can connect to %s, and gets %s", fw_endpoint_show(&endpoint).text,
           session ? session : "the newest recording");
    return true;
}

static void on_handle_closed(uv_handle_t *handle) {
    fw_optick_listener *listener = handle->data;
    listener->open_handles--;
    uv_async_send(listener->host.changed);
}

void fw_optick_listener_close(fw_optick_listener *listener) {
    if (!listener->open_handles)
        return;
    uv_close((uv_handle_t *)&listener->socket, on_handle_closed);
    uv_close((uv_handle_t *)&listener->ticker, on_handle_closed);
    for (size_t i = 0; i < listener->guis.count; i++)
        fw_gui_drop(listener->guis.items[i], "the server is stopping");
}
