/* Standard error: whole lines, from any thread, with users' text made safe for a terminal. */
#pragma once
#include <stdbool.h>

#include "base/memory.h"

void fw_log(const char *format, ...) FW_PRINTF(1, 2);
/* Starts each later line with the time instead of the program's name, as a service wants. */
void fw_log_with_times(void);

/* A line that the next one replaces. Shown only on a terminal. */
void fw_status(const char *format, ...) FW_PRINTF(1, 2);
void fw_status_clear(void);
