/* XPRESS in its plain LZ77 form, as compressed .etl buffers have it. */
#pragma once
#include "base/reader.h"

/* True if `in` is a stream of exactly `size` bytes. Either way, `*made` bytes of `out` are its
 * start. */
bool fw_xpress_unpack(fw_reader in, uint8_t *out, size_t size, size_t *made);
