#include "sessions/sessions.h"

#include "base/file.h"
#include "base/log.h"
#include "base/units.h"
#include "sessions/recovery.h"
#include "sessions/state.h"

enum { ALL_INBOXES_BYTES = 16 << 20, MAX_INBOX_BYTES = 2 << 20 };

static void share_inboxes(fw_sessions *sessions) {
    sessions->owner.inbox_bytes =
        FW_MIN(ALL_INBOXES_BYTES / FW_MAX(sessions->live.count, 1), MAX_INBOX_BYTES);
}

static void retire(fw_sessions *sessions, uint64_t id) {
    fw_live_session *live = fw_map_pointer(&sessions->live, id);
    fw_map_remove(&sessions->live, id);
    fw_recording_free(live->recording);
    free(live);
    share_inboxes(sessions);
}

static void announce(const fw_catalogue_entry *was, const fw_catalogue_entry *now) {
    const fw_overview *overview = &now->overview;
    fw_id_text id = fw_recording_id_show(overview->recording);
    if (now->state == FW_RECORDING)
        fw_log("recording %s %s: %s on %s", id.text, was->overview.bytes ? "resumed" : "started",
               overview->process, overview->agent);
    else
        fw_log("recording %s %s: %s, %s frames, %s", id.text,
               now->state == FW_FINISHED ? "finished" : "was interrupted",
               fw_show_time(overview->duration_ns).text, fw_show_count(overview->frames).text,
               fw_show_size(overview->bytes).text);
}

/* The newest always stays, and so does the one that has just come, which a dump may wait for. */
static void remove_oldest_saves(fw_sessions *sessions, const fw_overview *latest) {
    fw_session_list saves = fw_sessions_saves(sessions, latest->ring);
    uint64_t bytes = 0;
    for (size_t i = saves.count; i-- > 0;) {
        const fw_overview *save = &saves.items[i].entry.overview;
        if (saves.items[i].is_pinned)
            continue;
        bytes += save->bytes;
        fw_error ignored;
        if (bytes > latest->ring_disk_bytes && i + 1 < saves.count &&
            save->recording != latest->recording &&
            fw_sessions_remove(sessions, save->recording, &ignored))
            fw_log("recording %s was removed: newer saves of its flight recorder need the room",
                   fw_recording_id_show(save->recording).text);
    }
    free(saves.items);
}

static void tell_of_rest(const fw_sessions *sessions, const fw_catalogue_entry *entry) {
    if (sessions->watcher.on_rest)
        sessions->watcher.on_rest(sessions->watcher.context, entry);
}

static void on_change(void *context, fw_recording *recording) {
    fw_sessions *sessions = context;
    const fw_catalogue_entry *entry = &fw_recording_session(recording)->entry;
    uint64_t id = entry->overview.recording;
    fw_live_session *live = fw_map_pointer(&sessions->live, id);
    bool busy = fw_recording_is_busy(recording);
    bool flags_changed = entry->state != live->known.state ||
                         entry->resumable != live->known.resumable ||
                         entry->stop_wanted != live->known.stop_wanted;
    if (entry->state != live->known.state)
        announce(&live->known, entry);
    if (entry->state == FW_FINISHED && live->known.state != FW_FINISHED &&
        entry->overview.ring_disk_bytes)
        remove_oldest_saves(sessions, &entry->overview);
    live->known = *entry;
    fw_error ignored; /* It stays in memory, and each tick tries again. */
    bool is_void = !busy && !fw_recording_has_file(recording);
    bool is_saved = false;
    if (is_void)
        fw_catalogue_remove(sessions->catalogue, id, &ignored);
    else if (!busy || flags_changed)
        is_saved = fw_catalogue_put(sessions->catalogue, entry, &ignored);
    if (!is_void && (!busy || entry->state == FW_RECORDING))
        fw_trends_note(sessions->trends, entry);
    if (!busy && is_saved)
        tell_of_rest(sessions, entry);
    if (is_void || (!busy && is_saved))
        retire(sessions, id);
    uv_async_send(sessions->changed);
}

