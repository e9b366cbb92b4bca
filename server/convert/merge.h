/* Several captures as one. */
#pragma once
#include "store/capture.h"
#include "store/output.h"

/* Captures of one host, or of none that is named, keep their clock. Those of two hosts meet by the
 * time of day, if both know it. With `align`, they all start together instead. Takes over `fd`. */
bool fw_merge_captures(fw_capture *const *captures, size_t count, bool align, int fd,
                       const fw_output *output, fw_error *err);
