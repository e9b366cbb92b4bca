#include "sources/optick/game.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>
#include <uv.h>

#include "base/file.h"
#include "base/system.h"
#include "base/text.h"
#include "base/units.h"
#include "formats/optick/wire.h"

enum { TICK_MS = 10, CHUNK_BYTES = 1 << 20, KEEPALIVE_SECONDS = 30, MAX_HANDSHAKE_BYTES = 512 };
#define MAX_BURST_BYTES (UINT64_C(16) << 30)

struct fw_optick_game {
    uv_loop_t loop;
    uv_timer_t tick;
    uv_tcp_t tcp;
    uv_connect_t connecting;
    int connect_status; /* 1 while it is not known. */
    bool is_brofiler;
    fw_optick_news news;

    uint8_t chunk[CHUNK_BYTES];
    fw_reader unread; /* Of `chunk`. */
    fw_buffer head;   /* The current record's envelope, and a Handshake's first bytes. */
    fw_optick_envelope envelope;
    uint32_t payload_left;
    bool is_astray; /* Where records begin is no longer known. */

    int file;
    uint64_t file_bytes;
};

static void read_text(fw_reader *r, char *out, size_t capacity) {
    size_t size = (size_t)fw_read_fixed(r, 4);
    const uint8_t *bytes = fw_read_bytes(r, size);
    if (bytes)
        snprintf(out, capacity, "%.*s", (int)size, (const char *)bytes);
}

static void end_record(fw_optick_game *game) {
    fw_optick_news *news = &game->news;
    if (game->envelope.type == FW_OPTICK_NULL) {
        news->is_capturing = news->has_shaken_hands = false;
        news->has_burst = true;
    } else if (game->envelope.type == FW_OPTICK_HANDSHAKE) {
        news->has_shaken_hands = true;
        if (news->version >= 24) {
            fw_reader r = fw_reader_of(game->head.data, game->head.size);
            fw_read_bytes(&r, FW_OPTICK_ENVELOPE_BYTES + 4); /* The tracer's status. */
            read_text(&r, news->os, sizeof news->os);
            read_text(&r, news->host, sizeof news->host);
        }
    }
    game->head.size = 0;
}

static void begin_record(fw_optick_game *game) {
    fw_reader r = fw_reader_of(game->head.data, game->head.size);
    game->envelope = fw_optick_read_envelope(&r);
    game->payload_left = game->envelope.size;
    game->is_astray = !fw_optick_is_plausible(game->envelope);
    if (game->is_astray) {
        fw_error_set(&game->news.trouble, "what it sends is not Optick's protocol");
        return;
    }
    game->news.version = game->envelope.version;
    game->news.is_capturing = true;
}

/* Consumes some of `unread`: the rest of an envelope, or of a payload. */
static void follow_record(fw_optick_game *game) {
    size_t left = fw_reader_left(&game->unread);
    if (game->head.size < FW_OPTICK_ENVELOPE_BYTES) {
        size_t size = FW_MIN(left, FW_OPTICK_ENVELOPE_BYTES - game->head.size);
        fw_put_bytes(&game->head, fw_read_bytes(&game->unread, size), size);
        if (game->head.size < FW_OPTICK_ENVELOPE_BYTES)
            return;
        begin_record(game);
    } else {
        size_t size = FW_MIN(left, game->payload_left);
        const uint8_t *bytes = fw_read_bytes(&game->unread, size);
        if (game->envelope.type == FW_OPTICK_HANDSHAKE)
            fw_put_bytes(&game->head, bytes, FW_MIN(size, MAX_HANDSHAKE_BYTES - game->head.size));
        game->payload_left -= (uint32_t)size;
    }
    if (!game->is_astray && !game->payload_left)
        end_record(game);
}

