#include <string.h>

#include "http/routes.h"
#include "link/address.h"
#include "model/limits.h"

enum { ORDER_SECONDS = 20 };

void fw_get_agents(fw_exchange *exchange) {
    const fw_agents *agents = exchange->http->agents;
    fw_reply reply;
    fw_json *json = fw_reply_begin(&reply);
    fw_json_array(json, NULL);
    for (size_t i = 0; i < agents->peers.count; i++) {
        const fw_peer *peer = agents->peers.items[i];
        if (!fw_peer_is_standing(peer))
            continue;
        fw_json_object(json, NULL);
        fw_json_text(json, "name", peer->name);
        fw_json_text(json, "host", peer->hello->host);
        fw_json_text(json, "os", peer->hello->os);
        fw_json_array(json, "sources");
        for (size_t j = 0; j < peer->hello->n_sources; j++)
            fw_json_text(json, NULL, peer->hello->sources[j]);
        fw_json_end(json);
        fw_json_count(json, "unknown_messages", peer->unknown_messages);
        fw_json_end(json);
    }
    fw_json_end(json);
    fw_reply_send(exchange, 200, &reply);
}

static void give_order(fw_exchange *exchange, const char *agent, uint16_t type, Fw__Order *order,
                       fw_handler *await) {
    fw_peer *peer = fw_agents_find(exchange->http->agents, agent);
    if (!peer) {
        fw_send_error(exchange, 404,
                      "no agent named '%.256s' is connected: `framewake agents` lists them", agent);
        return;
    }
    fw_order_give(&exchange->order, peer, type, order);
    exchange->resume = await;
}

bool fw_was_obeyed(fw_exchange *exchange) {
    const fw_order *order = &exchange->order;
    if (order->reply && !*order->reply->error)
        return true;
    if (order->reply)
        fw_send_error(exchange, 409, "%s", order->reply->error);
    else if (!order->peer)
        fw_send_error(exchange, 409, "the agent was lost before it answered");
    else if (exchange->seconds > ORDER_SECONDS)
        fw_send_error(exchange, 504, "the agent has not answered in %d s", ORDER_SECONDS);
    return false;
}

static void await_processes(fw_exchange *exchange) {
    if (!fw_was_obeyed(exchange))
        return;
    fw_reply reply;
    fw_json *json = fw_reply_begin(&reply);
    fw_json_array(json, NULL);
    for (size_t i = 0; i < exchange->order.reply->n_processes; i++) {
        const Fw__RunningProcess *process = exchange->order.reply->processes[i];
        fw_json_object(json, NULL);
        fw_json_count(json, "pid", process->pid);
        fw_json_text(json, "name", process->name);
        fw_json_text(json, "user", process->user);
        fw_json_bool(json, "sdk", process->has_sdk);
        fw_json_end(json);
    }
    fw_json_end(json);
    fw_reply_send(exchange, 200, &reply);
}

void fw_get_processes(fw_exchange *exchange) {
    Fw__Order order = FW__ORDER__INIT;
    give_order(exchange, exchange->wildcards[0], FW_MESSAGE_LIST_PROCESSES, &order,
               await_processes);
}

/* The answer waits for the file, so that the client's next request can read it. */
static void await_session(fw_exchange *exchange) {
    fw_session session;
    if (!fw_sessions_get(exchange->http->sessions, exchange->session, &session)) {
        if (fw_was_obeyed(exchange) && exchange->seconds > ORDER_SECONDS)
            fw_send_error(exchange, 504, "the agent has sent nothing in %d s", ORDER_SECONDS);
    } else if (session.entry.overview.bytes || *session.problem.message ||
               exchange->seconds > ORDER_SECONDS) {
        fw_send_session(exchange, 201, &session);
    }
}

static bool get_number(const fw_json_value *body, const char *key, int64_t max, int64_t *number,
                       fw_error *err) {
    const fw_json_value *value = fw_json_member(body, key);
    *number = fw_json_get_int(body, key);
    return !value || (fw_json_is_int(value) && *number >= 0 && *number <= max) ||
           fw_fail(err, "`%s` must be a whole number from 0 to %lld", key, (long long)max);
}

