/* What a bucket sends, the keys in it, an upload's journal, and a chore. */
#include <string.h>

#include "base/file.h"
#include "bucket/layout.h"
#include "bucket/s3/answer.h"
#include "bucket/s3/journal.h"
#include "bucket/state.h"
#include "support/fuzz.h"
#include "trend/recap.h"

static void check_key(const char *key) {
    int64_t day_ns;
    uint64_t id = fw_id_of_pin_key(key);
    FW_REQUIRE(!id || strlen(fw_pin_key(id).text) == strlen(key));
    if (!(id = fw_id_of_summary_key(key, &day_ns)))
        return;
    char *again = fw_recap_path(id, day_ns);
    FW_REQUIRE(strcmp(again, key) == 0);
    free(again);
}

static void check_object(void *context, const fw_s3_object *object) {
    (void)context;
    FW_REQUIRE(object->modified_unix_ns >= 0 && fw_tag_of(object->etag));
    check_key(object->key);
}

/* One that is read becomes a job, and goes once that is done. Any other stays. */
static void check_chore(const uint8_t *data, size_t size) {
    static const char name[] = "000000000001.chore";
    fw_bucket bucket = {.directory = (char[]){"."}};
    fw_fuzz_enter_scratch();
    fw_fuzz_put_file(bucket.directory, name, data, size);
    fw_chores_load(&bucket);
    fw_bucket_job *job = fw_next_chore(&bucket);
    FW_REQUIRE(job || !fw_chores_will_remove(&bucket, 1));
    if (job)
        job->finish(job, &bucket, true);
    FW_REQUIRE(!bucket.chores.count && fw_file_exists(name) == !job);
    free(job);
    fw_map_free(&bucket.chores);
    fw_fuzz_leave_scratch();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fw_buffer text = {0};
    fw_put_bytes(&text, data, size);
    fw_s3_answer answer;
    fw_error err;
    FW_REQUIRE(!fw_s3_read_answer(&text, &answer, check_object, NULL, &err) || *answer.kind);
    check_key(fw_buffer_text(&text));
    fw_s3_journal journal;
    FW_REQUIRE(!fw_s3_journal_parse(&journal, fw_buffer_text(&text)) || *journal.upload_id);
    fw_s3_journal_free(&journal);
    fw_buffer_free(&text);
    if (size && *data == '{') /* A file is slow, and json_fuzz tries what is no object. */
        check_chore(data, size);
    return 0;
}
