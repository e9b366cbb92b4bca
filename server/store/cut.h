/* Writes the later part of a capture as a capture of its own. */
#pragma once
#include "store/contents.h"
#include "store/output.h"

/* Keeps what ends at or after `from_ns`, which becomes the new capture's start; INT64_MIN keeps
 * all, and the start. Whole blocks are copied without being decoded. Takes over `fd`. With
 * `end_streams`, those that go on end here. */
bool fw_cut_capture(fw_capture *capture, int64_t from_ns, bool end_streams, int fd,
                    const fw_output *output, fw_error *err);
