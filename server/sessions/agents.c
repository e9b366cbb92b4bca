#include "sessions/agents.h"

#include <stdio.h>
#include <string.h>

#include "base/log.h"
#include "base/system.h"
#include "base/text.h"
#include "base/units.h"
#include "link/channel.h"
#include "sessions/admission.h"
#include "store/writer.h"

enum {
    HELLO_BYTES = 64 << 10,
    MAX_NAME_BYTES = 200,
    MAX_BACKLOG_BYTES = 1 << 20, /* Of answers that an agent has not read. */
};

bool fw_peer_is_standing(const fw_peer *peer) {
    return peer->hello && peer->hello->standing && !fw_link_is_closing(peer->uploader.link);
}

fw_peer *fw_agents_find(const fw_agents *agents, const char *name) {
    for (size_t i = 0; i < agents->peers.count; i++) {
        fw_peer *peer = agents->peers.items[i];
        if (fw_peer_is_standing(peer) && strcmp(peer->name, name) == 0)
            return peer;
    }
    return NULL;
}

fw_peer *fw_agents_find_sender(const fw_agents *agents, uint64_t recording) {
    for (size_t i = 0; i < agents->peers.count; i++) {
        fw_peer *peer = agents->peers.items[i];
        FW_MAP_EACH(slot, &peer->uploader.streams) {
            if (fw_recording_session(slot->pointer)->entry.overview.recording == recording)
                return peer;
        }
    }
    return NULL;
}

void fw_order_give(fw_order *order, fw_peer *peer, uint16_t type, Fw__Order *body) {
    *order = (fw_order){peer, ++peer->agents->last_request};
    body->request = order->request;
    FW_PUSH(peer->orders, order);
    fw_channel_send(peer->uploader.link, type, 0, &body->base);
}

static void withdraw(fw_order *order) {
    fw_peer *peer = order->peer;
    for (size_t i = 0; peer && i < peer->orders.count; i++)
        if (peer->orders.items[i] == order)
            peer->orders.items[i] = peer->orders.items[--peer->orders.count];
    order->peer = NULL;
}

void fw_order_end(fw_order *order) {
    withdraw(order);
    fw_unpacked_free(order->reply);
    order->reply = NULL;
}

static void refuse(fw_peer *peer, const char *reason, bool final) {
    fw_link *link = peer->uploader.link;
    fw_log("refused an agent at %s: %s", fw_link_peer(link), reason);
    peer->agents->refusals++;
    fw_send_refusal(link, 0, reason, final);
    fw_link_finish(link);
}

/* The name is cleaned as JSON would, so that a client can ask for what it was shown. */
static void choose_name(fw_peer *peer, const Fw__Hello *hello) {
    const char *wanted = *hello->name ? hello->name : *hello->host ? hello->host : "agent";
    fw_buffer clean = {0};
    fw_put_clean(&clean, wanted, strlen(wanted), FW_TEXT_TERMINAL);
    const char *text = fw_buffer_text(&clean);
    int size = (int)FW_MIN(clean.size, MAX_NAME_BYTES);
    while ((text[size] & 0xc0) == 0x80)
        size--;
    snprintf(peer->name, sizeof peer->name, "%.*s", size, text);
    for (unsigned n = 2; hello->standing && fw_agents_find(peer->agents, peer->name); n++)
        snprintf(peer->name, sizeof peer->name, "%.*s-%u", size, text, n);
    fw_buffer_free(&clean);
}

/* Returns how many other agents stay. */
static size_t replace_old_connection(fw_peer *peer, const Fw__Hello *hello) {
    size_t others = 0;
    for (size_t i = 0; i < peer->agents->peers.count; i++) {
        fw_peer *old = peer->agents->peers.items[i];
        if (!old->hello || fw_link_is_closing(old->uploader.link))
            continue;
        if (hello->instance && old->hello->instance == hello->instance) {
            FW_TEXT_SET(peer->name, old->name);
            fw_link_abort(old->uploader.link, "it has connected again");
        } else {
            others++;
        }
    }
    return others;
}

static bool admit(fw_peer *peer, const Fw__Hello *hello) {
    const fw_token *token = fw_tokens_check(&peer->agents->access->tokens, hello->token);
    if (!token)
        refuse(peer,
               "the token is wrong or revoked; copy agent.address again from the server's data "
               "directory",
               true);
    else if (token->role == FW_ROLE_METRICS)
        refuse(
            peer,
            "that token can only read /metrics; use agent.address from the server's data directory",
            true);
    else if (token->role != FW_ROLE_AGENT && hello->standing)
        refuse(peer,
               "that is a client's token, which should not be left on a game machine; use "
               "agent.address from the server's data directory",
               true);
    else if (replace_old_connection(peer, hello) >= FW_MAX_AGENTS)
        refuse(peer, "the server has as many agents as it can take", false);
    else
        FW_TEXT_SET(peer->token_name, token->name);
    return !fw_link_is_closing(peer->uploader.link);
}

static void take_hello(fw_peer *peer, const fw_message *message) {
    fw_error err = {"its first message is not a Hello"};
    Fw__Hello *hello = message->type == FW_MESSAGE_HELLO
                           ? fw_message_unpack(message, &fw__hello__descriptor, &err)
                           : NULL;
    if (!hello)
        refuse(peer, err.message, true);
    if (!hello || !admit(peer, hello)) {
        fw_unpacked_free(hello);
        return;
    }
    if (!*peer->name)
        choose_name(peer, hello);
    peer->hello = hello;
    peer->message_limit = FW_MAX_MESSAGE_BYTES;
    Fw__Welcome welcome = FW__WELCOME__INIT;
    welcome.name = peer->name;
    welcome.server_ns = fw_host_ns();
    fw_channel_send(peer->uploader.link, FW_MESSAGE_WELCOME, 0, &welcome.base);
    if (hello->standing)
        fw_log("agent %s connected from %s, with token %s", peer->name,
               fw_link_peer(peer->uploader.link), peer->token_name);
}

