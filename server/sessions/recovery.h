/* Makes the catalogue agree with the capture files, as the server starts. */
#pragma once
#include <uv.h>

#include "store/capture.h"
#include "store/catalogue.h"

/* All zero if it is not there. */
uv_stat_t fw_status_of_file(const char *path);

/* The caller frees the result. */
char *fw_capture_path(const char *directory, uint64_t recording);
/* When the capture was last written; 0 if it is not there. */
int64_t fw_capture_written_unix_ns(const char *directory, uint64_t recording);
/* False for one that is there but cannot be reached. */
bool fw_capture_is_gone(const char *directory, uint64_t recording);
/* 0 unless the name is an id and then `ending`. */
uint64_t fw_recording_of_file(const char *name, const char *ending);

/* A file that is on its way to being a capture, or was one. The next start removes any left. */
char *fw_part_path(const char *directory, uint64_t recording, const char *kind);
/* With the name that it was imported under. The cause of a failure is in errno. */
bool fw_remove_capture(const char *directory, uint64_t recording);

/* For a capture that was not recorded here. Its session has an id of its own. */
fw_catalogue_entry fw_entry_of_import(const fw_capture *capture, uint64_t id, const char *name);

/* Makes the part file at `path`, open as `fd`, the session's capture, safe on disk. */
bool fw_keep_import(const char *directory, const fw_catalogue_entry *entry, int fd,
                    const char *path, fw_error *err);

/* Repairs the files that a killed server was writing, lists those that the catalogue lacks, and
 * forgets those that are gone. A file that cannot be read is reported and left alone. Entries that
 * the catalogue has no room for are added to `unsaved`. With `has_bucket`, what is stored there is
 * not gone. */
void fw_recover(fw_catalogue *catalogue, const char *directory, bool has_bucket,
                fw_catalogue_entries *unsaved);
