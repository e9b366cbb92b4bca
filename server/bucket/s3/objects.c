#include "bucket/s3/objects.h"

#include <string.h>

#include "base/map.h"
#include "base/text.h"

enum { CHECK_SECONDS = 5, MAX_PAGES = 10000 };

static bool send_one(fw_s3 *s3, fw_s3_request *request, fw_error *err) {
    bool ok = fw_s3_send(s3, request, 1, err);
    fw_buffer_free(&request->body);
    return ok;
}

typedef struct {
    const char *key;
    bool is_listed;
} search;

static void note_match(void *context, const fw_s3_object *object) {
    search *wanted = context;
    wanted->is_listed |= strcmp(object->key, wanted->key) == 0;
}

/* The refusal of a HEAD has no body to name its cause, and AWS may refuse one for a missing object
 * if the right to list is limited to a prefix. A listing settles both. */
static bool is_unlisted(fw_s3 *s3, const char *key, fw_error *err) {
    search wanted = {key};
    size_t pages = 0;
    return fw_s3_list(s3, key, NULL, note_match, &wanted, &pages, err) && !wanted.is_listed;
}

bool fw_s3_look(fw_s3 *s3, const char *key, fw_s3_head *head, fw_error *err) {
    fw_s3_request request = {"HEAD", key};
    bool exists = send_one(s3, &request, err);
    *head = (fw_s3_head){exists, request.object_bytes};
    FW_TEXT_SET(head->etag, request.etag);
    return exists || fw_s3_is_missing(&request) ||
           ((request.status == 400 || request.status == 403) && is_unlisted(s3, key, err));
}

bool fw_s3_delete(fw_s3 *s3, const char *key, fw_error *err) {
    fw_s3_request request = {"DELETE", key};
    return send_one(s3, &request, err) || fw_s3_is_missing(&request);
}

bool fw_s3_put(fw_s3 *s3, const char *key, const void *bytes, size_t size, fw_s3_head *head,
               fw_error *err) {
    fw_s3_request request = {"PUT", key, .bytes = bytes, .size = size,
                             .md5 = fw_md5_of(bytes, size)};
    bool ok = send_one(s3, &request, err);
    if (head) {
        *head = (fw_s3_head){ok, size};
        FW_TEXT_SET(head->etag, request.etag);
    }
    return ok;
}

typedef struct {
    fw_s3 *s3;
    const char *folder, *after;
    fw_s3_object_visitor *visit;
    void *context;
    fw_s3_answer answer;
    fw_s3_request request;
} listing;

static void visit_under_prefix(void *context, const fw_s3_object *object) {
    const listing *list = context;
    const char *prefix = fw_s3_settings_of(list->s3)->prefix;
    if (!list->visit || !fw_starts_with(object->key, prefix))
        return;
    fw_s3_object relative = *object;
    FW_TEXT_SET(relative.key, object->key + strlen(prefix));
    list->visit(list->context, &relative);
}

static void put_key_option(fw_buffer *query, const listing *list, const char *name,
                           const char *key) {
    fw_put_format(query, "&%s=", name);
    fw_s3_put_encoded(query, fw_s3_settings_of(list->s3)->prefix, "");
    fw_s3_put_encoded(query, key, "");
}

static bool read_page(listing *list, unsigned max_keys, fw_error *err) {
    fw_buffer query = {0};
    if (*list->answer.next_page) {
        fw_put_text(&query, "continuation-token=");
        fw_s3_put_encoded(&query, list->answer.next_page, "");
        fw_put_text(&query, "&");
    }
    fw_put_format(&query, "list-type=2&max-keys=%u", max_keys);
    put_key_option(&query, list, "prefix", list->folder);
    if (list->after && !*list->answer.next_page)
        put_key_option(&query, list, "start-after", list->after);
    list->request.method = "GET";
    list->request.query = fw_buffer_text(&query);
    bool ok = fw_s3_send(list->s3, &list->request, 1, err);
    if (ok &&
        !(fw_s3_read_answer(&list->request.body, &list->answer, visit_under_prefix, list, err) &&
          (strcmp(list->answer.kind, "ListBucketResult") == 0 ||
           fw_fail(err, "the answer is not a listing of a bucket")))) {
        fw_error_prefix(err, fw_s3_settings_of(list->s3)->url);
        ok = false;
    }
    fw_buffer_free(&list->request.body);
    fw_buffer_free(&query);
    return ok;
}

bool fw_s3_list(fw_s3 *s3, const char *folder, const char *after, fw_s3_object_visitor *visit,
                void *context, size_t *pages, fw_error *err) {
    listing list = {s3, folder, after, visit, context};
    for (size_t page = 0; page < MAX_PAGES; page++) {
        uint64_t asked = fw_hash_text(0, list.answer.next_page);
        ++*pages;
        if (!read_page(&list, 1000, err))
            return false;
        if (!list.answer.is_truncated)
            return true;
        if (!*list.answer.next_page || fw_hash_text(0, list.answer.next_page) == asked)
            return fw_fail(err, "the listing of %s stops part-way", fw_s3_settings_of(s3)->name);
    }
    return fw_fail(err, "the listing of %s has over %d pages: use a prefix for each team or year",
                   fw_s3_settings_of(s3)->name, MAX_PAGES);
}

bool fw_s3_check(fw_s3 *s3, bool *may_pass, fw_error *err) {
    listing list = {s3, "summaries/", .request.seconds = CHECK_SECONDS};
    bool ok = read_page(&list, 1, err);
    *may_pass = fw_s3_is_passing(&list.request);
    return ok;
}
