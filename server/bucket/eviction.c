/* Drops the oldest local copies as the cache fills, each after a last look at its objects. */
#include "base/system.h"
#include "base/units.h"
#include "bucket/layout.h"
#include "bucket/state.h"
#include "sessions/retention.h"
#include "trend/recap.h"

#define MIN_FREE_BYTES (UINT64_C(2) << 30)

typedef struct {
    fw_bucket_job job;
    uint64_t id;
    int64_t started_unix_ns;
    fw_s3_head capture, summary, removal;
} eviction;

static bool run(fw_bucket_job *job, fw_s3 *s3, fw_error *err) {
    eviction *self = (eviction *)job;
    char *summary = fw_recap_path(self->id, self->started_unix_ns);
    /* In the opposite order to a removal's steps, so that one under way is not taken for a loss. */
    bool ok = fw_s3_look(s3, fw_capture_key(self->id).text, &self->capture, err) &&
              fw_s3_look(s3, summary, &self->summary, err) &&
              (self->summary.exists ||
               fw_s3_look(s3, fw_removal_key(self->id).text, &self->removal, err));
    free(summary);
    return ok;
}

static void finish(fw_bucket_job *job, fw_bucket *bucket, bool ok) {
    const eviction *self = (eviction *)job;
    fw_local_copy *copy = fw_map_pointer(&bucket->copies, self->id);
    fw_catalogue_entry entry;
    if (!ok || !copy)
        return;
    fw_back_off(&copy->backoff, 60 * FW_SECOND); /* In case it stays. */
    if (!fw_ledger_get(bucket, self->id, &entry) || !fw_entry_is_stored(&entry))
        return;
    if (!self->summary.exists) {
        fw_ledger_follow_absence(bucket, self->id, self->removal.exists);
    } else if (!self->capture.exists || self->capture.bytes != entry.stored.bytes ||
               fw_tag_of(self->capture.etag) != entry.stored.capture_tag) {
        fw_ledger_unstore(bucket, self->id);
    } else if (fw_sessions_remove_file(bucket->sessions, self->id)) {
        entry.resumable = false;
        if (!fw_ledger_put(bucket, &entry))
            fw_ledger_note(bucket, &entry);
    }
}

static bool may_go(const fw_bucket *bucket, const fw_local_copy *copy, int64_t now_ns,
                   int64_t now_unix_ns) {
    return copy->is_stored && copy->backoff.due_ns <= now_ns &&
           (!copy->is_resumable || now_unix_ns - copy->written_unix_ns > FW_AGENT_AWAY_NS) &&
           !fw_sessions_is_live(bucket->sessions, copy->id);
}

/* While room is being made, it is too soon to say. */
static bool is_short_of_room(const fw_sessions *sessions) {
    uint64_t free_bytes;
    return !fw_sessions_are_making_room(sessions) &&
           fw_sessions_free_bytes(sessions, &free_bytes) && free_bytes < MIN_FREE_BYTES;
}

fw_bucket_job *fw_next_eviction(fw_bucket *bucket) {
    const fw_local_copy *oldest = NULL;
    uint64_t bytes = 0;
    int64_t now_ns = fw_host_ns(), now_unix_ns = fw_unix_ns();
    FW_MAP_EACH(slot, &bucket->copies) {
        const fw_local_copy *copy = slot->pointer;
        bytes += copy->bytes;
        if ((!oldest || copy->written_unix_ns < oldest->written_unix_ns) &&
            may_go(bucket, copy, now_ns, now_unix_ns))
            oldest = copy;
    }
    if (!oldest || (bytes <= bucket->cache_bytes && !is_short_of_room(bucket->sessions)))
        return NULL;
    const fw_listed *stored = fw_map_pointer(&bucket->stored, oldest->id);
    eviction *self = fw_alloc(sizeof *self);
    *self = (eviction){{run, finish}, oldest->id, stored->started_unix_ns};
    return &self->job;
}
