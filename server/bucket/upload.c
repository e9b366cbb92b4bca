/* Takes a capture to the bucket. Its summary goes last, once the object is verified, and is what
 * makes other servers list it. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/system.h"
#include "base/units.h"
#include "bucket/layout.h"
#include "bucket/s3/multipart.h"
#include "bucket/state.h"
#include "sessions/recovery.h"
#include "trend/recap.h"
#include "trend/trends.h"

#define TURN_NS (3 * FW_SECOND)
#define MAX_BACKOFF_NS (600 * FW_SECOND)
/* An agent that has lost its link is usually back by then, and the capture would change. */
#define QUIET_NS (600 * FW_SECOND)

enum { MAX_CANDIDATES = 16 };

typedef struct {
    fw_bucket_job job;
    fw_local_copy copy;
    const char *captures_directory;
    char *journal_path, *summary_key;
    fw_buffer summary;
    bool is_pinned, is_finished;
    fw_stored stored; /* Set once it is all there. */
} upload_job;

static bool is_unchanged(const upload_job *self) {
    return fw_capture_written_unix_ns(self->captures_directory, self->copy.id) ==
           self->copy.written_unix_ns;
}

/* Ids have 48 bits, so in a large fleet two captures may have one. A file's first bytes have its
 * own random id, which stays as it grows. A disk that was restored from a backup may have only the
 * beginning of a capture. */
static bool check_namesake(upload_job *self, const fw_s3_upload *upload, const fw_s3_head *head,
                           fw_error *err) {
    bool is_same = true;
    if (FW_MIN(head->bytes, upload->bytes) >= FW_MESSAGE_HEAD_BYTES &&
        !fw_s3_upload_compare(upload, 0, FW_MESSAGE_HEAD_BYTES, &is_same, err))
        return false;
    bool is_behind = !self->is_finished && head->bytes > upload->bytes;
    self->copy.has_namesake = self->job.is_alone = !is_same || is_behind;
    if (!is_same)
        return fw_fail(err, "the bucket has another capture with its id");
    return !is_behind ||
           fw_fail(err, "the bucket has more of it; remove this copy to see the rest");
}

static bool publish(upload_job *self, fw_s3 *s3, const fw_s3_head *capture, fw_error *err) {
    fw_s3_head summary;
    if ((self->is_pinned && !fw_s3_put(s3, fw_pin_key(self->copy.id).text, "", 0, NULL, err)) ||
        !fw_s3_put(s3, self->summary_key, self->summary.data, self->summary.size, &summary, err))
        return false;
    self->stored = (fw_stored){capture->bytes, fw_tag_of(capture->etag), fw_tag_of(summary.etag),
                               self->copy.written_unix_ns};
    return true;
}

static bool look_and_verify(const fw_s3_upload *upload, fw_s3_head *head, bool *is_same,
                            fw_error *err) {
    return fw_s3_look(upload->s3, upload->key, head, err) &&
           fw_s3_upload_verify(upload, head, is_same, err);
}

static bool send_file(upload_job *self, const fw_s3_upload *upload, fw_error *err) {
    fw_s3_head head = {0};
    bool is_same = false, is_done = false;
    /* It may be there already, if this server was killed at the end or has lost its catalogue. */
    if (!fw_file_exists(self->journal_path) &&
        !(look_and_verify(upload, &head, &is_same, err) &&
          (is_same || check_namesake(self, upload, &head, err))))
        return false;
    if (!is_same) {
        if (!fw_s3_upload_some(upload, fw_host_ns() + TURN_NS, &is_done, err))
            return false;
        if (!is_done)
            return true;
        if (!look_and_verify(upload, &head, &is_same, err))
            return false;
    }
    if (!is_unchanged(self)) /* Its agent is back. */
        return true;
    if (is_same)
        return publish(self, upload->s3, &head, err);
    self->job.is_alone = fw_s3_delete(upload->s3, upload->key, err);
    return self->job.is_alone && fw_fail(err, "what the bucket stored is not what was sent");
}

