/* An output file that has a temporary name until it is worth keeping, so that a failure neither
 * harms an old file nor leaves a new one. */
#pragma once
#include "shell/os.h"

#define FW_FORCE_OPTION                                                                            \
    { "force", NULL, "Replace FILE if it exists", 'f' }

typedef struct {
    int fd; /* Set it to -1 to take it over. */
    fw_directory place;
    char *directory, *temporary_name;
    char *path; /* NULL while it has no name in mind. */
    bool replace, kept;
} fw_draft;

/* Fails at once if `path` is taken. With NULL, the file is in the working directory. Close the
 * draft whatever the result. */
bool fw_draft_open(fw_draft *draft, const char *path, bool replace, fw_error *err);
/* Sets `path` from `subject`, the time and, past the first, `attempt`. The name may be taken. */
void fw_draft_propose_name(fw_draft *draft, const char *subject, unsigned attempt);
/* Gives it its name. One without a path gets a new name, from `subject` and the time. */
bool fw_draft_keep(fw_draft *draft, const char *subject, fw_error *err);
/* Removes the file unless it was kept. */
void fw_draft_close(fw_draft *draft);
