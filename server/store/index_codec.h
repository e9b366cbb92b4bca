/* Index pages and checkpoints as the bodies of messages. See docs/file-format.md. */
#pragma once
#include "store/index.h"

void fw_put_entries(fw_buffer *out, const fw_entries *entries, uint32_t level);
/* Replaces `entries`. They must be of this level, and lie in order from `first_offset` up to
 * `end_offset`: no page is then reached twice, whatever a file says. */
bool fw_read_entries(fw_reader *r, uint32_t level, uint64_t first_offset, uint64_t end_offset,
                     fw_entries *entries);

/* Every stream's level 0 must be empty. `offset` is where the message will be. */
void fw_put_checkpoint(fw_buffer *out, const fw_index *index, uint64_t offset,
                       uint64_t synced_bytes);
/* Fills an empty index, and on failure leaves it empty. */
bool fw_read_checkpoint(const fw_message *message, uint64_t offset, fw_index *index,
                        uint64_t *synced_bytes);
