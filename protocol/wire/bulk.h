/* Short cuts through a block's columns, eight events or more at a time. Each stops before the first
 * group that is not all ordinary, and is only for when fw_has_avx2(). */
#pragma once
#include "base/vectors.h"
#include "wire/block.h"

#ifdef FW_AVX2
/* Appends begins and ends that run forward from `floor_ns` and keep `depth` within its limits, to
 * a block that has room. Returns how many. */
FW_AVX2 size_t fw_bulk_append(fw_block *block, const int64_t *times_ns,
                              const uint32_t *descriptions, size_t count, int64_t floor_ns,
                              uint32_t *depth);

/* Writes tokens as single bytes, while they fit. Returns how many. */
FW_AVX2 size_t fw_bulk_narrow_tokens(const uint32_t *tokens, size_t count, uint8_t *bytes);

/* Adds to `bits` those in which any time differs from the first. Returns how many it looked at. */
FW_AVX2 size_t fw_bulk_changing_bits(const int64_t *times, size_t count, uint64_t *bits);

/* Writes the bytes of the steps that lead to `times[from]` and on, while none needs an escape.
 * Returns the index that it stopped at. */
FW_AVX2 size_t fw_bulk_split_steps(const int64_t *times, size_t from, size_t count, int shift,
                                   uint8_t *low, uint8_t *high);

/* Goes backward from `count`, while `unmatched_ends` stays above 0. Returns the new count. */
FW_AVX2 size_t fw_bulk_skip_inner(const uint32_t *tokens, size_t count, size_t *unmatched_ends);
#endif
