/* A summary from another server. What is read of it can be written and read again, indexed and
 * added up. So can a gist from a damaged index. */
#include "support/fuzz.h"
#include "trend/recap.h"
#include "trend/tally.h"

int LLVMFuzzerInitialize(FW_FUZZ_ARGUMENTS) {
    static const uint8_t facts[] = {6, 2,  'k', 0, 2, 'v', 0,       /* A label. */
                                    8, 2,  'k', 0, 2, 't', 0, 1, 9, /* A cause. */
                                    5, 9,  0,   2, 0, 3,            /* The histogram. */
                                    3, 27, 9,   9, 1, 9,   2, 1, 0};
    fw_fuzz_seed(*argv, facts, sizeof facts);
    return 0;
}

/* Twice, so that the sums may overflow. */
static bool add_up(const fw_buffer *facts, const fw_buffer *zones) {
    fw_scanned recording = {&(fw_recap_head){1}};
    if (!fw_gist_unpack(facts, &recording.gist))
        return false;
    fw_trend_tally tally = {0};
    for (int i = 0; i < 2; i++) {
        fw_trend_tally_add(&tally, &recording);
        const char *name;
        for (fw_reader all = fw_reader_of(zones->data, zones->size), figures;
             fw_next_zone(&all, &name, &figures);) {
            fw_gist_zone zone = fw_read_zone_figures(figures);
            fw_trend_tally_add_zone(&tally, &recording.gist, &zone);
        }
    }
    fw_buffer text = {0};
    fw_json *json = fw_json_new(&text);
    fw_json_object(json, NULL);
    fw_json_text(json, "value", fw_scanned_label(&recording, "gpu"));
    fw_trend_tally_write(&tally, json);
    fw_json_end(json);
    fw_json_free(json);
    fw_json_value *answer = fw_json_parse(fw_buffer_text(&text), &(fw_error){""});
    FW_REQUIRE(fw_json_get_int(answer, "recordings") == 2);
    fw_json_release(answer);
    fw_buffer_free(&text);
    fw_trend_tally_free(&tally);
    return true;
}

static void require_round_trip(const fw_catalogue_entry *entry) {
    fw_buffer line = {0};
    fw_recap_make_bare(entry, "", &line);
    fw_catalogue_entry again;
    fw_error err;
    FW_REQUIRE(fw_recap_read_entry(line.data, line.size, &again, &err));
    const fw_overview *a = &entry->overview, *b = &again.overview;
    FW_REQUIRE(a->recording == b->recording && a->started_unix_ns == b->started_unix_ns &&
               a->bytes == b->bytes && a->ring == b->ring && entry->state == again.state &&
               memcmp(&a->sparkline, &b->sparkline, sizeof a->sparkline) == 0);
    fw_buffer_free(&line);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fw_buffer damaged = {0};
    fw_put_bytes(&damaged, data, size);
    add_up(&damaged, &damaged);
    fw_buffer_free(&damaged);
    fw_catalogue_entry entry;
    fw_error err = {""};
    fw_json_value *recap = fw_recap_parse(data, size, &entry, &err);
    FW_REQUIRE(recap || *err.message);
    if (!recap)
        return 0;
    require_round_trip(&entry);
    char *path = fw_recap_path(entry.overview.recording, entry.overview.started_unix_ns);
    FW_REQUIRE(strlen(path) == strlen("summaries/date=2026-01-31/0123456789ab.jsonl"));
    free(path);
    fw_packed_gist packed = {0};
    fw_gist_pack(recap, &entry, &packed);
    FW_REQUIRE(!packed.facts.size || add_up(&packed.facts, &packed.zones));
    fw_packed_gist_free(&packed);
    fw_json_release(recap);
    return 0;
}
