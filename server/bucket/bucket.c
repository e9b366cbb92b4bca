#include "base/file.h"
#include "base/log.h"
#include "base/system.h"
#include "base/units.h"
#include "bucket/state.h"

#define DEFAULT_CACHE_BYTES (UINT64_C(20) << 30)
#define MAX_BACKOFF_NS (60 * FW_SECOND)

/* They take turns, so none holds up the others for long. */
static const struct {
    fw_job_maker *make;
    const char *failure;
} kinds[FW_JOB_KINDS] = {
    {fw_next_chore, "pins and removals wait"},
    {fw_next_survey, "other servers' captures cannot be listed"},
    {fw_next_arrivals, "other servers' summaries cannot be read"},
    {fw_next_vanished, "other servers' removals cannot be checked"},
    {fw_next_upload, "captures wait on this disk"},
    {fw_next_eviction, "the cache cannot be emptied"},
};

void fw_back_off(fw_backoff *backoff, int64_t max_ns) {
    int64_t wait_ns = FW_MIN(FW_SECOND << FW_MIN(backoff->failures, 20), max_ns);
    backoff->failures++;
    backoff->due_ns = fw_host_ns() + wait_ns - (int64_t)(fw_random_id() % (uint64_t)(wait_ns / 4));
}

static void run_job(void *context) {
    fw_bucket *bucket = context;
    bucket->job_ok = bucket->job->run(bucket->job, bucket->s3, &bucket->job->failure);
    bucket->job_is_done = true;
    uv_async_send(bucket->changed);
}

static bool is_up(const fw_bucket *bucket) {
    for (size_t i = 0; i < FW_JOB_KINDS; i++)
        if (bucket->backoffs[i].failures)
            return false;
    return true;
}

/* Its work has succeeded, or is gone. The other kinds need not wait out their pauses then. */
static void clear_failures(fw_bucket *bucket) {
    if (!bucket->backoffs[bucket->kind].failures)
        return;
    bucket->backoffs[bucket->kind].failures = 0;
    for (size_t i = 0; i < FW_JOB_KINDS; i++)
        bucket->backoffs[i].due_ns = 0;
    if (is_up(bucket))
        fw_log("%s works again", fw_s3_settings_of(bucket->s3)->name);
}

static void end_job(fw_bucket *bucket) {
    fw_bucket_job *job = bucket->job;
    fw_backoff *backoff = &bucket->backoffs[bucket->kind];
    if (bucket->job_ok) {
        clear_failures(bucket);
    } else if (!job->is_alone && !fw_s3_is_cancelled(bucket->s3)) {
        if (!backoff->failures)
            fw_log("warning: %s: %s", kinds[bucket->kind].failure, job->failure.message);
        fw_back_off(backoff, MAX_BACKOFF_NS);
    }
    job->finish(job, bucket, bucket->job_ok);
    free(job);
    bucket->job = NULL;
}

static void start_job(fw_bucket *bucket) {
    for (size_t i = 0; i < FW_JOB_KINDS && !bucket->job && !fw_s3_is_cancelled(bucket->s3); i++) {
        bucket->kind = (bucket->kind + 1) % FW_JOB_KINDS;
        if (bucket->backoffs[bucket->kind].due_ns > fw_host_ns())
            continue;
        if (!(bucket->job = kinds[bucket->kind].make(bucket))) {
            clear_failures(bucket);
            continue;
        }
        bucket->job_is_done = false;
        if (uv_thread_create(&bucket->thread, run_job, bucket) != 0) {
            bucket->job_ok = fw_fail(&bucket->job->failure, "cannot start another thread");
            end_job(bucket);
        }
    }
}

void fw_bucket_tick(fw_bucket *bucket) {
    if (bucket)
        start_job(bucket);
}

void fw_bucket_poll(fw_bucket *bucket) {
    if (!bucket || !bucket->job || !bucket->job_is_done)
        return;
    uv_thread_join(&bucket->thread);
    end_job(bucket);
    start_job(bucket);
}

static void on_rest(void *context, const fw_catalogue_entry *entry) {
    fw_ledger_note(context, entry);
}

static bool before_pin(void *context, uint64_t id, bool pinned, fw_error *err) {
    fw_bucket *bucket = context;
    return bucket->is_following || fw_chores_add_pin(bucket, id, pinned, err);
}

