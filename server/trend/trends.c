#include "trend/trends.h"

#include <errno.h>
#include <stdatomic.h>

#include "base/log.h"
#include "base/system.h"
#include "base/units.h"
#include "sessions/recovery.h"
#include "trend/recap.h"

#define RETRY_NS (5 * FW_SECOND)

struct fw_trends {
    const char *captures_directory;
    fw_captures *captures;
    fw_recap_store *store;
    uv_thread_t thread;
    bool is_started;
    atomic_bool is_stopping;
    atomic_bool is_outdated; /* The current session has changed or gone. */

    uv_mutex_t lock;
    uv_cond_t has_work;
    fw_map pending;   /* Of fw_catalogue_entry, by id; the current one too. */
    fw_id_list queue; /* Taken from its end. An id that is not pending is passed over. */
    fw_map unopened;  /* The pending ids whose files could not be opened, to be tried again. */
    uint64_t current;
};

fw_trends *fw_trends_new(const char *data_directory, const char *captures_directory,
                         fw_captures *captures) {
    fw_trends *trends = fw_alloc(sizeof *trends);
    trends->captures_directory = captures_directory;
    trends->captures = captures;
    trends->store = fw_recap_store_new(data_directory);
    uv_mutex_init(&trends->lock);
    uv_cond_init(&trends->has_work);
    return trends;
}

void fw_trends_free(fw_trends *trends) {
    uv_mutex_lock(&trends->lock);
    trends->is_stopping = true;
    uv_cond_signal(&trends->has_work);
    uv_mutex_unlock(&trends->lock);
    if (trends->is_started)
        uv_thread_join(&trends->thread);
    fw_recap_store_free(trends->store);
    fw_map_free_all(&trends->pending);
    fw_map_free(&trends->unopened);
    free(trends->queue.items);
    uv_cond_destroy(&trends->has_work);
    uv_mutex_destroy(&trends->lock);
    free(trends);
}

static void set_pending(fw_trends *trends, const fw_catalogue_entry *entry) {
    uint64_t id = entry->overview.recording;
    if (!fw_map_pointer(&trends->pending, id))
        FW_PUSH(trends->queue, id);
    *(fw_catalogue_entry *)fw_map_entry(&trends->pending, id, sizeof *entry) = *entry;
}

static void drop_pending(fw_trends *trends, uint64_t id) {
    free(fw_map_pointer(&trends->pending, id));
    fw_map_remove(&trends->pending, id);
    fw_map_remove(&trends->unopened, id);
}

static bool is_pending(void *context, uint64_t id) {
    fw_trends *trends = context;
    uv_mutex_lock(&trends->lock);
    bool found = fw_map_pointer(&trends->pending, id) != NULL;
    uv_mutex_unlock(&trends->lock);
    return found;
}

static bool is_stopping(void *context) {
    return ((fw_trends *)context)->is_stopping;
}

static bool is_still_wanted(void *context, uint64_t done, uint64_t total) {
    (void)done, (void)total;
    const fw_trends *trends = context;
    return !trends->is_stopping && !trends->is_outdated;
}

static bool lacks_recap(fw_trends *trends, const fw_catalogue_entry *entry) {
    return entry->state != FW_RECORDING && !fw_recap_store_has(trends->store, &entry->overview);
}

typedef enum { DONE, CANNOT_OPEN, CANNOT_STORE } outcome;

static outcome summarise(fw_trends *trends, const fw_catalogue_entry *entry, fw_error *err) {
    uint64_t id = entry->overview.recording;
    if (!lacks_recap(trends, entry) || fw_capture_is_gone(trends->captures_directory, id))
        return DONE;
    fw_capture *capture = fw_captures_take(trends->captures, id, err);
    if (!capture && errno) /* That may pass, but a summary without figures would stay. */
        return CANNOT_OPEN;
    fw_buffer line = {0};
    fw_output watcher = {.progress = is_still_wanted, .context = trends};
    bool is_analysed = capture && fw_recap_make(capture, entry, &watcher, &line, err);
    is_analysed &= fw_captures_give_back(trends->captures, capture, err);
    bool ok = true;
    if (is_still_wanted(trends, 0, 0)) {
        if (!is_analysed) {
            fw_log("warning: the summary of recording %s has no figures: %s",
                   fw_recording_id_show(id).text, err->message);
            fw_recap_make_bare(entry, err->message, &line);
        }
        ok = fw_recap_store_put(trends->store, line.data, line.size, true, err);
        if (!is_pending(trends, id)) /* It has gone meanwhile. */
            fw_recap_store_remove(trends->store, id);
    }
    fw_buffer_free(&line);
    return ok ? DONE : CANNOT_STORE;
}

