/* Names for the functions that a capture knows only by build id and offset. This reads local files
 * that the user chose, so it is for the command line and never for a server's clients. */
#pragma once
#include "store/capture.h"
#include "store/output.h"

/* Takes them from the files under `path`. Queries then show them, and copies keep them. */
bool fw_capture_add_names(fw_capture *capture, const char *path, const fw_output *output,
                          fw_error *err);
