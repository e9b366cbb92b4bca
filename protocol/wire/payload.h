/* The fields of one event in a block's payload column. */
#pragma once
#include "wire/block.h"

void fw_put_payload(fw_buffer *out, const fw_event *event, int64_t *last_switch_ns);
/* `event` comes with its kind and time set. */
bool fw_read_payload(fw_block_cursor *cursor, fw_event *event);
