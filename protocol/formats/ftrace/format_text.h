/* libtraceevent leaks and crashes on format files that are malformed, and does not know all of the
 * C in those that are sound. So it is given only the lines that plainly declare a field. */
#pragma once
#include <stdbool.h>

#include "base/buffer.h"

/* Appends those lines of `text`. */
void fw_ftrace_put_fields(fw_buffer *out, const char *text);
/* Appends a format file with the id and those fields of `text`. False if it has no id. */
bool fw_ftrace_put_format(fw_buffer *out, const char *text);
