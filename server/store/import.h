/* Any file that users have, as a capture: ours or another tool's, plain or compressed, or a pipe.
 */
#pragma once
#include "store/capture.h"
#include "store/output.h"

/* Gives a descriptor for fw_capture_adopt(): `fd` itself if that is a plain capture, and otherwise
 * a nameless file in `scratch_directory`, which may be NULL. Takes over `fd`. `output` gets the
 * progress and the importer's warnings. -1 on failure, with `err` set. */
int fw_import_file(int fd, const char *scratch_directory, const fw_output *output, fw_error *err);