static bool before_removal(void *context, const fw_catalogue_entry *entry, fw_error *err) {
    fw_bucket *bucket = context;
    uint64_t id = entry->overview.recording;
    const fw_local_copy *copy = fw_map_pointer(&bucket->copies, id);
    bool is_ours = !bucket->is_following && !(copy && copy->has_namesake);
    /* On a full disk there is no room for the chore, but a capture that never left can still go. */
    if (is_ours && !fw_chores_add_removal(bucket, &entry->overview, err) && entry->stored.bytes)
        return false;
    fw_ledger_drop(bucket, id);
    return true;
}

static fw_far_file *open_stored(void *context, uint64_t id, fw_error *err) {
    const fw_bucket *bucket = context;
    return fw_stored_file_open(bucket->s3, bucket->pages, id, err);
}

fw_bucket *fw_bucket_open(const fw_bucket_options *options, fw_error *err) {
    fw_s3_settings settings;
    if (!fw_s3_settings_read(&settings, options->store, options->endpoint, err)) {
        fw_s3_settings_free(&settings);
        return NULL;
    }
    fw_s3 *s3 = fw_s3_open(&settings, err);
    bool may_pass = false, answers = s3 && fw_s3_check(s3, &may_pass, err);
    if (!answers && !may_pass) {
        fw_s3_close(s3);
        return NULL;
    }
    if (!answers)
        fw_log("warning: recording goes on without the bucket for now: %s", err->message);
    fw_bucket *bucket = fw_alloc(sizeof *bucket);
    bucket->s3 = s3;
    bucket->pages = fw_page_cache_new();
    bucket->cache_bytes = options->cache_bytes ? options->cache_bytes : DEFAULT_CACHE_BYTES;
    return bucket;
}

bool fw_bucket_begin(fw_bucket *bucket, fw_sessions *sessions, const fw_session_list *all,
                     const char *data_directory, uv_async_t *changed, fw_error *err) {
    if (!bucket)
        return true;
    bucket->sessions = sessions;
    bucket->changed = changed;
    bucket->directory = fw_format("%s/bucket", data_directory);
    if (!fw_make_directory(bucket->directory, err))
        return false;
    fw_chores_load(bucket);
    for (size_t i = 0; i < all->count; i++)
        fw_ledger_note(bucket, &all->items[i].entry);
    fw_sessions_watch(sessions, &(fw_session_watcher){on_rest, before_pin, before_removal, bucket});
    fw_captures_set_far(fw_sessions_captures(sessions), open_stored, bucket);
    fw_log("captures go to %s at %s, and the last %s of them stay on this disk",
           fw_s3_settings_of(bucket->s3)->name, fw_s3_settings_of(bucket->s3)->url,
           fw_show_size(bucket->cache_bytes).text);
    start_job(bucket);
    return true;
}

void fw_bucket_stop(fw_bucket *bucket) {
    if (bucket)
        fw_s3_cancel(bucket->s3);
}

bool fw_bucket_is_busy(const fw_bucket *bucket) {
    return bucket && bucket->job;
}

void fw_bucket_close(fw_bucket *bucket) {
    if (!bucket)
        return;
    fw_map_free_all(&bucket->copies);
    fw_map_free_all(&bucket->stored);
    fw_map_free_all(&bucket->chores);
    fw_map_free_all(&bucket->refused);
    free(bucket->arrivals.items);
    free(bucket->vanished.items);
    free(bucket->directory);
    fw_page_cache_free(bucket->pages);
    fw_s3_close(bucket->s3);
    free(bucket);
}

bool fw_bucket_get_figures(const fw_bucket *bucket, fw_bucket_figures *figures) {
    if (!bucket)
        return false;
    fw_s3_traffic traffic = fw_s3_get_traffic(bucket->s3);
    *figures = (fw_bucket_figures){.is_up = is_up(bucket),
                                   .sessions = bucket->stored.count,
                                   .pending_changes = bucket->chores.count,
                                   .uploads = bucket->uploads,
                                   .requests = traffic.requests,
                                   .failures = traffic.failures,
                                   .sent_bytes = traffic.sent_bytes,
                                   .received_bytes = traffic.received_bytes};
    FW_MAP_EACH(slot, &bucket->copies) {
        const fw_local_copy *copy = slot->pointer;
        figures->cache_bytes += copy->bytes;
        if (copy->is_stored || fw_sessions_is_live(bucket->sessions, copy->id))
            continue;
        figures->backlog_sessions++;
        figures->backlog_bytes += copy->bytes;
    }
    return true;
}