static void keep(fw_optick_game *game, const uint8_t *bytes, size_t size) {
    fw_error *trouble = &game->news.trouble;
    if (game->file_bytes + size > MAX_BURST_BYTES)
        fw_error_set(trouble, "one capture is above %s", fw_show_size(MAX_BURST_BYTES).text);
    else if (!fw_write_at(game->file, bytes, size, game->file_bytes))
        fw_error_set(trouble, "cannot write a temporary file: %s", strerror(errno));
    else
        game->file_bytes += size;
}

/* After trouble it keeps nothing, but reads on, so that the game can finish. */
static void take_unread(fw_optick_game *game) {
    bool keeps = !*game->news.trouble.message;
    size_t start = game->unread.pos;
    while (fw_reader_left(&game->unread) && !game->news.has_burst && !game->is_astray)
        follow_record(game);
    if (keeps && game->unread.pos > start)
        keep(game, game->chunk + start, game->unread.pos - start);
    if (game->is_astray)
        game->unread = fw_reader_of(NULL, 0);
}

static void give_room(uv_handle_t *handle, size_t suggested, uv_buf_t *room) {
    (void)suggested;
    *room = uv_buf_init((char *)((fw_optick_game *)handle->data)->chunk, CHUNK_BYTES);
}

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *room) {
    (void)room;
    fw_optick_game *game = stream->data;
    if (size < 0) {
        game->news.is_gone = true;
    } else if (size) {
        game->news.heard_ns = fw_host_ns();
        game->unread = fw_reader_of(game->chunk, (size_t)size);
        take_unread(game);
    }
    if (game->news.is_gone || game->news.has_burst)
        uv_read_stop(stream);
}

void fw_optick_game_listen(fw_optick_game *game) {
    take_unread(game);
    if (game->news.is_gone || game->news.has_burst)
        return;
    uv_read_start((uv_stream_t *)&game->tcp, give_room, on_read); /* It may be reading already. */
    uv_run(&game->loop, UV_RUN_ONCE);
}

/* A command is too small to be split. If it fails, the next read says why. */
static void send_command(fw_optick_game *game, fw_optick_command command,
                         const fw_buffer *arguments) {
    uint32_t version = game->news.version;
    bool has_application = !version || version > 12;
    fw_buffer out = {0};
    fw_put_fixed(&out, FW_OPTICK_MAGIC, 4);
    fw_put_fixed(&out, 4 + arguments->size, 4);
    fw_put_fixed(&out, (uint64_t)command << (has_application ? 16 : 0), 4);
    if (arguments->size)
        fw_put_bytes(&out, arguments->data, arguments->size);
    uv_buf_t bytes = uv_buf_init((char *)out.data, (unsigned)out.size);
    uv_try_write((uv_stream_t *)&game->tcp, &bytes, 1);
    fw_buffer_free(&out);
    game->news.heard_ns = fw_host_ns();
}

void fw_optick_game_start(fw_optick_game *game, uint32_t frames) {
    fw_buffer arguments = {0};
    if (!game->is_brofiler) {
        fw_put_fixed(&arguments, FW_OPTICK_MODE_NO_TRACER, 4);
        fw_put_fixed(&arguments, UINT32_MAX, 4); /* Categories. */
        fw_put_fixed(&arguments, 1000, 4);       /* The rate of samples, which are off. */
        fw_put_fixed(&arguments, frames, 4);
        fw_put_fixed(&arguments, 0, 8); /* No limit of time, and none for a spike. */
        fw_put_fixed(&arguments, 0, 8); /* Nor of memory. */
        fw_put_fixed(&arguments, 0, 4); /* No password. */
    }
    send_command(game, FW_OPTICK_START, &arguments);
    fw_buffer_free(&arguments);
}

void fw_optick_game_stop(fw_optick_game *game) {
    /* Brofiler has two forms of Stop, and the wrong one is a Start or a crash. */
    if (game->news.version || !game->is_brofiler)
        send_command(game, FW_OPTICK_STOP, &(fw_buffer){0});
}

void fw_optick_game_cancel(fw_optick_game *game) {
    if (game->news.version >= 24)
        send_command(game, FW_OPTICK_CANCEL, &(fw_buffer){0});
}

