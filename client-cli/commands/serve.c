#include "base/log.h"
#include "commands/commands.h"
#include "link/link.h"
#include "optick/listener.h"
#include "sessions/server.h"
#include "shell/arguments.h"
#include "shell/os.h"

static void on_interrupt(uv_async_t *handle) {
    fw_log("stopping");
    fw_os_catch_interrupts(NULL);
    fw_server_close(handle->data);
    uv_close((uv_handle_t *)handle, NULL);
}

static fw_outcome run(const fw_arguments *args, fw_error *err) {
    fw_server_options options = {fw_argument(args, "listen"), fw_argument(args, "advertise"),
                                 fw_argument(args, "data"), fw_argument(args, "optick-listen"),
                                 fw_argument(args, "optick-session")};
    if (options.listen && !fw_endpoint_parse(options.listen, &(fw_endpoint){0}, err)) {
        fw_error_prefix(err, "--listen");
        return FW_MISUSED;
    }
    if (options.optick_listen &&
        !fw_optick_parse_address(options.optick_listen, &(struct sockaddr_in){0}, err))
        return FW_MISUSED;
    if (options.optick_session && !options.optick_listen)
        return fw_misuse(err, "--optick-session needs --optick-listen HOST:PORT");
    uv_loop_t loop;
    uv_async_t interrupt;
    uv_loop_init(&loop);
    uv_async_init(&loop, &interrupt, on_interrupt);
    fw_os_catch_interrupts(&interrupt);
    fw_server *server = interrupt.data = fw_server_open(&loop, &options, err);
    if (server) {
        fw_log_with_times();
    } else {
        fw_os_catch_interrupts(NULL);
        uv_close((uv_handle_t *)&interrupt, NULL);
    }
    fw_loop_finish(&loop);
    return fw_outcome_of(server != NULL);
}

const fw_command fw_serve_command = {
    .name = "serve",
    .summary = "Run the server that agents send to and clients ask",
    .usage = "[OPTION...]",
    .description = "Stores what agents record, and answers clients, on one port. Once it listens "
                   "it writes DIR/agent.address, which can only upload, and DIR/client.address, "
                   "which can read and control. Copy each to the machines that need it.",
    .examples = "--listen 0.0.0.0:7373 --data ~/captures",
    .options =
        (const fw_option[]){
            {"listen", "HOST:PORT", "Where to listen; port 0 is any (default: 127.0.0.1:7373)"},
            {"data", "DIR", "Where sessions and keys live (default: framewake-data)"},
            {"advertise", "HOST[:PORT]", "How others reach this server, for the address files"},
            {"optick-listen", "HOST:PORT", "Play a game to Optick's GUI, on loopback only"},
            {"optick-session", "ID", "What that GUI gets (default: the newest, live first)"},
            {0},
        },
    .run = run,
};
