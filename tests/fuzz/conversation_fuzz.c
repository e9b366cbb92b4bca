/* Two agents say anything to a real server, which must go on answering. An input is a list of
 * steps, [who, type, stream, sequence, size, body...], so that checksums are always right. */
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/file.h"
#include "support/fuzz.h"
#include "support/test_server.h"

enum { AGENTS = 2, STEP_BYTES = 5, RECORDINGS = 2 };

static fw_test_server *server;

static void stop_server(void) {
    fw_test_server_stop(server);
}

int LLVMFuzzerInitialize(FW_FUZZ_ARGUMENTS) {
    static const uint8_t seed[] = {
        0, FW_MESSAGE_OPEN,         1, 0, 4, 0x08, 1, 0x10, 1, /* Recording 1, from 1. */
        0, FW_MESSAGE_STREAM_START, 1, 1, 0,                   /* */
        0, FW_MESSAGE_WATERMARK,    1, 2, 2, 0x08, 2,          /* */
        1, FW_MESSAGE_OPEN,         1, 0, 4, 0x08, 1, 0x10, 1, /* Takes it over. */
        0, FW_MESSAGE_CLOSE,        1, 0, 2, 0x08, 1,          /* */
        1, FW_MESSAGE_REPLY,        0, 0, 2, 0x08, 1,          /* */
        1, FW_MESSAGE_STREAM_END,   1, 3, 0,
    };
    fw_fuzz_seed(*argv, seed, sizeof seed);
    server = fw_test_server_start();
    atexit(stop_server);
    return 0;
}

static void take_step(fw_reader *steps, const int *fds, fw_buffer *message) {
    const uint8_t *step = fw_read_bytes(steps, STEP_BYTES);
    size_t size = FW_MIN(step[4], fw_reader_left(steps));
    message->size = 0;
    fw_message_begin(message);
    fw_put_bytes(message, fw_read_bytes(steps, size), size);
    fw_message_end(message, 0, step[1], step[2], step[3]);
    fw_write_all(fds[step[0] % AGENTS], message->data, message->size); /* It may have hung up. */
}

/* Reads the sessions that the seed leads to, and removes them so that the next input starts anew.
 */
static void use_sessions(fw_buffer *response) {
    FW_REQUIRE(strstr(fw_test_server_ask(server, "GET", "sessions", response), " 200 OK"));
    for (uint64_t id = 1; id <= RECORDINGS; id++) {
        char *path = fw_format("sessions/%s", fw_recording_id_show(id).text);
        char *info = fw_format("%s/info", path);
        FW_REQUIRE(*fw_test_server_ask(server, "GET", info, response));
        while (strstr(fw_test_server_ask(server, "DELETE", path, response), " 409 Conflict"))
            usleep(1000);
        free(info);
        free(path);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    int fds[AGENTS];
    fw_buffer bytes = {0};
    for (size_t i = 0; i < AGENTS; i++) {
        fds[i] = fw_test_server_connect(server);
        bytes.size = 0;
        fw_test_put_hello(&bytes, server, 1 + i);
        FW_REQUIRE(fw_write_all(fds[i], bytes.data, bytes.size));
    }
    for (fw_reader steps = fw_reader_of(data, size); fw_reader_left(&steps) >= STEP_BYTES;)
        take_step(&steps, fds, &bytes);
    for (size_t i = 0; i < AGENTS; i++) {
        shutdown(fds[i], SHUT_WR);
        while (fw_test_receive(fds[i], &bytes))
            bytes.size = 0;
        close(fds[i]);
    }
    use_sessions(&bytes);
    fw_buffer_free(&bytes);
    return 0;
}
