#pragma once
#include "ask/place.h"

/* Prints why the worst frame was slow. */
bool fw_show_worst_frame(fw_place place, fw_error *err);
/* The same in brief, on standard error, for the end of a recording. Says nothing if it cannot
 * tell. A further interrupt ends it. */
void fw_log_worst_frame(fw_place place);
