/* What the manual calls a recording's summary: one line of JSON, with the same keys for every
 * recording. docs/trends.md has them. Any thread may call. */
#pragma once
#include "base/json.h"
#include "store/capture.h"
#include "store/catalogue.h"
#include "store/output.h"

/* A new key needs no new version; a key that changes its meaning does. */
enum { FW_RECAP_VERSION = 1, FW_MAX_RECAP_BYTES = 256 << 10 };
enum {
    FW_MAX_RECAP_META = 256,
    FW_MAX_RECAP_HITCHES = 256, /* That are explained. */
    FW_MAX_RECAP_CAUSES = 32,
    FW_MAX_RECAP_ZONES = 256,
    FW_MAX_RECAP_TEXT_BYTES = 255,
};

#define FW_RECAP_FOLDER "summaries"
#define FW_RECAP_EXTENSION ".jsonl"

/* Replaces `line`, which ends in a newline. `entry` is at rest. `watcher->progress` may end it. */
bool fw_recap_make(fw_capture *capture, const fw_catalogue_entry *entry, const fw_output *watcher,
                   fw_buffer *line, fw_error *err);
/* For a capture that cannot be analysed. */
void fw_recap_make_bare(const fw_catalogue_entry *entry, const char *problem, fw_buffer *line);

/* Reads untrusted bytes. The entry is at rest, and not resumable. */
bool fw_recap_read_entry(const void *line, size_t size, fw_catalogue_entry *entry, fw_error *err);
/* The same, and gives all of it, which the caller releases. NULL on failure. */
fw_json_value *fw_recap_parse(const void *line, size_t size, fw_catalogue_entry *entry,
                              fw_error *err);
/* Whether the bytes are one line with its newline, and no more than a summary may be. */
bool fw_recap_is_whole(const void *line, size_t size);

typedef struct {
    char text[sizeof "2026-01-31"];
} fw_day_text;

/* In UTC. */
fw_day_text fw_recap_day(int64_t started_unix_ns);
/* summaries/date=YYYY-MM-DD/ID.jsonl, which the caller frees. */
char *fw_recap_path(uint64_t id, int64_t started_unix_ns);
