/* The port for Optick's GUI. A zeroed listener is closed. Loop thread only. */
#pragma once
#include "optick/gui.h"

typedef struct {
    fw_gui_host host;
    uv_tcp_t socket;
    uv_timer_t ticker;
    unsigned open_handles;
    FW_ARRAY(fw_gui *) guis; /* Oldest first. */
} fw_optick_listener;

/* HOST:PORT, where HOST must be IPv4 loopback. */
bool fw_optick_parse_address(const char *text, struct sockaddr_in *address, fw_error *err);

/* `session` is an id, or NULL for the newest. Close it after a failure too. */
bool fw_optick_listen(fw_optick_listener *listener, const fw_gui_host *host, const char *address,
                      const char *session, fw_error *err);
/* After the host's `changed`. */
void fw_optick_listener_poll(fw_optick_listener *listener);
/* Poll it until it is no longer busy. */
void fw_optick_listener_close(fw_optick_listener *listener);

static inline bool fw_optick_listener_is_busy(const fw_optick_listener *listener) {
    return listener->open_handles || listener->guis.count;
}
