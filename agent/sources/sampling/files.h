/* The unwinder's binaries: the file behind each mapping, opened once however many map it. */
#pragma once
#include "sources/sampling/messages.h"
#include "symbols/binary.h"

/* NULL for generated code. Takes over `given_fd`, which is the file, or -1 to have it found as the
 * thread `tid` sees it. The binary stays in `binaries`, whose owner closes it. */
fw_binary *fw_binary_of_mapping(fw_map *binaries, uint32_t tid, const fw_area *mapping,
                                int given_fd);
