#include "store/catalogue.h"

#include "base/text.h"
#include "store/database.h"

#define COLUMNS                                                                                    \
    "id, agent, process, state, resumable, stop_wanted, started_unix_ns, duration_ns, frames, "    \
    "zones, lost_events, bytes, reason, ring, name, sparkline, stored_bytes, capture_tag, "        \
    "summary_tag, written_unix_ns, is_foreign"

/* The order of COLUMNS. */
enum {
    ID,
    AGENT,
    PROCESS,
    STATE,
    RESUMABLE,
    STOP,
    STARTED,
    DURATION,
    FRAMES,
    ZONES,
    LOST,
    BYTES,
    REASON,
    RING,
    NAME,
    SPARKLINE,
    STORED_BYTES,
    CAPTURE_TAG,
    SUMMARY_TAG,
    WRITTEN,
    FOREIGN
};
enum { PUT, REMOVE, GET, LIST, LIST_RING, LIST_OWN, LIST_NEWEST, SUM, STATEMENTS };

static const char set_up[] =
    "PRAGMA cache_size = -512;"
    "CREATE TABLE IF NOT EXISTS sessions (id INTEGER PRIMARY KEY, agent TEXT, process TEXT,"
    " state INTEGER, resumable INTEGER, stop_wanted INTEGER, started_unix_ns INTEGER,"
    " duration_ns INTEGER, frames INTEGER, zones INTEGER, lost_events INTEGER, bytes INTEGER,"
    " reason TEXT, ring INTEGER)";

/* Adding a column fails, harmlessly, once it has been done. On a full disk it does without the
 * indexes, of which the last spares the metrics from reading whole rows. */
static const char *const extras[] = {
    "ALTER TABLE sessions ADD name TEXT",
    "ALTER TABLE sessions ADD sparkline BLOB",
    "ALTER TABLE sessions ADD stored_bytes INTEGER",
    "ALTER TABLE sessions ADD capture_tag INTEGER",
    "ALTER TABLE sessions ADD summary_tag INTEGER",
    "ALTER TABLE sessions ADD written_unix_ns INTEGER",
    "ALTER TABLE sessions ADD is_foreign INTEGER",
    "CREATE INDEX IF NOT EXISTS by_ring ON sessions (ring)",
    "CREATE INDEX IF NOT EXISTS by_owner ON sessions (is_foreign)",
    "CREATE INDEX IF NOT EXISTS by_start ON sessions (started_unix_ns, state, bytes, lost_events)",
};

static const char *const statement_texts[STATEMENTS] = {
    [PUT] = ("REPLACE INTO sessions (" COLUMNS
             ") VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"),
    [REMOVE] = "DELETE FROM sessions WHERE id = ?",
    [GET] = ("SELECT " COLUMNS " FROM sessions WHERE id = ?"),
    [LIST] = ("SELECT " COLUMNS " FROM sessions"),
    [LIST_RING] = ("SELECT " COLUMNS " FROM sessions WHERE ring = ?"),
    [LIST_OWN] = ("SELECT " COLUMNS " FROM sessions WHERE is_foreign = 0 OR is_foreign IS NULL"),
    [LIST_NEWEST] =
        ("SELECT " COLUMNS " FROM sessions ORDER BY started_unix_ns DESC, id DESC LIMIT ?"),
    [SUM] = "SELECT state, bytes, lost_events FROM sessions",
};

struct fw_catalogue {
    fw_database database;
};

void fw_catalogue_close(fw_catalogue *catalogue) {
    if (catalogue)
        fw_database_close(&catalogue->database);
    free(catalogue);
}

fw_catalogue *fw_catalogue_open(const char *path, fw_error *err) {
    static const fw_database_plan plan = {"captures",       set_up,          extras,
                                          FW_COUNT(extras), statement_texts, STATEMENTS};
    fw_catalogue *catalogue = fw_alloc(sizeof *catalogue);
    if (fw_database_open(&catalogue->database, path, &plan, err))
        return catalogue;
    free(catalogue);
    return NULL;
}

static bool change(fw_catalogue *catalogue, sqlite3_stmt *statement, fw_error *err) {
    bool ok =
        sqlite3_step(statement) == SQLITE_DONE ||
        fw_fail(err, "cannot write the catalogue: %s", sqlite3_errmsg(catalogue->database.handle));
    sqlite3_reset(statement);
    return ok;
}

