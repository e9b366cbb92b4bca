/* One value of a TraceLogging field. */
#pragma once
#include "base/buffer.h"
#include "formats/etw/record.h"
#include "model/events.h"

enum { FW_TRACELOGGING_BINARY = 14, FW_TRACELOGGING_STRUCT = 24 };

bool fw_tracelogging_is_known(unsigned type);
/* Whether an array of these is one text. */
bool fw_tracelogging_is_character(unsigned type, unsigned hint);
/* Consumes `count` such characters, and appends them. */
void fw_tracelogging_read_characters(fw_reader *r, unsigned type, size_t count, fw_buffer *text);
/* Consumes a value. Text is appended to `text`, and only its kind is in the result. */
fw_value fw_tracelogging_read_value(fw_reader *r, unsigned type, unsigned hint, fw_buffer *text);

void fw_put_guid(fw_buffer *out, const fw_guid *guid);