fw_recording *fw_sessions_make_live(fw_sessions *sessions, const fw_catalogue_entry *entry) {
    uint64_t id = entry->overview.recording;
    fw_live_session *live = fw_map_pointer(&sessions->live, id);
    if (live)
        return live->recording;
    char *path = fw_capture_path(sessions->directory, id);
    live = fw_alloc(sizeof *live);
    *live = (fw_live_session){fw_recording_new(&sessions->owner, path, entry), *entry};
    free(path);
    fw_map_set_pointer(&sessions->live, id, live);
    share_inboxes(sessions);
    return live->recording;
}

fw_sessions *fw_sessions_open(const char *data_directory, bool has_bucket, uv_async_t *changed,
                              fw_error *err) {
    fw_sessions *sessions = fw_alloc(sizeof *sessions);
    sessions->changed = changed;
    sessions->directory = fw_format("%s/captures", data_directory);
    sessions->captures = fw_captures_new(sessions->directory);
    sessions->trends = fw_trends_new(data_directory, sessions->directory, sessions->captures);
    sessions->owner =
        (fw_recording_owner){changed->loop, sessions->directory, MAX_INBOX_BYTES, on_change,
                             sessions,      sessions->captures};
    char *path = fw_format("%s/catalogue.sqlite", data_directory);
    sessions->trash = (fw_trash){sessions->directory, changed};
    sessions->pins.directory = sessions->directory;
    if (fw_make_directory(sessions->directory, err) && fw_pins_load(&sessions->pins, err))
        sessions->catalogue = fw_catalogue_open(path, err);
    free(path);
    if (!sessions->catalogue) {
        fw_sessions_close(sessions);
        return NULL;
    }
    fw_catalogue_entries unsaved = {0};
    fw_recover(sessions->catalogue, sessions->directory, has_bucket, &unsaved);
    for (size_t i = 0; i < unsaved.count; i++)
        fw_sessions_make_live(sessions, &unsaved.items[i]);
    free(unsaved.items);
    return sessions;
}

void fw_sessions_close(fw_sessions *sessions) {
    if (!sessions)
        return;
    for (const fw_map_slot *slot; (slot = fw_map_next(&sessions->live, NULL));)
        retire(sessions, slot->key);
    fw_map_free(&sessions->live);
    fw_map_free(&sessions->pins.ids);
    free(sessions->trash.waiting.items);
    fw_trends_free(sessions->trends);
    fw_captures_free(sessions->captures);
    fw_catalogue_close(sessions->catalogue);
    free(sessions->directory);
    free(sessions);
}

bool fw_sessions_are_busy(const fw_sessions *sessions) {
    FW_MAP_EACH(slot, &sessions->live) {
        if (fw_recording_is_busy(fw_recording_in(slot)))
            return true;
    }
    return sessions->loan.is_busy || fw_sessions_are_making_room(sessions);
}

bool fw_sessions_are_making_room(const fw_sessions *sessions) {
    return fw_trash_is_busy(&sessions->trash);
}

bool fw_sessions_are_full(const fw_sessions *sessions) {
    return sessions->live.count >= FW_MAX_LIVE_RECORDINGS;
}

size_t fw_sessions_count_unstored(const fw_sessions *sessions) {
    size_t count = 0;
    FW_MAP_EACH(slot, &sessions->live) {
        count += *fw_recording_session(fw_recording_in(slot))->problem.message != 0;
    }
    return count;
}

void fw_sessions_tick(fw_sessions *sessions) {
    /* A tick may retire recordings, which changes the map. */
    FW_ARRAY(uint64_t) due = {0};
    FW_MAP_EACH(slot, &sessions->live) {
        FW_PUSH(due, slot->key);
    }
    for (size_t i = 0; i < due.count; i++) {
        const fw_live_session *live = fw_map_pointer(&sessions->live, due.items[i]);
        if (live)
            fw_recording_tick(live->recording);
    }
    free(due.items);
    fw_loan_tick(&sessions->loan);
    fw_captures_tick(sessions->captures);
}

