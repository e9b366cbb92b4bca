/* Random events of every kind, and the means to tell whether they came back the same. */
#pragma once
#include "support/dice.h"
#include "wire/block.h"

/* Its text, tags and stack are valid until the next call. It is not a BEGIN, END or CUT. */
fw_event fw_random_event(fw_dice *dice, int64_t time_ns);
/* Replaces `block` with a valid one. How ids and times are spread differs from call to call. */
void fw_random_block(fw_dice *dice, size_t count, fw_block *block);

bool fw_events_equal(const fw_event *a, const fw_event *b);
bool fw_blocks_equal(const fw_block *a, const fw_block *b);