static bool check_keys(const fw_json_value *body, fw_error *err) {
    static const char *const keys[] = {
        "agent",     "pid",      "process",           "duration_ns",    "frames",   "lossless",
        "no_kernel", "system",   "sample_hz",         "optick",         "brofiler", "ring_ns",
        "hitch_ns",  "after_ns", "ring_memory_bytes", "ring_disk_bytes"};
    for (size_t i = 0; i < fw_json_length(body); i++) {
        bool known = false;
        for (size_t j = 0; j < FW_COUNT(keys); j++)
            known |= strcmp(fw_json_key(body, i), keys[j]) == 0;
        if (!known)
            return fw_fail(err, "this server knows no option `%.64s` for a recording",
                           fw_json_key(body, i));
    }
    return true;
}

static bool read_ring(const fw_json_value *body, Fw__Order *order, fw_error *err) {
    int64_t memory, disk;
    if (!get_number(body, "ring_ns", FW_MAX_TIME_NS, &order->ring_ns, err) ||
        !get_number(body, "hitch_ns", FW_MAX_TIME_NS, &order->hitch_ns, err) ||
        !get_number(body, "after_ns", FW_MAX_TIME_NS, &order->after_ns, err) ||
        !get_number(body, "ring_memory_bytes", INT64_MAX, &memory, err) ||
        !get_number(body, "ring_disk_bytes", INT64_MAX, &disk, err))
        return false;
    order->ring_memory_bytes = (uint64_t)memory;
    order->ring_disk_bytes = (uint64_t)disk;
    return order->ring_ns || !(order->hitch_ns || order->after_ns || memory || disk) ||
           fw_fail(err, "a flight recorder's options need `ring_ns`");
}

static bool read_order(const fw_json_value *body, Fw__Order *order, fw_error *err) {
    int64_t pid, frames, sample_hz;
    if (!*fw_json_get_text(body, "agent"))
        return fw_fail(err, "the body must be an object that names an `agent`");
    if (!check_keys(body, err) || !read_ring(body, order, err) ||
        !get_number(body, "pid", INT32_MAX, &pid, err) ||
        !get_number(body, "duration_ns", FW_MAX_TIME_NS, &order->duration_ns, err) ||
        !get_number(body, "frames", INT64_MAX, &frames, err) ||
        !get_number(body, "sample_hz", FW_MAX_SAMPLE_HZ, &sample_hz, err))
        return false;
    order->recording = fw_recording_id_new();
    order->pid = (uint64_t)pid;
    order->frames = (uint64_t)frames;
    order->process_name = (char *)fw_json_get_text(body, "process");
    order->lossless = fw_json_get_bool(body, "lossless");
    order->no_kernel = fw_json_get_bool(body, "no_kernel");
    order->system = fw_json_get_bool(body, "system");
    order->sample_hz = (uint32_t)sample_hz;
    order->optick = (char *)fw_json_get_text(body, "optick");
    order->brofiler = fw_json_get_bool(body, "brofiler");
    if (*order->optick && (order->system || order->sample_hz))
        return fw_fail(err, "`optick` goes with neither `system` nor `sample_hz`");
    fw_endpoint endpoint;
    if (*order->optick && !fw_endpoint_parse(order->optick, &endpoint, err))
        return false;
    int games = (order->pid != 0) + (*order->process_name != 0) + (*order->optick != 0);
    return games == 1 || (!games && order->system) ||
           fw_fail(err, "give either `pid` or `process`, or `system`, or `optick`");
}

void fw_post_session(fw_exchange *exchange) {
    fw_error err;
    Fw__Order order = FW__ORDER__INIT;
    fw_json_value *body = fw_json_parse(exchange->request->body, &err);
    if (!body || !read_order(body, &order, &err)) {
        fw_send_error(exchange, 400, "%s", err.message);
    } else if (fw_sessions_are_full(exchange->http->sessions)) {
        fw_send_error(exchange, 409, "the server is at its limit of %d recordings at once",
                      FW_MAX_LIVE_RECORDINGS);
    } else {
        exchange->session = order.recording;
        give_order(exchange, fw_json_get_text(body, "agent"), FW_MESSAGE_RECORD, &order,
                   await_session);
    }
    fw_json_release(body);
}
