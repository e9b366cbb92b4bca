/* Every recording that a server has: those at rest in the catalogue, and those being written.
 * Loop thread only. */
#pragma once
#include "sessions/captures.h"
#include "sessions/recording.h"
#include "trend/trends.h"

typedef struct fw_sessions fw_sessions;
typedef FW_ARRAY(fw_session) fw_session_list;

enum { FW_MAX_LIVE_RECORDINGS = 256 };

/* Hears of changes, for a shared bucket. Those that come before one may refuse it. */
typedef struct {
    void (*on_rest)(void *context, const fw_catalogue_entry *entry);
    bool (*before_pin)(void *context, uint64_t id, bool pinned, fw_error *err);
    bool (*before_removal)(void *context, const fw_catalogue_entry *entry, fw_error *err);
    void *context;
} fw_session_watcher;

/* `changed` is sent whenever a session may have changed. NULL on failure, with `err` set. */
fw_sessions *fw_sessions_open(const char *data_directory, bool has_bucket, uv_async_t *changed,
                              fw_error *err);
/* Only while it is not busy. */
void fw_sessions_close(fw_sessions *sessions);
bool fw_sessions_are_busy(const fw_sessions *sessions);
/* The files of some that were removed still take room. */
bool fw_sessions_are_making_room(const fw_sessions *sessions);
bool fw_sessions_are_full(const fw_sessions *sessions);
/* Those with a `problem`. */
size_t fw_sessions_count_unstored(const fw_sessions *sessions);
void fw_sessions_tick(fw_sessions *sessions);
void fw_sessions_watch(fw_sessions *sessions, const fw_session_watcher *watcher);

bool fw_sessions_get(const fw_sessions *sessions, uint64_t id, fw_session *session);
/* It is being written to, or the catalogue has had no room for it yet. */
bool fw_sessions_is_live(const fw_sessions *sessions, uint64_t id);
bool fw_sessions_is_pinned(const fw_sessions *sessions, uint64_t id);
/* Those at rest that pass the filter, and all others, oldest first. The caller frees `items`. */
fw_session_list fw_sessions_list(const fw_sessions *sessions, fw_catalogue_filter filter);
fw_catalogue_totals fw_sessions_sum(const fw_sessions *sessions, uint64_t *pinned_bytes);
/* The finished saves of a flight recorder, likewise, by when they end. */
fw_session_list fw_sessions_saves(const fw_sessions *sessions, uint64_t ring);
const char *fw_sessions_directory(const fw_sessions *sessions);
/* On its disk. False if that is not known. */
bool fw_sessions_free_bytes(const fw_sessions *sessions, uint64_t *bytes);
/* The way to read a session: not every one has a file in that directory. */
fw_captures *fw_sessions_captures(const fw_sessions *sessions);
fw_trends *fw_sessions_trends(const fw_sessions *sessions);

/* Lists a finished file that has been put in the directory; on failure it removes it. */
bool fw_sessions_add(fw_sessions *sessions, const fw_catalogue_entry *entry, fw_error *err);
/* Adds or replaces the entry of a session that is not live. The watcher is not told. */
bool fw_sessions_update(fw_sessions *sessions, const fw_catalogue_entry *entry, fw_error *err);
/* Once at most. Gives the new session's id. Takes over `capture`, whose file is never changed or
 * removed. */
uint64_t fw_sessions_borrow(fw_sessions *sessions, fw_capture *capture, const char *name);

/* Now if its agent is there, or else when it returns. */
void fw_sessions_stop(fw_sessions *sessions, uint64_t id);
bool fw_sessions_pin(fw_sessions *sessions, uint64_t id, bool pinned, fw_error *err);
/* Fails while it is being recorded, or is pinned. */
bool fw_sessions_remove(fw_sessions *sessions, uint64_t id, fw_error *err);
/* Only the file, of a session that is not live and that a bucket has. */
bool fw_sessions_remove_file(fw_sessions *sessions, uint64_t id);

/* Its recording, which is made if it has none. */
fw_recording *fw_sessions_make_live(fw_sessions *sessions, const fw_catalogue_entry *entry);
