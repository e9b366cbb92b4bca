/* Copies of a capture, from a file here or from a server. */
#pragma once
#include "ask/place.h"
#include "shell/draft.h"

/* All of it, or with `last_ns` its last stretch. Keeps `file` if all went well; with NULL, the copy
 * goes to standard output. A further interrupt ends it. */
bool fw_copy_capture(const fw_place *from, int64_t last_ns, fw_draft *file, fw_error *err);

/* Writes a file's bytes to `output`. `scratch_directory` may be NULL. */
typedef struct {
    bool (*make)(const void *context, const char *scratch_directory, const fw_output *output,
                 fw_error *err);
    const void *context;
} fw_file_maker;

/* Writes a command's --output. */
fw_outcome fw_run_writing(const fw_arguments *args, fw_file_maker maker, fw_error *err);
/* Copies a command's operand to its --output. */
fw_outcome fw_run_copy(const fw_arguments *args, int64_t last_ns, fw_error *err);
