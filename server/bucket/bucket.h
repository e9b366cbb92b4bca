/* A server's share in an S3 bucket: it uploads its own captures, lists and reads everyone's, and
 * keeps its disk as a cache. See docs/fleet.md. Loop thread only. All but the first accept NULL. */
#pragma once
#include "sessions/sessions.h"

typedef struct fw_bucket fw_bucket;

typedef struct {
    const char *store;    /* s3://BUCKET/PREFIX */
    const char *endpoint; /* NULL leaves it to the environment. */
    uint64_t cache_bytes; /* 0 for the default. */
} fw_bucket_options;

typedef struct {
    bool is_up; /* No kind of work failed at its last attempt. */
    uint64_t sessions, backlog_sessions, backlog_bytes, cache_bytes, pending_changes;
    uint64_t uploads, requests, failures, sent_bytes, received_bytes;
} fw_bucket_figures;

/* Fails if the bucket refuses it, but only warns if it does not answer. NULL on failure, with `err`
 * set. Then give it the sessions. */
fw_bucket *fw_bucket_open(const fw_bucket_options *options, fw_error *err);
/* `all` is the sessions as they are now. `changed` is sent when fw_bucket_poll() is due. */
bool fw_bucket_begin(fw_bucket *bucket, fw_sessions *sessions, const fw_session_list *all,
                     const char *data_directory, uv_async_t *changed, fw_error *err);
/* Once a second. */
void fw_bucket_tick(fw_bucket *bucket);
void fw_bucket_poll(fw_bucket *bucket);
/* Ends the requests under way, those of queries too. The next start takes up what is left. */
void fw_bucket_stop(fw_bucket *bucket);
bool fw_bucket_is_busy(const fw_bucket *bucket);
/* Once it is not busy, and the sessions are closed. */
void fw_bucket_close(fw_bucket *bucket);

/* False for NULL. */
bool fw_bucket_get_figures(const fw_bucket *bucket, fw_bucket_figures *figures);