void fw_sessions_watch(fw_sessions *sessions, const fw_session_watcher *watcher) {
    sessions->watcher = *watcher;
}

const char *fw_sessions_directory(const fw_sessions *sessions) {
    return sessions->directory;
}

bool fw_sessions_free_bytes(const fw_sessions *sessions, uint64_t *bytes) {
    uv_fs_t request = {0};
    bool ok = uv_fs_statfs(NULL, &request, sessions->directory, NULL) == 0;
    const uv_statfs_t *disk = request.ptr;
    *bytes = ok ? disk->f_bavail * disk->f_bsize : 0;
    uv_fs_req_cleanup(&request);
    return ok;
}

fw_captures *fw_sessions_captures(const fw_sessions *sessions) {
    return sessions->captures;
}

fw_trends *fw_sessions_trends(const fw_sessions *sessions) {
    return sessions->trends;
}

bool fw_sessions_add(fw_sessions *sessions, const fw_catalogue_entry *entry, fw_error *err) {
    bool ok = fw_catalogue_put(sessions->catalogue, entry, err);
    if (ok) {
        fw_trends_note(sessions->trends, entry);
        tell_of_rest(sessions, entry);
    } else {
        fw_remove_capture(sessions->directory, entry->overview.recording);
    }
    return ok;
}

bool fw_sessions_update(fw_sessions *sessions, const fw_catalogue_entry *entry, fw_error *err) {
    return fw_catalogue_put(sessions->catalogue, entry, err);
}

uint64_t fw_sessions_borrow(fw_sessions *sessions, fw_capture *capture, const char *name) {
    return fw_loan_begin(&sessions->loan, sessions->captures, sessions->changed, capture, name);
}

void fw_sessions_stop(fw_sessions *sessions, uint64_t id) {
    fw_session session;
    if (fw_sessions_get(sessions, id, &session) && session.entry.resumable)
        fw_recording_stop(fw_sessions_make_live(sessions, &session.entry));
}

bool fw_sessions_pin(fw_sessions *sessions, uint64_t id, bool pinned, fw_error *err) {
    const fw_session_watcher *watcher = &sessions->watcher;
    return (!watcher->before_pin || watcher->before_pin(watcher->context, id, pinned, err)) &&
           fw_pins_set(&sessions->pins, id, pinned, err);
}

bool fw_sessions_remove(fw_sessions *sessions, uint64_t id, fw_error *err) {
    const fw_live_session *live = fw_map_pointer(&sessions->live, id);
    if (live && fw_recording_is_busy(live->recording))
        return fw_fail(err, "session %s is being recorded: stop it first",
                       fw_recording_id_show(id).text);
    if (fw_pins_have(&sessions->pins, id))
        return fw_fail(err, "session %s is pinned: unpin it first", fw_recording_id_show(id).text);
    const fw_session_watcher *watcher = &sessions->watcher;
    fw_session session;
    if (watcher->before_removal && fw_sessions_get(sessions, id, &session) &&
        !watcher->before_removal(watcher->context, &session.entry, err))
        return false;
    bool is_borrowed = fw_loan_session(&sessions->loan, id) != NULL;
    if (!is_borrowed && !fw_trash_put(&sessions->trash, id, err))
        return false;
    fw_captures_forget(sessions->captures, id);
    if (is_borrowed) {
        sessions->loan.session.is_borrowed = false;
        return true;
    }
    fw_trends_forget(sessions->trends, id);
    if (live)
        retire(sessions, id);
    if (fw_catalogue_remove(sessions->catalogue, id, err)) {
        fw_trash_empty(&sessions->trash);
        return true;
    }
    /* On a full disk, the catalogue needs the room that the file gives up. */
    fw_trash_empty_now(&sessions->trash);
    return fw_catalogue_remove(sessions->catalogue, id, err);
}

bool fw_sessions_remove_file(fw_sessions *sessions, uint64_t id) {
    if (!fw_trash_put(&sessions->trash, id, &(fw_error){""}))
        return false;
    fw_captures_forget(sessions->captures, id);
    fw_trash_empty(&sessions->trash);
    return true;
}
