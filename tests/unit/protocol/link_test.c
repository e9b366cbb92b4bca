#include "support/test.h"

#include <signal.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"
#include "link/channel.h"

typedef struct {
    fw_link *link;
    bool accepted, open, closed;
    fw_link_ending ending;
    fw_buffer received;
    size_t message_limit; /* When set, input is taken as messages, and their types received. */
    fw_error refusal;
} side;

static uv_loop_t loop;
static uv_tcp_t listener;
static fw_tls_config *server_tls, *client_tls;
static fw_address address;
static side server, client;

#define RUN_UNTIL(condition)                                                                       \
    while (!(condition))                                                                           \
    uv_run(&loop, UV_RUN_ONCE)

static void on_open(void *context) {
    ((side *)context)->open = true;
}

static void on_message(void *context, const fw_message *message) {
    fw_put_u8(&((side *)context)->received, (uint8_t)message->type);
}

static void on_input(void *context, fw_buffer *input) {
    side *self = context;
    if (!self->message_limit) {
        fw_put_bytes(&self->received, input->data, input->size);
        input->size = 0;
    } else if (fw_channel_receive(self->link, input, &self->message_limit, on_message, self,
                                  &self->refusal) != FW_PARSED) {
        fw_link_abort(self->link, self->refusal.message);
    }
}

static void on_closed(void *context, const fw_link_ending *ending) {
    side *self = context;
    self->link = NULL;
    self->closed = true;
    self->ending = *ending;
}

static const fw_link_handlers handlers = {on_open, on_input, NULL, on_closed};

static void on_connection(uv_stream_t *stream, int status) {
    (void)stream, (void)status;
    server.link = fw_link_accept(&listener, server_tls, &handlers, &server);
    server.accepted = true;
}

static int set_up(void **state) {
    (void)state;
    signal(SIGPIPE, SIG_IGN);
    server = client = (side){0};
    fw_buffer pem = {0};
    fw_error err;
    assert_true(fw_tls_make_identity(&pem, &err));
    server_tls = fw_tls_server_config(fw_buffer_text(&pem), &err);
    client_tls = fw_tls_client_config(&err);
    fw_buffer_free(&pem);
    assert_true(server_tls && client_tls);
    struct sockaddr_in place;
    int size = sizeof place;
    uv_ip4_addr("127.0.0.1", 0, &place);
    uv_loop_init(&loop);
    uv_tcp_init(&loop, &listener);
    assert_int_equal(uv_tcp_bind(&listener, (struct sockaddr *)&place, 0), 0);
    assert_int_equal(uv_listen((uv_stream_t *)&listener, 1, on_connection), 0);
    uv_tcp_getsockname(&listener, (struct sockaddr *)&place, &size);
    address.endpoint = fw_endpoint_of((struct sockaddr *)&place);
    FW_TEXT_SET(address.fingerprint, fw_tls_fingerprint(server_tls));
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    if (server.link)
        fw_link_abort(server.link, "done");
    if (client.link)
        fw_link_abort(client.link, "done");
    if (!uv_is_closing((uv_handle_t *)&listener))
        uv_close((uv_handle_t *)&listener, NULL);
    fw_loop_finish(&loop);
    fw_tls_config_free(server_tls);
    fw_tls_config_free(client_tls);
    fw_buffer_free(&server.received);
    fw_buffer_free(&client.received);
    return 0;
}

static void dial(void) {
    client.link = fw_link_dial(&loop, client_tls, &address, &handlers, &client);
    RUN_UNTIL(client.open || client.closed);
}

static int connect_plainly(const char *first_bytes) {
    struct sockaddr_in place;
    uv_ip4_addr("127.0.0.1", address.endpoint.port, &place);
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    assert_true(fd >= 0);
    assert_int_equal(connect(fd, (struct sockaddr *)&place, sizeof place), 0);
    assert_int_equal(write(fd, first_bytes, strlen(first_bytes)), strlen(first_bytes));
    RUN_UNTIL(server.accepted);
    return fd;
}

/* Writes until the system's buffers are full, so that some of it has to wait. */
static size_t write_a_backlog(fw_link *link) {
    uint8_t piece[251 * 400];
    for (size_t i = 0; i < sizeof piece; i++)
        piece[i] = (uint8_t)(i % 251);
    size_t total = 0;
    for (; fw_link_backlog(link) < FW_MIB; total += sizeof piece)
        fw_link_write(link, piece, sizeof piece);
    return total;
}

FW_TEST(finishing_delivers_the_whole_backlog_over_tls) {
    dial();
    assert_true(client.open && fw_link_has_tls(server.link));
    assert_true(fw_starts_with(fw_link_peer(server.link), "127.0.0.1:"));
    size_t total = write_a_backlog(client.link);
    fw_link_finish(client.link);
    RUN_UNTIL(client.closed && server.closed);
    assert_int_equal(server.received.size, total);
    size_t wrong = 0;
    for (size_t i = 0; i < total; i++)
        wrong += server.received.data[i] != i % 251;
    assert_int_equal(wrong, 0);
    assert_true(server.ending.by_peer && !client.ending.by_peer);
}

