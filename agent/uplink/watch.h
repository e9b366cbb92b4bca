/* Records each process of a name once, whenever it appears. */
#pragma once
#include "uplink/agent.h"

typedef struct fw_game_watch fw_game_watch;

/* `options->process_name` is the name; its text must outlive the watch. */
fw_game_watch *fw_game_watch_open(uv_loop_t *loop, fw_agent *agent,
                                  const fw_record_options *options);
/* Recordings go on. It frees itself. Accepts NULL. */
void fw_game_watch_close(fw_game_watch *watch);