static bool run(fw_bucket_job *job, fw_s3 *s3, fw_error *err) {
    upload_job *self = (upload_job *)job;
    char *path = fw_capture_path(self->captures_directory, self->copy.id);
    fw_key key = fw_capture_key(self->copy.id);
    fw_s3_upload upload = {s3,
                           key.text,
                           self->journal_path,
                           fw_open_file(path, O_RDONLY | O_NONBLOCK),
                           self->copy.bytes,
                           self->copy.written_unix_ns};
    job->is_alone = upload.fd < 0 || lseek(upload.fd, 0, SEEK_END) != (off_t)upload.bytes ||
                    !is_unchanged(self);
    bool ok = job->is_alone ? fw_fail(err, "%s: %s", path,
                                      upload.fd < 0 ? strerror(errno) : "it has been changed")
                            : send_file(self, &upload, err);
    if (upload.fd >= 0)
        close(upload.fd);
    free(path);
    return ok;
}

static void finish(fw_bucket_job *job, fw_bucket *bucket, bool ok) {
    upload_job *self = (upload_job *)job;
    fw_id_text id = fw_recording_id_show(self->copy.id);
    fw_local_copy *copy = fw_map_pointer(&bucket->copies, self->copy.id);
    free(self->journal_path);
    free(self->summary_key);
    fw_buffer_free(&self->summary);
    fw_catalogue_entry entry;
    if (!copy || copy->written_unix_ns != self->copy.written_unix_ns ||
        !fw_ledger_get(bucket, copy->id, &entry) || (ok && !self->stored.bytes))
        return;
    entry.stored = self->stored;
    if (ok && fw_ledger_put(bucket, &entry)) {
        bucket->uploads++;
        fw_vanished_drop(bucket, self->copy.id);
        fw_log("recording %s is in the bucket", id.text);
        return;
    }
    if (job->is_alone)
        fw_log("warning: recording %s stays on this disk: %s", id.text, job->failure.message);
    copy->has_namesake = self->copy.has_namesake;
    int64_t written_ns = fw_capture_written_unix_ns(self->captures_directory, copy->id);
    if (written_ns) /* Someone may only have touched it. */
        copy->written_unix_ns = written_ns;
    if (job->is_alone || ok)
        fw_back_off(&copy->backoff, MAX_BACKOFF_NS);
    else /* All uploads wait, and then another capture has its turn. */
        copy->backoff.failures++;
}

/* A removal that waits is of an earlier capture with this id, and would take the new one too. */
static bool is_ready(const fw_bucket *bucket, const fw_local_copy *copy) {
    fw_overview overview = {copy->id, .bytes = copy->bytes};
    return !fw_sessions_is_live(bucket->sessions, copy->id) &&
           !fw_chores_will_remove(bucket, copy->id) &&
           fw_recap_store_has(fw_trends_store(fw_sessions_trends(bucket->sessions)), &overview);
}

static fw_local_copy *next_due(const fw_bucket *bucket) {
    fw_local_copy *next = NULL;
    int64_t now_ns = fw_host_ns(), now_unix_ns = fw_unix_ns();
    FW_MAP_EACH(slot, &bucket->copies) {
        fw_local_copy *copy = slot->pointer;
        if (copy->is_stored || copy->backoff.due_ns > now_ns ||
            (copy->is_resumable && now_unix_ns - copy->written_unix_ns < QUIET_NS))
            continue;
        int order = next ? FW_ORDER(copy->backoff.failures, next->backoff.failures) : -1;
        if ((order < 0 || (order == 0 && copy->written_unix_ns < next->written_unix_ns)) &&
            is_ready(bucket, copy))
            next = copy;
    }
    return next;
}

fw_bucket_job *fw_next_upload(fw_bucket *bucket) {
    fw_local_copy *copy;
    fw_catalogue_entry entry;
    fw_buffer summary = {0};
    for (size_t i = 0; i < MAX_CANDIDATES && (copy = next_due(bucket)); i++) {
        if (!fw_ledger_get(bucket, copy->id, &entry) ||
            !fw_trends_line(fw_sessions_trends(bucket->sessions), &entry, &summary)) {
            copy->backoff.due_ns = fw_host_ns() + FW_SECOND / 2;
            continue;
        }
        upload_job *self = fw_alloc(sizeof *self);
        *self = (upload_job){{run, finish},
                             *copy,
                             fw_sessions_directory(bucket->sessions),
                             fw_journal_path(bucket->directory, copy->id),
                             fw_recap_path(copy->id, entry.overview.started_unix_ns),
                             summary,
                             fw_sessions_is_pinned(bucket->sessions, copy->id),
                             entry.state == FW_FINISHED};
        return &self->job;
    }
    fw_buffer_free(&summary);
    return NULL;
}
