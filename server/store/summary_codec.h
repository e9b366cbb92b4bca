/* A summary as the body of a message. See docs/file-format.md. */
#pragma once
#include "store/summary.h"

/* False, with nothing appended, if it is too large to store. */
bool fw_put_summary(fw_buffer *out, const fw_summary *summary);
/* Adds what it reads to `into`, or on failure nothing. */
bool fw_read_summary(fw_reader body, fw_summary *into);
