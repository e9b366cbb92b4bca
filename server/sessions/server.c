#include "sessions/server.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/system.h"
#include "base/units.h"
#include "http/exchange.h"
#include "optick/listener.h"
#include "sessions/port.h"

/* With a file for each recording and query, this stays under the usual limit of 1024. */
enum { MAX_CONNECTIONS = 640, SNIFF_BYTES = 4, ACCEPTS_A_TURN = 4 };

/* A connection that has not yet shown whether it is an agent's or a client's. */
typedef struct {
    fw_server *server;
    fw_link *link;
    unsigned seconds;
} arrival;

struct fw_server {
    fw_port port;
    uv_timer_t ticker;
    uv_async_t changed;
    uv_idle_t next_turn;
    unsigned open_handles, accepted;
    int lock_fd;
    bool closing, said_full;
    fw_access access;
    fw_certificate_watch certificate;
    fw_sessions *sessions;
    fw_retention retention;
    fw_bucket *bucket;
    fw_agents agents;
    fw_http http;
    fw_optick_listener optick;
    FW_ARRAY(arrival *) arrivals; /* Oldest first. */
};

static void forget_arrival(arrival *gone) {
    FW_REMOVE(gone->server->arrivals, gone);
    free(gone);
}

static void on_first_input(void *context, fw_buffer *input) {
    if (input->size < SNIFF_BYTES)
        return;
    fw_server *server = ((arrival *)context)->server;
    fw_link *link = ((arrival *)context)->link;
    forget_arrival(context);
    /* The high byte of an envelope's major version, which no text has. */
    if (input->data[SNIFF_BYTES - 1] == 0)
        fw_agents_adopt(&server->agents, link, input);
    else
        fw_http_adopt(&server->http, link, input);
}

static void on_arrival_closed(void *context, const fw_link_ending *ending) {
    (void)ending;
    uv_async_send(&((arrival *)context)->server->changed);
    forget_arrival(context);
}

static size_t count_connections(const fw_server *server) {
    return server->arrivals.count + server->agents.peers.count + server->http.exchanges.count;
}

typedef struct {
    fw_link *link;
    unsigned seconds;
} idler;

static void note_idler(idler *longest, fw_link *link, unsigned seconds) {
    if (!fw_link_is_closing(link) && (!longest->link || seconds > longest->seconds))
        *longest = (idler){link, seconds};
}

/* Drops the one that has gone longest without a hello or a whole request, so that connections
 * which need no token cannot keep others out. If all are at work, that is the newcomer. */
static void make_room(fw_server *server) {
    if (!server->said_full)
        fw_log("warning: at the limit of %d connections; some are refused", MAX_CONNECTIONS);
    server->said_full = true;
    idler longest = {0};
    for (size_t i = 0; i < server->http.exchanges.count; i++) {
        const fw_exchange *exchange = server->http.exchanges.items[i];
        if (!exchange->request)
            note_idler(&longest, exchange->link, exchange->seconds);
    }
    for (size_t i = 0; i < server->agents.peers.count; i++) {
        const fw_peer *peer = server->agents.peers.items[i];
        if (!peer->hello)
            note_idler(&longest, peer->uploader.link, peer->seconds_unknown);
    }
    for (size_t i = 0; i < server->arrivals.count; i++)
        note_idler(&longest, server->arrivals.items[i]->link, server->arrivals.items[i]->seconds);
    if (longest.link)
        fw_link_abort(longest.link, "too many connections");
}

static void accept_one(fw_server *server) {
    static const fw_link_handlers handlers = {.on_input = on_first_input,
                                              .on_closed = on_arrival_closed};
    arrival *newcomer = fw_alloc(sizeof *newcomer);
    newcomer->server = server;
    newcomer->link = fw_link_accept(server->port.listener, server->access.tls, &handlers, newcomer);
    FW_PUSH(server->arrivals, newcomer);
    if (count_connections(server) > MAX_CONNECTIONS)
        make_room(server);
}

static void on_next_turn(uv_idle_t *next_turn) {
    fw_server *server = next_turn->data;
    uv_idle_stop(next_turn);
    server->accepted = 0;
    accept_one(server);
}