static void postpone(fw_trends *trends, uint64_t id, const fw_error *why) {
    if (!fw_map_number(&trends->unopened, id))
        fw_log("warning: the summary of recording %s waits until its capture can be opened: %s",
               fw_recording_id_show(id).text, why->message);
    fw_map_set_number(&trends->unopened, id, 1);
}

/* Is called with the lock, and lets go of it meanwhile. False if it cannot be stored. */
static bool do_next(fw_trends *trends, fw_error *err) {
    uint64_t id = trends->queue.items[--trends->queue.count];
    const fw_catalogue_entry *pending = fw_map_pointer(&trends->pending, id);
    if (!pending)
        return true;
    fw_catalogue_entry entry = *pending;
    trends->current = id;
    trends->is_outdated = false;
    uv_mutex_unlock(&trends->lock);
    outcome result = summarise(trends, &entry, err);
    uv_mutex_lock(&trends->lock);
    trends->current = 0;
    if (result == CANNOT_STORE || trends->is_outdated)
        FW_PUSH(trends->queue, id);
    else if (result == CANNOT_OPEN)
        postpone(trends, id, err);
    else
        drop_pending(trends, id);
    return result != CANNOT_STORE;
}

static void wait_for_work(fw_trends *trends) {
    if (trends->unopened.count)
        (void)uv_cond_timedwait(&trends->has_work, &trends->lock, RETRY_NS);
    else
        uv_cond_wait(&trends->has_work, &trends->lock);
    FW_MAP_EACH(slot, &trends->unopened) {
        FW_PUSH(trends->queue, slot->key);
    }
}

static void wait_to_retry(fw_trends *trends) {
    int64_t end_ns = fw_host_ns() + RETRY_NS;
    for (int64_t left_ns; !trends->is_stopping && (left_ns = end_ns - fw_host_ns()) > 0;)
        (void)uv_cond_timedwait(&trends->has_work, &trends->lock, (uint64_t)left_ns);
}

static void work(void *context) {
    fw_trends *trends = context;
    fw_recap_store_load(trends->store, &(fw_recap_choice){is_pending, is_stopping, trends});
    for (bool was_stored = true; !trends->is_stopping;) {
        fw_recap_store_sweep(trends->store);
        fw_error err;
        uv_mutex_lock(&trends->lock);
        if (!trends->queue.count && !trends->is_stopping) {
            wait_for_work(trends);
        } else if (trends->is_stopping || do_next(trends, &err)) {
            was_stored = true;
        } else {
            if (was_stored)
                fw_log("warning: summaries wait until they can be stored: %s", err.message);
            was_stored = false;
            wait_to_retry(trends);
        }
        uv_mutex_unlock(&trends->lock);
    }
}

bool fw_trends_start(fw_trends *trends, const fw_session *sessions, size_t count, fw_error *err) {
    for (size_t i = 0; i < count; i++)
        set_pending(trends, &sessions[i].entry);
    trends->is_started = uv_thread_create(&trends->thread, work, trends) == 0;
    return trends->is_started || fw_fail(err, "cannot start a thread for the summaries");
}

void fw_trends_note(fw_trends *trends, const fw_catalogue_entry *entry) {
    if (!trends->is_started)
        return;
    uint64_t id = entry->overview.recording;
    uv_mutex_lock(&trends->lock);
    const fw_catalogue_entry *known = fw_map_pointer(&trends->pending, id);
    if (known ? known->state != entry->state || known->overview.bytes != entry->overview.bytes
              : lacks_recap(trends, entry)) {
        set_pending(trends, entry);
        if (id == trends->current)
            trends->is_outdated = true;
        uv_cond_signal(&trends->has_work);
    }
    uv_mutex_unlock(&trends->lock);
}

void fw_trends_forget(fw_trends *trends, uint64_t id) {
    uv_mutex_lock(&trends->lock);
    drop_pending(trends, id);
    if (id == trends->current)
        trends->is_outdated = true;
    uv_mutex_unlock(&trends->lock);
    fw_recap_store_remove(trends->store, id);
    uv_cond_signal(&trends->has_work);
}

bool fw_trends_line(fw_trends *trends, const fw_catalogue_entry *entry, fw_buffer *line) {
    return fw_recap_store_line(trends->store, &entry->overview, line);
}

bool fw_trends_adopt(fw_trends *trends, const void *line, size_t size, fw_error *err) {
    return fw_recap_store_put(trends->store, line, size, false, err);
}

size_t fw_trends_count_pending(fw_trends *trends) {
    size_t count = 0;
    uv_mutex_lock(&trends->lock);
    FW_MAP_EACH(slot, &trends->pending) {
        count += lacks_recap(trends, slot->pointer);
    }
    uv_mutex_unlock(&trends->lock);
    return count;
}

fw_recap_store *fw_trends_store(const fw_trends *trends) {
    return trends->store;
}
