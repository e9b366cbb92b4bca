/* The server: one port for agents and clients, and a data directory of recordings. */
#pragma once
#include <uv.h>

#include "base/error.h"

typedef struct fw_server fw_server;

/* NULL means the default. */
typedef struct {
    const char *listen;    /* HOST:PORT; loopback and FW_DEFAULT_PORT by default. */
    const char *advertise; /* The HOST or HOST:PORT to put in the address files. */
    const char *data_directory;
    const char *optick_listen;  /* HOST:PORT for Optick's GUI; by default there is none. */
    const char *optick_session; /* The id of what that gets; by default the newest. */
} fw_server_options;

/* Once this returns, it listens and has written its address files, and has logged where they are.
 * NULL on failure, with `err` set. */
fw_server *fw_server_open(uv_loop_t *loop, const fw_server_options *options, fw_error *err);
/* Saves every recording and closes every handle, so that the loop ends. It frees itself. */
void fw_server_close(fw_server *server);
