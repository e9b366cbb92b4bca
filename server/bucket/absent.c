/* In place of the rest of this folder, in a build without S3. No bucket can be opened there. */
#include "bucket/bucket.h"

fw_bucket *fw_bucket_open(const fw_bucket_options *options, fw_error *err) {
    (void)options;
    fw_error_set(err, "this framewake was built without S3: --store needs a Linux build with "
                      "libcurl 7.87 or later and expat");
    return NULL;
}

bool fw_bucket_begin(fw_bucket *bucket, fw_sessions *sessions, const fw_session_list *all,
                     const char *data_directory, uv_async_t *changed, fw_error *err) {
    (void)bucket, (void)sessions, (void)all, (void)data_directory, (void)changed, (void)err;
    return true;
}

void fw_bucket_tick(fw_bucket *bucket) {
    (void)bucket;
}

void fw_bucket_poll(fw_bucket *bucket) {
    (void)bucket;
}

void fw_bucket_stop(fw_bucket *bucket) {
    (void)bucket;
}

bool fw_bucket_is_busy(const fw_bucket *bucket) {
    (void)bucket;
    return false;
}

void fw_bucket_close(fw_bucket *bucket) {
    (void)bucket;
}

bool fw_bucket_get_figures(const fw_bucket *bucket, fw_bucket_figures *figures) {
    (void)bucket, (void)figures;
    return false;
}
