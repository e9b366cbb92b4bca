/* The whole terminal, given back however the process ends, SIGKILL aside. Meanwhile standard error
 * is held back, and its end is printed afterwards. */
#pragma once
#include <stdbool.h>

#include "base/buffer.h"

/* False, with nothing changed, unless standard output is a terminal that is ours to take. */
bool fw_screen_open(void);
void fw_screen_close(void);

/* A child started between these two gets no keys, and its output is held back too. */
void fw_screen_hide_from_children(void);
void fw_screen_show_to_children(void);

/* Reads the keys. True once q or Ctrl-C has been typed. */
bool fw_screen_was_quit(void);
/* Appends the last line that was held back. */
void fw_screen_put_last_message(fw_buffer *out);
