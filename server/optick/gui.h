/* One connection from Optick's GUI, to which the server plays a game. Loop thread only. */
#pragma once
#include "sessions/sessions.h"

typedef struct fw_gui fw_gui;

typedef struct {
    fw_sessions *sessions;
    fw_tls_config *tls;
    uv_async_t *changed; /* Sent whenever fw_gui_poll() has work. */
    uint64_t session;    /* 0 is the newest. */
    uint32_t boards;     /* So far. A file that the GUI saves must not repeat a board's id. */
} fw_gui_host;

fw_gui *fw_gui_accept(fw_gui_host *host, uv_tcp_t *listener);
/* Call it after `changed`, and a few times a second. False once it has ended and freed itself. */
bool fw_gui_poll(fw_gui *gui);
bool fw_gui_is_idle(const fw_gui *gui);
void fw_gui_drop(fw_gui *gui, const char *reason);