/* A crowd waits in the system's queue and is let in a few at a time. So its handshakes end one
 * after another, and the agents that are here already are served in between. */
static void on_connection(uv_stream_t *listener, int status) {
    fw_server *server = listener->data;
    if (status < 0)
        fw_log("warning: cannot accept a connection: %s", uv_strerror(status));
    else if (++server->accepted < ACCEPTS_A_TURN)
        accept_one(server);
    else
        uv_idle_start(&server->next_turn, on_next_turn);
}

static void on_tick(uv_timer_t *ticker) {
    fw_server *server = ticker->data;
    for (size_t i = 0; i < server->arrivals.count; i++)
        if (++server->arrivals.items[i]->seconds > FW_HELLO_SECONDS)
            fw_link_abort(server->arrivals.items[i]->link, "it said nothing");
    server->said_full &= count_connections(server) > MAX_CONNECTIONS / 2;
    fw_sessions_tick(server->sessions);
    fw_retention_tick(&server->retention);
    fw_bucket_tick(server->bucket);
    fw_certificate_watch_tick(&server->certificate);
    fw_agents_tick(&server->agents);
    fw_http_tick(&server->http);
}

static void on_handle_closed(uv_handle_t *handle) {
    fw_server *server = handle->data;
    if (--server->open_handles)
        return;
    free(server->arrivals.items);
    free(server->agents.peers.items);
    free(server->http.exchanges.items);
    fw_passes_free(&server->http.passes);
    free(server->optick.guis.items);
    fw_sessions_close(server->sessions);
    fw_bucket_close(server->bucket);
    fw_access_free(&server->access);
    if (server->lock_fd >= 0)
        close(server->lock_fd);
    free(server);
}

static void on_changed(uv_async_t *changed) {
    fw_server *server = changed->data;
    fw_bucket_poll(server->bucket);
    fw_http_poll(&server->http);
    fw_optick_listener_poll(&server->optick);
    if (server->closing && !count_connections(server) && !server->http.transfers &&
        !fw_optick_listener_is_busy(&server->optick) && !fw_bucket_is_busy(server->bucket) &&
        !(server->sessions && fw_sessions_are_busy(server->sessions)))
        uv_close((uv_handle_t *)changed, on_handle_closed);
}

static bool lock_directory(fw_server *server, const char *directory, fw_error *err) {
    server->lock_fd = fw_lock_directory(directory);
    if (server->lock_fd >= 0)
        return true;
    if (errno == EWOULDBLOCK)
        return fw_fail(err, "another server is using %s: choose another directory with --data",
                       directory);
    return fw_fail(err, "cannot lock %s: %s", directory, strerror(errno));
}

/* The first start may have made any of the directories on the way to it. */
static void sync_parents(const char *directory) {
    fw_buffer path = {0};
    fw_put_text(&path, directory);
    for (const char *name = directory; name; name = strchr(name + 1, '/')) {
        fw_put_text(&path, "/..");
        fw_sync_directory(fw_buffer_text(&path));
    }
    fw_buffer_free(&path);
}

static void announce(const fw_port *port, const char *directory) {
    fw_endpoint_text bound = fw_endpoint_show(&port->bound);
    fw_endpoint_text advertised = fw_endpoint_show(&port->advertised);
    if (strcmp(bound.text, advertised.text) != 0)
        fw_log("listening on %s, known to others as %s (--advertise changes that)", bound.text,
               advertised.text);
    else if (port->on_loopback)
        fw_log("listening on %s, for this machine only (--listen 0.0.0.0:%u lets others in)",
               bound.text, port->bound.port);
    else
        fw_log("listening on %s", bound.text);
    fw_log("on a game's machine: framewake agent --server %s/agent.address", directory);
    fw_log("to add or revoke tokens: framewake token list --server %s/admin.address", directory);
    fw_log("as a client: framewake ls --server %s/client.address", directory);
    char *page = fw_port_page(port);
    fw_log("in a browser: %s (the token is in %s/client.token)", page, directory);
    fw_log("or, from any machine: framewake view --server %s/client.address", directory);
    free(page);
}

