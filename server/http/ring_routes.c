#include "http/routes.h"

enum { SILENCE_SECONDS = 20 };

/* The wait goes on for as long as the file grows. */
static void await_save(fw_exchange *exchange) {
    if (!fw_was_obeyed(exchange))
        return;
    fw_session save = {0};
    bool found = fw_sessions_get(exchange->http->sessions, exchange->order.reply->recording, &save);
    if (save.entry.overview.bytes != exchange->session_bytes)
        exchange->seconds = 0;
    exchange->session_bytes = save.entry.overview.bytes;
    if (found && save.entry.state == FW_FINISHED)
        fw_send_session(exchange, 201, &save);
    else if (*save.problem.message || exchange->seconds > SILENCE_SECONDS)
        fw_send_error(exchange, 504, "save %s waits in the agent's spool: %s",
                      fw_recording_id_show(exchange->order.reply->recording).text,
                      *save.problem.message ? save.problem.message : "no more of it is arriving");
}

static void send_last_save(fw_exchange *exchange) {
    fw_session_list saves = fw_sessions_saves(exchange->http->sessions, exchange->session);
    if (saves.count)
        fw_send_session(exchange, 200, &saves.items[saves.count - 1]);
    else
        fw_send_error(exchange, 409,
                      "the flight recorder has ended, and none of its saves is here");
    free(saves.items);
}

static bool read_stretch(const fw_request *request, int64_t *last_ns, fw_error *err) {
    for (size_t i = 0; i < request->options.count; i++)
        if (!fw_read_last(&request->options.items[i], last_ns, err))
            return false;
    return true;
}

void fw_post_save(fw_exchange *exchange) {
    fw_session session;
    if (!fw_require_session(exchange, &session))
        return;
    Fw__Order order = FW__ORDER__INIT;
    order.recording = exchange->session;
    fw_peer *peer = fw_agents_find_sender(exchange->http->agents, exchange->session);
    fw_error err;
    if (!read_stretch(exchange->request, &order.duration_ns, &err)) {
        fw_send_error(exchange, 400, "%s", err.message);
    } else if (session.entry.overview.ring != exchange->session) {
        fw_send_error(exchange, 409, "session %s is not a flight recorder", exchange->wildcards[0]);
    } else if (!session.entry.resumable) {
        send_last_save(exchange);
    } else if (!peer) {
        fw_send_error(exchange, 409, "the ring is in its agent's memory, and the agent is away");
    } else {
        exchange->session_bytes = 0;
        fw_order_give(&exchange->order, peer, FW_MESSAGE_SAVE, &order);
        exchange->resume = await_save;
    }
}
