/* Pins and removals take effect here at once, and reach the bucket when it can be reached. Each
 * session with such a change has a small file until then. */
#include "base/file.h"
#include "base/json.h"
#include "base/log.h"
#include "bucket/layout.h"
#include "bucket/s3/multipart.h"
#include "bucket/state.h"
#include "sessions/recovery.h"
#include "trend/recap.h"

enum { VERSION = 1, MAX_CHORE_BYTES = 1024 };

static const char extension[] = ".chore";

typedef struct {
    bool pin, unpin, remove;
    int64_t started_unix_ns; /* For the key of the summary to remove. */
    uint64_t changes;
} chore;

typedef struct {
    fw_bucket_job job;
    uint64_t id;
    chore todo;
    char *journal_path;
    bool is_spared;
} chore_job;

static char *path_of(const fw_bucket *bucket, uint64_t id) {
    return fw_format("%s/%s%s", bucket->directory, fw_recording_id_show(id).text, extension);
}

static void load(void *context, const char *name) {
    fw_bucket *bucket = context;
    uint64_t id = fw_recording_of_file(name, extension);
    char *path = path_of(bucket, id);
    fw_buffer text = {0};
    fw_error ignored;
    fw_json_value *json = id && fw_read_file(AT_FDCWD, path, MAX_CHORE_BYTES, &text)
                              ? fw_json_parse(fw_buffer_text(&text), &ignored)
                              : NULL;
    if (fw_json_get_int(json, "version") == VERSION)
        *(chore *)fw_map_entry(&bucket->chores, id, sizeof(chore)) =
            (chore){fw_json_get_bool(json, "pin"), fw_json_get_bool(json, "unpin"),
                    fw_json_get_bool(json, "remove"), fw_json_get_int(json, "started_unix_ns")};
    else if (id)
        fw_log("warning: %s cannot be read, so its pin or removal is not passed on", path);
    fw_json_release(json);
    fw_buffer_free(&text);
    free(path);
}

void fw_chores_load(fw_bucket *bucket) {
    fw_list_directory(AT_FDCWD, bucket->directory, load, bucket);
}

static chore chore_for(const fw_bucket *bucket, uint64_t id) {
    const chore *waiting = fw_map_pointer(&bucket->chores, id);
    return waiting ? *waiting : (chore){0};
}

static bool save(fw_bucket *bucket, uint64_t id, chore todo, fw_error *err) {
    fw_buffer text = {0};
    fw_json *json = fw_json_new(&text);
    fw_json_object(json, NULL);
    fw_json_int(json, "version", VERSION);
    fw_json_bool(json, "pin", todo.pin);
    fw_json_bool(json, "unpin", todo.unpin);
    fw_json_bool(json, "remove", todo.remove);
    fw_json_int(json, "started_unix_ns", todo.started_unix_ns);
    fw_json_end(json);
    fw_json_free(json);
    char *path = path_of(bucket, id);
    bool ok = fw_write_private_file(path, text.data, text.size, err);
    free(path);
    fw_buffer_free(&text);
    if (!ok)
        return false;
    fw_sync_directory(bucket->directory);
    todo.changes++;
    *(chore *)fw_map_entry(&bucket->chores, id, sizeof todo) = todo;
    return true;
}

bool fw_chores_add_pin(fw_bucket *bucket, uint64_t id, bool pinned, fw_error *err) {
    return save(bucket, id, (chore){pinned, !pinned, .changes = chore_for(bucket, id).changes},
                err);
}

bool fw_chores_add_removal(fw_bucket *bucket, const fw_overview *overview, fw_error *err) {
    chore todo = chore_for(bucket, overview->recording);
    todo.remove = true;
    todo.started_unix_ns = overview->started_unix_ns;
    return save(bucket, overview->recording, todo, err);
}

bool fw_chores_will_remove(const fw_bucket *bucket, uint64_t id) {
    return chore_for(bucket, id).remove;
}

/* The summary goes before the capture, so that nothing is listed which cannot be read. */
static bool remove_objects(chore_job *self, fw_s3 *s3, fw_error *err) {
    fw_s3_head pin;
    if (!fw_s3_look(s3, fw_pin_key(self->id).text, &pin, err))
        return false;
    if ((self->is_spared = pin.exists))
        return true;
    fw_key capture = fw_capture_key(self->id);
    char *summary = fw_recap_path(self->id, self->todo.started_unix_ns);
    bool ok = fw_s3_put(s3, fw_removal_key(self->id).text, "", 0, NULL, err) &&
              fw_s3_delete(s3, summary, err) && fw_s3_delete(s3, capture.text, err) &&
              fw_s3_upload_abort(s3, capture.text, self->journal_path, err);
    free(summary);
    return ok;
}

static bool run(fw_bucket_job *job, fw_s3 *s3, fw_error *err) {
    chore_job *self = (chore_job *)job;
    fw_key pin = fw_pin_key(self->id);
    return (!self->todo.pin || fw_s3_put(s3, pin.text, "", 0, NULL, err)) &&
           (!self->todo.unpin || fw_s3_delete(s3, pin.text, err)) &&
           (!self->todo.remove || remove_objects(self, s3, err));
}

static void finish(fw_bucket_job *job, fw_bucket *bucket, bool ok) {
    chore_job *self = (chore_job *)job;
    chore *waiting = fw_map_pointer(&bucket->chores, self->id);
    free(self->journal_path);
    if (!ok || waiting->changes != self->todo.changes)
        return;
    if (self->is_spared)
        fw_log("warning: recording %s stays in the bucket: another server has pinned it",
               fw_recording_id_show(self->id).text);
    char *path = path_of(bucket, self->id);
    fw_remove_file(path);
    free(path);
    fw_map_remove(&bucket->chores, self->id);
    free(waiting);
}

fw_bucket_job *fw_next_chore(fw_bucket *bucket) {
    /* Pins go first: credentials that may not delete would otherwise hold them up for good. */
    const fw_map_slot *next = NULL;
    FW_MAP_EACH(slot, &bucket->chores) {
        if (!next || ((const chore *)slot->pointer)->pin)
            next = slot;
    }
    if (!next)
        return NULL;
    chore_job *self = fw_alloc(sizeof *self);
    *self = (chore_job){{run, finish},
                        next->key,
                        *(const chore *)next->pointer,
                        fw_journal_path(bucket->directory, next->key)};
    return &self->job;
}