static void take_reply(fw_peer *peer, const fw_message *message) {
    fw_error err;
    Fw__Reply *reply = fw_message_unpack(message, &fw__reply__descriptor, &err);
    for (size_t i = 0; reply && i < peer->orders.count; i++) {
        fw_order *order = peer->orders.items[i];
        if (order->request == reply->request) {
            withdraw(order);
            order->reply = reply;
            uv_async_send(peer->agents->changed);
            return;
        }
    }
    fw_unpacked_free(reply);
}

static void take_control(fw_peer *peer, const fw_message *message) {
    fw_error err;
    switch (message->type) {
    case FW_MESSAGE_PING:
        fw_channel_send(peer->uploader.link, FW_MESSAGE_PING, 0, NULL);
        break;
    case FW_MESSAGE_OPEN:
        if (!fw_admit_open(peer->agents->sessions, &peer->uploader, message, &err))
            refuse(peer, err.message, false);
        break;
    case FW_MESSAGE_CLOSE:
        fw_admit_close(peer->agents->sessions, &peer->uploader, message);
        break;
    case FW_MESSAGE_REPLY:
        take_reply(peer, message);
        break;
    default:
        if (!peer->unknown_messages++)
            fw_log("agent %s sent a message of type %u, which this release does not know; such "
                   "messages are skipped",
                   peer->name, message->type);
    }
}

static void on_message(void *context, const fw_message *message) {
    fw_peer *peer = context;
    peer->agents->received_bytes += message->size;
    if (!peer->hello) {
        take_hello(peer, message);
    } else if (!fw_is_stream_message(message->type)) {
        take_control(peer, message);
    } else {
        /* A stream that was refused or taken over may still have messages on their way. */
        fw_recording *recording = fw_map_pointer(&peer->uploader.streams, message->stream);
        if (recording)
            fw_recording_take(recording, message);
    }
}

static void on_input(void *context, fw_buffer *input) {
    fw_peer *peer = context;
    fw_link *link = peer->uploader.link;
    fw_error err;
    fw_parse_result result =
        fw_channel_receive(link, input, &peer->message_limit, on_message, peer, &err);
    peer->in_mid_message = peer->hello && input->size;
    if (result != FW_PARSED)
        refuse(peer, err.message, result == FW_PARSE_OTHER_VERSION);
    else if (fw_link_backlog(link) > MAX_BACKLOG_BYTES)
        fw_link_abort(link, "it does not read its answers");
    else
        fw_link_pause(link, fw_uploader_must_wait(&peer->uploader));
}

static void forget(fw_agents *agents, const fw_peer *peer) {
    FW_REMOVE(agents->peers, peer);
    uv_async_send(agents->changed);
}

static void on_closed(void *context, const fw_link_ending *ending) {
    fw_peer *peer = context;
    if (peer->hello && (peer->hello->standing || peer->uploader.streams.count))
        fw_log("agent %s left: %s", peer->name, ending->error.message);
    if (peer->unknown_messages)
        fw_log("agent %s had %s unknown messages skipped", peer->name,
               fw_show_count(peer->unknown_messages).text);
    fw_uploader_leave(&peer->uploader);
    for (size_t i = 0; i < peer->orders.count; i++)
        peer->orders.items[i]->peer = NULL;
    forget(peer->agents, peer);
    fw_unpacked_free(peer->hello);
    free(peer->orders.items);
    free(peer);
}

void fw_agents_adopt(fw_agents *agents, fw_link *link, fw_buffer *input) {
    static const fw_link_handlers handlers = {.on_input = on_input, .on_closed = on_closed};
    fw_peer *peer = fw_alloc(sizeof *peer);
    peer->uploader = (fw_uploader){link, peer->name};
    peer->agents = agents;
    peer->message_limit = HELLO_BYTES;
    FW_PUSH(agents->peers, peer);
    fw_link_set_handlers(link, &handlers, peer);
    fw_link_set_timeout(link, FW_SILENCE_SECONDS);
    on_input(peer, input);
}

void fw_agents_tick(fw_agents *agents) {
    for (size_t i = 0; i < agents->peers.count; i++) {
        fw_peer *peer = agents->peers.items[i];
        if (!peer->hello && ++peer->seconds_unknown > FW_HELLO_SECONDS)
            fw_link_abort(peer->uploader.link, "it never said hello");
        /* Its own pings are stuck behind its data, and it must not take us for gone. */
        else if (peer->in_mid_message || fw_uploader_must_wait(&peer->uploader))
            fw_channel_send(peer->uploader.link, FW_MESSAGE_PING, 0, NULL);
    }
}

void fw_agents_cut_off(fw_agents *agents, const char *token_name) {
    for (size_t i = 0; i < agents->peers.count; i++) {
        fw_peer *peer = agents->peers.items[i];
        if (strcmp(peer->token_name, token_name) == 0 && !fw_link_is_closing(peer->uploader.link))
            refuse(peer, "its token was revoked", true);
    }
}

void fw_agents_drop_all(fw_agents *agents) {
    for (size_t i = 0; i < agents->peers.count; i++)
        fw_link_abort(agents->peers.items[i]->uploader.link, "the server is stopping");
}