static bool start_sessions(fw_server *server, const char *directory, bool is_view, fw_error *err) {
    server->sessions = fw_sessions_open(directory, server->bucket != NULL, &server->changed, err);
    if (!server->sessions)
        return false;
    fw_session_list all = fw_sessions_list(server->sessions, (fw_catalogue_filter){0});
    bool ok =
        (is_view ||
         fw_trends_start(fw_sessions_trends(server->sessions), all.items, all.count, err)) &&
        fw_bucket_begin(server->bucket, server->sessions, &all, directory, &server->changed, err);
    free(all.items);
    return ok;
}

static bool start(fw_server *server, const fw_server_options *options, fw_error *err) {
    const char *directory = options->data_directory ? options->data_directory : "framewake-data";
    fw_port *port = &server->port;
    if (options->bucket.store && !(server->bucket = fw_bucket_open(&options->bucket, err)))
        return false;
    if (!fw_make_directory(directory, err) || !lock_directory(server, directory, err) ||
        !fw_port_open(port, server->ticker.loop, on_connection, options, directory, err) ||
        !fw_access_load(&server->access, directory, &port->advertised, err))
        return false;
    server->certificate =
        (fw_certificate_watch){server->access.tls, options->certificate, options->key};
    if (!fw_certificate_watch_start(&server->certificate, err) ||
        !start_sessions(server, directory, options->is_view, err) ||
        !fw_access_publish(&server->access, err))
        return false;
    if (!options->is_view)
        sync_parents(directory);
    port->listener->data = server;
    server->retention = (fw_retention){server->sessions, options->keep_bytes, options->keep_ns};
    server->agents = (fw_agents){&server->access, server->sessions, &server->changed};
    server->http = (fw_http){&server->access,      server->sessions,         &server->agents,
                             &server->changed,     options->is_view,         &server->retention,
                             &server->certificate, fw_unix_ns() / FW_SECOND, server->bucket};
    fw_gui_host host = {server->sessions, server->access.tls, &server->changed};
    if (options->optick_listen && !fw_optick_listen(&server->optick, &host, options->optick_listen,
                                                    options->optick_session, err))
        return false;
    uv_timer_start(&server->ticker, on_tick, 1000, 1000);
    fw_retention_announce(&server->retention);
    if (!options->is_view)
        announce(port, directory);
    return true;
}

fw_server *fw_server_open(uv_loop_t *loop, const fw_server_options *options, fw_error *err) {
    fw_server *server = fw_alloc(sizeof *server);
    server->lock_fd = -1;
    uv_timer_init(loop, &server->ticker);
    uv_async_init(loop, &server->changed, on_changed);
    uv_idle_init(loop, &server->next_turn);
    server->ticker.data = server->changed.data = server->next_turn.data = server;
    server->open_handles = 3;
    if (start(server, options, err))
        return server;
    fw_server_close(server);
    return NULL;
}

void fw_server_close(fw_server *server) {
    if (!server || server->closing)
        return;
    server->closing = true;
    fw_port_close(&server->port);
    fw_bucket_stop(server->bucket);
    uv_close((uv_handle_t *)&server->ticker, on_handle_closed);
    uv_close((uv_handle_t *)&server->next_turn, on_handle_closed);
    for (size_t i = 0; i < server->arrivals.count; i++)
        fw_link_abort(server->arrivals.items[i]->link, "the server is stopping");
    fw_agents_drop_all(&server->agents);
    fw_http_drop_all(&server->http);
    fw_optick_listener_close(&server->optick);
    uv_async_send(&server->changed);
}

uint64_t fw_server_borrow(fw_server *server, fw_capture *capture, const char *name) {
    return fw_sessions_borrow(server->sessions, capture, name);
}

char *fw_server_page(const fw_server *server) {
    return fw_port_page(&server->port);
}

const char *fw_server_token(const fw_server *server) {
    return fw_tokens_find(&server->access.tokens, fw_role_name(FW_ROLE_CLIENT))->secret.text;
}

fw_pass_secret fw_server_sign_in_code(fw_server *server) {
    return fw_pass_issue(&server->http.passes, FW_SIGN_IN_CODE, fw_server_token(server),
                         fw_host_ns());
}