bool fw_catalogue_put(fw_catalogue *catalogue, const fw_catalogue_entry *entry, fw_error *err) {
    const fw_overview *overview = &entry->overview;
    const int64_t numbers[] = {[ID] = (int64_t)overview->recording,
                               [STATE] = entry->state,
                               [RESUMABLE] = entry->resumable,
                               [STOP] = entry->stop_wanted,
                               [STARTED] = overview->started_unix_ns,
                               [DURATION] = overview->duration_ns,
                               [FRAMES] = (int64_t)overview->frames,
                               [ZONES] = (int64_t)overview->zones,
                               [LOST] = (int64_t)overview->lost_events,
                               [BYTES] = (int64_t)overview->bytes,
                               [RING] = (int64_t)overview->ring,
                               [STORED_BYTES] = (int64_t)entry->stored.bytes,
                               [CAPTURE_TAG] = (int64_t)entry->stored.capture_tag,
                               [SUMMARY_TAG] = (int64_t)entry->stored.summary_tag,
                               [WRITTEN] = entry->stored.written_unix_ns,
                               [FOREIGN] = entry->stored.is_foreign};
    sqlite3_stmt *put = catalogue->database.statements[PUT];
    for (int i = 0; i < (int)FW_COUNT(numbers); i++)
        sqlite3_bind_int64(put, i + 1, numbers[i]);
    sqlite3_bind_text(put, AGENT + 1, overview->agent, -1, SQLITE_STATIC);
    sqlite3_bind_text(put, PROCESS + 1, overview->process, -1, SQLITE_STATIC);
    sqlite3_bind_text(put, REASON + 1, overview->reason, -1, SQLITE_STATIC);
    sqlite3_bind_text(put, NAME + 1, entry->name, -1, SQLITE_STATIC);
    fw_buffer sparkline = {0};
    fw_put_sparkline(&sparkline, &overview->sparkline);
    sqlite3_bind_blob(put, SPARKLINE + 1, sparkline.data, (int)sparkline.size, free);
    return change(catalogue, put, err);
}

bool fw_catalogue_remove(fw_catalogue *catalogue, uint64_t recording, fw_error *err) {
    sqlite3_bind_int64(catalogue->database.statements[REMOVE], 1, (int64_t)recording);
    return change(catalogue, catalogue->database.statements[REMOVE], err);
}

static fw_session_state state_in(sqlite3_stmt *row, int column) {
    int state = sqlite3_column_int(row, column);
    return state == FW_FINISHED || state == FW_INTERRUPTED ? state : FW_RECORDING;
}

static fw_catalogue_entry entry_of(sqlite3_stmt *row) {
    fw_session_state state = state_in(row, STATE);
    fw_catalogue_entry entry = {
        .overview = {.recording = (uint64_t)sqlite3_column_int64(row, ID),
                     .complete = state == FW_FINISHED,
                     .started_unix_ns = sqlite3_column_int64(row, STARTED),
                     .duration_ns = sqlite3_column_int64(row, DURATION),
                     .frames = (uint64_t)sqlite3_column_int64(row, FRAMES),
                     .zones = (uint64_t)sqlite3_column_int64(row, ZONES),
                     .lost_events = (uint64_t)sqlite3_column_int64(row, LOST),
                     .bytes = (uint64_t)sqlite3_column_int64(row, BYTES),
                     .ring = (uint64_t)sqlite3_column_int64(row, RING)},
        .state = state,
        .resumable = sqlite3_column_int(row, RESUMABLE),
        .stop_wanted = sqlite3_column_int(row, STOP),
        .stored = {(uint64_t)sqlite3_column_int64(row, STORED_BYTES),
                   (uint64_t)sqlite3_column_int64(row, CAPTURE_TAG),
                   (uint64_t)sqlite3_column_int64(row, SUMMARY_TAG),
                   sqlite3_column_int64(row, WRITTEN), sqlite3_column_int(row, FOREIGN)}};
    FW_TEXT_SET(entry.overview.agent, (const char *)sqlite3_column_text(row, AGENT));
    FW_TEXT_SET(entry.overview.process, (const char *)sqlite3_column_text(row, PROCESS));
    FW_TEXT_SET(entry.overview.reason, (const char *)sqlite3_column_text(row, REASON));
    FW_TEXT_SET(entry.name, (const char *)sqlite3_column_text(row, NAME));
    fw_reader sparkline = {sqlite3_column_blob(row, SPARKLINE)};
    sparkline.size = (size_t)sqlite3_column_bytes(row, SPARKLINE);
    entry.overview.sparkline = fw_read_sparkline(&sparkline);
    return entry;
}

bool fw_catalogue_get(fw_catalogue *catalogue, uint64_t recording, fw_catalogue_entry *entry) {
    sqlite3_stmt *get = catalogue->database.statements[GET];
    sqlite3_bind_int64(get, 1, (int64_t)recording);
    bool found = sqlite3_step(get) == SQLITE_ROW;
    if (found)
        *entry = entry_of(get);
    sqlite3_reset(get);
    return found;
}

void fw_catalogue_list(fw_catalogue *catalogue, fw_catalogue_filter filter,
                       fw_catalogue_entries *entries) {
    sqlite3_stmt *list = catalogue->database.statements[filter.ring     ? LIST_RING
                                                        : filter.is_own ? LIST_OWN
                                                        : filter.limit  ? LIST_NEWEST
                                                                        : LIST];
    if (sqlite3_bind_parameter_count(list))
        sqlite3_bind_int64(list, 1, (int64_t)(filter.ring ? filter.ring : filter.limit));
    while (sqlite3_step(list) == SQLITE_ROW)
        FW_PUSH(*entries, entry_of(list));
    sqlite3_reset(list);
}

fw_catalogue_totals fw_catalogue_sum(fw_catalogue *catalogue) {
    fw_catalogue_totals totals = {0};
    sqlite3_stmt *sum = catalogue->database.statements[SUM];
    while (sqlite3_step(sum) == SQLITE_ROW) {
        totals.in_state[state_in(sum, 0)]++;
        totals.bytes += (uint64_t)sqlite3_column_int64(sum, 1);
        totals.lost_events += (uint64_t)sqlite3_column_int64(sum, 2);
    }
    sqlite3_reset(sum);
    return totals;
}
