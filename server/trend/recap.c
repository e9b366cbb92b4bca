#include "trend/recap.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "model/limits.h"
#include "wire/message.h"

fw_day_text fw_recap_day(int64_t started_unix_ns) {
    fw_day_text day;
    FW_TEXT_SET(day.text, fw_show_date(FW_MAX(started_unix_ns, 0)).text);
    return day;
}

char *fw_recap_path(uint64_t id, int64_t started_unix_ns) {
    return fw_format(FW_RECAP_FOLDER "/date=%s/%s" FW_RECAP_EXTENSION,
                     fw_recap_day(started_unix_ns).text, fw_recording_id_show(id).text);
}

static fw_sparkline sparkline_of(const fw_json_value *columns, uint64_t frames) {
    size_t count = FW_MIN(fw_json_length(columns), FW_SPARKLINE_COLUMNS);
    fw_sparkline line = {frames};
    if (fw_sparkline_columns(&line) != count)
        line.frames = count;
    for (size_t i = 0; i < count; i++) {
        uint64_t ns;
        if (fw_parse_count(fw_json_as_text(fw_json_item(columns, i)), INT64_MAX, &ns))
            line.worst_ns[i] = (int64_t)ns;
    }
    return line;
}

static bool check_numbers(const fw_json_value *recap, fw_error *err) {
    static const char *const counts[] = {"duration_ns", "frames", "zones", "lost_events", "bytes"};
    for (size_t i = 0; i < FW_COUNT(counts); i++)
        if (!fw_json_is_int(fw_json_member(recap, counts[i])) ||
            fw_json_get_int(recap, counts[i]) < 0)
            return fw_fail(err, "the summary's '%s' is missing, or is no count", counts[i]);
    return (fw_json_is_int(fw_json_member(recap, "started_unix_ns")) &&
            fw_time_is_valid(fw_json_get_int(recap, "started_unix_ns"))) ||
           fw_fail(err, "the summary's 'started_unix_ns' is missing, or is no time");
}

static bool read_entry(const fw_json_value *recap, fw_catalogue_entry *entry, fw_error *err) {
    int64_t version = fw_json_get_int(recap, "version");
    if (version < 1)
        return fw_fail(err, "it is not a summary: it has no 'version'");
    if (version > FW_RECAP_VERSION)
        return fw_fail(err,
                       "the summary's version, %" PRId64 ", is newer than %d: upgrade the server",
                       version, FW_RECAP_VERSION);
    uint64_t id = fw_recording_id_parse(fw_json_get_text(recap, "id"));
    if (!id)
        return fw_fail(err, "the summary's 'id' is not a session's");
    const char *state = fw_json_get_text(recap, "state");
    bool is_finished = strcmp(state, "finished") == 0;
    if (!is_finished && strcmp(state, "interrupted") != 0)
        return fw_fail(err, "the summary's 'state' is neither finished nor interrupted");
    if (!check_numbers(recap, err))
        return false;
    *entry = (fw_catalogue_entry){
        .overview = {.recording = id,
                     .complete = is_finished,
                     .started_unix_ns = fw_json_get_int(recap, "started_unix_ns"),
                     .duration_ns = fw_time_clamp(fw_json_get_int(recap, "duration_ns")),
                     .frames = (uint64_t)fw_json_get_int(recap, "frames"),
                     .zones = (uint64_t)fw_json_get_int(recap, "zones"),
                     .lost_events = (uint64_t)fw_json_get_int(recap, "lost_events"),
                     .bytes = (uint64_t)fw_json_get_int(recap, "bytes"),
                     .ring = fw_recording_id_parse(fw_json_get_text(recap, "ring"))},
        .state = is_finished ? FW_FINISHED : FW_INTERRUPTED};
    fw_overview *overview = &entry->overview;
    overview->sparkline = sparkline_of(fw_json_member(recap, "sparkline"), overview->frames);
    FW_TEXT_SET(entry->name, fw_json_get_text(recap, "name"));
    FW_TEXT_SET(overview->agent, fw_json_get_text(recap, "agent"));
    FW_TEXT_SET(overview->process, fw_json_get_text(recap, "process"));
    FW_TEXT_SET(overview->reason, fw_json_get_text(recap, "reason"));
    return true;
}

bool fw_recap_is_whole(const void *line, size_t size) {
    return size && size <= FW_MAX_RECAP_BYTES && !memchr(line, 0, size) &&
           memchr(line, '\n', size) == (const char *)line + size - 1;
}

fw_json_value *fw_recap_parse(const void *line, size_t size, fw_catalogue_entry *entry,
                              fw_error *err) {
    if (!fw_recap_is_whole(line, size)) {
        fw_error_set(err, "a summary is one line of text, with its newline, of at most %s",
                     fw_show_size(FW_MAX_RECAP_BYTES).text);
        return NULL;
    }
    fw_buffer text = {0};
    fw_put_bytes(&text, line, size);
    fw_json_value *recap = fw_json_parse(fw_buffer_text(&text), err);
    fw_buffer_free(&text);
    if (recap && read_entry(recap, entry, err))
        return recap;
    fw_json_release(recap);
    return NULL;
}

bool fw_recap_read_entry(const void *line, size_t size, fw_catalogue_entry *entry, fw_error *err) {
    fw_json_value *recap = fw_recap_parse(line, size, entry, err);
    bool ok = recap != NULL;
    fw_json_release(recap);
    return ok;
}