fw_input *fw_optick_game_burst(fw_optick_game *game) {
    lseek(game->file, 0, SEEK_SET);
    return fw_input_of_file(game->file, &(fw_input_options){0});
}

void fw_optick_game_drop_burst(fw_optick_game *game) {
    game->news.has_burst = false;
    game->file_bytes = 0;
    if (!fw_truncate_file(game->file, 0))
        fw_error_set(&game->news.trouble, "cannot empty a temporary file: %s", strerror(errno));
}

const fw_optick_news *fw_optick_game_news(const fw_optick_game *game) {
    return &game->news;
}

static void on_tick(uv_timer_t *timer) {
    uv_stop(timer->loop);
}

static void on_connect(uv_connect_t *request, int status) {
    ((fw_optick_game *)request->handle->data)->connect_status = status;
}

/* Returns libuv's status. A game listens on IPv4 alone, so that is what a name stands for. */
static int dial(fw_optick_game *game, const fw_endpoint *endpoint, int64_t deadline_ns) {
    struct addrinfo hints = {.ai_family = strchr(endpoint->host, ':') ? AF_INET6 : AF_INET,
                             .ai_socktype = SOCK_STREAM};
    uv_getaddrinfo_t lookup;
    int status = uv_getaddrinfo(&game->loop, &lookup, NULL, endpoint->host, NULL, &hints);
    if (status)
        return status;
    struct sockaddr *address = lookup.addrinfo->ai_addr;
    if (address->sa_family == AF_INET)
        ((struct sockaddr_in *)address)->sin_port = htons(endpoint->port);
    else
        ((struct sockaddr_in6 *)address)->sin6_port = htons(endpoint->port);
    status = uv_tcp_connect(&game->connecting, &game->tcp, address, on_connect);
    uv_freeaddrinfo(lookup.addrinfo);
    if (status)
        return status;
    for (game->connect_status = 1; game->connect_status == 1 && fw_host_ns() < deadline_ns;)
        uv_run(&game->loop, UV_RUN_ONCE);
    return game->connect_status == 1 ? UV_ETIMEDOUT : game->connect_status;
}

fw_optick_game *fw_optick_game_connect(const fw_endpoint *endpoint, bool is_brofiler,
                                       int64_t deadline_ns, fw_error *err) {
    int file = fw_open_scratch_file(NULL, err);
    if (file < 0)
        return NULL;
    fw_optick_game *game = fw_alloc(sizeof *game);
    game->file = file;
    game->is_brofiler = is_brofiler;
    int status = uv_loop_init(&game->loop);
    if (status) {
        fw_error_set(err, "cannot connect: %s", uv_strerror(status));
        close(file);
        free(game);
        return NULL;
    }
    uv_timer_init(&game->loop, &game->tick);
    uv_timer_start(&game->tick, on_tick, TICK_MS, TICK_MS);
    uv_tcp_init(&game->loop, &game->tcp);
    game->tcp.data = game;
    status = dial(game, endpoint, deadline_ns);
    if (status) {
        fw_error_set(err, "cannot connect to %s: %s%s", fw_endpoint_show(endpoint).text,
                     uv_strerror(status),
                     status == UV_ECONNREFUSED ? ". From its first frame, an Optick game listens "
                                                 "on the first free port of 31318 to 31321"
                                               : "");
        fw_optick_game_close(game);
        return NULL;
    }
    uv_tcp_nodelay(&game->tcp, 1);
    uv_tcp_keepalive(&game->tcp, 1, KEEPALIVE_SECONDS);
    return game;
}

void fw_optick_game_close(fw_optick_game *game) {
    uv_close((uv_handle_t *)&game->tick, NULL);
    uv_close((uv_handle_t *)&game->tcp, NULL);
    uv_run(&game->loop, UV_RUN_DEFAULT);
    uv_loop_close(&game->loop);
    close(game->file);
    fw_buffer_free(&game->head);
    free(game);
}