FW_TEST(finishing_delivers_the_backlog_to_a_peer_that_has_said_all) {
    int fd = connect_plainly("GET");
    RUN_UNTIL(server.received.size);
    assert_false(fw_link_has_tls(server.link));
    size_t total = write_a_backlog(server.link), received = 0;
    fw_link_finish(server.link);
    shutdown(fd, SHUT_WR);
    char space[65536];
    for (ssize_t count; (count = recv(fd, space, sizeof space, MSG_DONTWAIT));) {
        received += count > 0 ? (size_t)count : 0;
        uv_run(&loop, UV_RUN_NOWAIT);
    }
    assert_int_equal(received, total);
    RUN_UNTIL(server.closed);
    close(fd);
}

FW_TEST(a_wrong_fingerprint_is_refused_before_anything_is_sent) {
    address.fingerprint[63] = address.fingerprint[63] == '0' ? '1' : '0';
    dial();
    assert_true(!client.open && client.ending.wrong_peer);
    assert_contains(client.ending.error.message, "is not the one in the address");
    RUN_UNTIL(server.closed);
    assert_int_equal(server.received.size, 0);
}

FW_TEST(a_host_may_be_a_name) {
    FW_TEXT_SET(address.endpoint.host, "localhost");
    dial();
    assert_true(client.open);
}

FW_TEST(a_closed_port_is_named_as_the_cause) {
    uv_close((uv_handle_t *)&listener, NULL);
    dial();
    assert_string_equal(client.ending.error.message, "connection refused");
}

FW_TEST(a_link_may_be_given_up_while_it_dials) {
    client.link = fw_link_dial(&loop, client_tls, &address, &handlers, &client);
    fw_link_abort(client.link, "changed my mind");
    assert_false(client.closed);
    RUN_UNTIL(client.closed);
    assert_string_equal(client.ending.error.message, "changed my mind");
}

FW_TEST(a_bad_handshake_closes_the_link) {
    int fd = connect_plainly("\x16 is how TLS starts, but this is not TLS");
    RUN_UNTIL(server.closed);
    assert_contains(server.ending.error.message, "the TLS handshake failed");
    close(fd);
}

FW_TEST(silence_closes_a_link_unless_it_is_paused) {
    dial();
    fw_link_write(client.link, "x", 1);
    fw_link_pause(server.link, true);
    fw_link_set_timeout(server.link, 1);
    fw_link_set_timeout(client.link, 1);
    RUN_UNTIL(client.closed);
    assert_string_equal(client.ending.error.message, "no answer for 1 s");
    assert_true(!server.closed && !server.received.size);
    fw_link_pause(server.link, false);
    RUN_UNTIL(server.closed);
    assert_string_equal(fw_buffer_text(&server.received), "x");
}

FW_TEST(messages_arrive_whole_and_a_large_one_is_refused_early) {
    server.message_limit = 100;
    dial();
    fw_buffer out = {0};
    fw_message_put(&out, 'a', 0, 0, NULL);
    fw_message_put(&out, 'b', 0, 0, NULL);
    fw_message_put(&out, 'c', 0, 0, NULL);
    fw_store_le(out.data + 2 * FW_MESSAGE_HEAD_BYTES + 4, 89, 4);
    for (size_t i = 0; i < 2 * FW_MESSAGE_HEAD_BYTES + FW_ENVELOPE_BYTES; i++) {
        fw_link_write(client.link, out.data + i, 1);
        uv_run(&loop, UV_RUN_NOWAIT);
    }
    RUN_UNTIL(server.closed);
    assert_string_equal(fw_buffer_text(&server.received), "ab");
    assert_string_equal(server.refusal.message, "a message of 101 bytes is over the limit of 100");
    fw_buffer_free(&out);
}

static bool is_loopback(const char *text) {
    struct sockaddr_storage place;
    assert_true(uv_ip4_addr(text, 0, (struct sockaddr_in *)&place) == 0 ||
                uv_ip6_addr(text, 0, (struct sockaddr_in6 *)&place) == 0);
    return fw_is_loopback((struct sockaddr *)&place);
}

FW_TEST(only_loopback_addresses_count_as_loopback) {
    assert_true(is_loopback("127.3.2.1") && is_loopback("::1") && is_loopback("::ffff:127.0.0.1"));
    assert_false(is_loopback("192.0.2.127") || is_loopback("0.0.0.0") || is_loopback("::") ||
                 is_loopback("::ffff:192.0.2.1") || is_loopback("2001:db8::7f00:1"));
}

FW_TEST(a_damaged_identity_says_what_it_lacks) {
    fw_error err;
    assert_null(fw_tls_server_config("", &err));
    assert_contains(err.message, "no certificate");
    fw_buffer pem = {0};
    assert_true(fw_tls_make_identity(&pem, &err));
    pem.size -= 60;
    assert_null(fw_tls_server_config(fw_buffer_text(&pem), &err));
    assert_contains(err.message, "no private key");
    fw_buffer_free(&pem);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(finishing_delivers_the_whole_backlog_over_tls),
        CASE(finishing_delivers_the_backlog_to_a_peer_that_has_said_all),
        CASE(a_wrong_fingerprint_is_refused_before_anything_is_sent),
        CASE(a_host_may_be_a_name),
        CASE(a_closed_port_is_named_as_the_cause),
        CASE(a_link_may_be_given_up_while_it_dials),
        CASE(a_bad_handshake_closes_the_link),
        CASE(silence_closes_a_link_unless_it_is_paused),
        CASE(messages_arrive_whole_and_a_large_one_is_refused_early),
        CASE(only_loopback_addresses_count_as_loopback),
        CASE(a_damaged_identity_says_what_it_lacks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
