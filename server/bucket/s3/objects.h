/* Single objects and listings. Keys are under the bucket's prefix. */
#pragma once
#include "bucket/s3/client.h"

typedef struct {
    bool exists;
    uint64_t bytes;
    char etag[128];
} fw_s3_head;

/* A missing object is no failure, here or for a deletion. */
bool fw_s3_look(fw_s3 *s3, const char *key, fw_s3_head *head, fw_error *err);
bool fw_s3_delete(fw_s3 *s3, const char *key, fw_error *err);
/* `head`, which may be NULL, describes the new object. */
bool fw_s3_put(fw_s3 *s3, const char *key, const void *bytes, size_t size, fw_s3_head *head,
               fw_error *err);

/* Visits the objects in `folder` whose keys sort after `after`, which may be NULL. Adds the
 * requests that it took to `pages`. */
bool fw_s3_list(fw_s3 *s3, const char *folder, const char *after, fw_s3_object_visitor *visit,
                void *context, size_t *pages, fw_error *err);
/* Whether the bucket answers and can be listed. If not, `may_pass` says whether to keep trying. */
bool fw_s3_check(fw_s3 *s3, bool *may_pass, fw_error *err);
