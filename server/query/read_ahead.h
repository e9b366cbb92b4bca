/* Gives a query its blocks in its own order. While they are large, other threads read and decode
 * the next few. The result is the same with any number of threads, or none. */
#pragma once
#include "query/entry_order.h"

/* Names the next message, or gives false at the end. It is called on the query's thread. */
typedef bool fw_entry_source(void *context, fw_stream_entry *next);

typedef struct fw_read_ahead fw_read_ahead;

fw_read_ahead *fw_read_ahead_open(fw_capture *capture, fw_entry_source *source, void *context);
void fw_read_ahead_close(fw_read_ahead *ahead);
/* NULL at the end. Valid until the next call. */
const fw_stream_entry *fw_read_ahead_next(fw_read_ahead *ahead);
/* fw_capture_block() of the entry that was just given. Call it at most once for each. */
bool fw_read_ahead_block(fw_read_ahead *ahead, fw_block *block);
