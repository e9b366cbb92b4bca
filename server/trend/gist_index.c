#include "trend/gist_index.h"

#include "store/database.h"

enum { PUT, HEAD, FACTS, FACTS_AND_ZONES, REMOVE, LIST, STATEMENTS };

/* A row for each zone would make a summary cost hundreds of scattered writes. */
static const char set_up[] =
    "PRAGMA cache_size = -256;"
    "CREATE TABLE IF NOT EXISTS gists (id INTEGER PRIMARY KEY, stamp INTEGER, version INTEGER,"
    " capture_bytes INTEGER, started_unix_ns INTEGER, facts BLOB, zones BLOB)";

static const char *const statement_texts[STATEMENTS] = {
    [PUT] = "REPLACE INTO gists VALUES (?, ?, ?, ?, ?, ?, ?)",
    [HEAD] = ("SELECT capture_bytes, started_unix_ns FROM gists"
              " WHERE id = ? AND stamp = ? AND version = ?"),
    [FACTS] = "SELECT facts, NULL FROM gists WHERE id = ?",
    [FACTS_AND_ZONES] = "SELECT facts, zones FROM gists WHERE id = ?",
    [REMOVE] = "DELETE FROM gists WHERE id = ?",
    [LIST] = "SELECT id FROM gists",
};

struct fw_gist_index {
    fw_database database;
};

void fw_gist_index_close(fw_gist_index *index) {
    if (index)
        fw_database_close(&index->database);
    free(index);
}

fw_gist_index *fw_gist_index_open(const char *path, fw_error *err) {
    static const fw_database_plan plan = {"summaries", set_up, .statements = statement_texts,
                                          STATEMENTS};
    fw_gist_index *index = fw_alloc(sizeof *index);
    if (fw_database_open(&index->database, path, &plan, err))
        return index;
    free(index);
    return NULL;
}

static sqlite3_stmt *bound(fw_gist_index *index, int which, const uint64_t *numbers, size_t count) {
    sqlite3_stmt *statement = index->database.statements[which];
    for (size_t i = 0; i < count; i++)
        sqlite3_bind_int64(statement, (int)i + 1, (int64_t)numbers[i]);
    return statement;
}

bool fw_gist_index_put(fw_gist_index *index, const fw_recap_head *head, uint64_t stamp,
                       const fw_packed_gist *gist, fw_error *err) {
    const uint64_t numbers[] = {head->id, stamp, FW_GIST_VERSION, head->capture_bytes,
                                (uint64_t)head->started_unix_ns};
    sqlite3_stmt *put = bound(index, PUT, numbers, FW_COUNT(numbers));
    int facts = FW_COUNT(numbers) + 1;
    sqlite3_bind_blob(put, facts, gist->facts.data, (int)gist->facts.size, SQLITE_STATIC);
    sqlite3_bind_blob(put, facts + 1, gist->zones.data, (int)gist->zones.size, SQLITE_STATIC);
    bool ok = sqlite3_step(put) == SQLITE_DONE ||
              fw_fail(err, "cannot index the summary: %s", sqlite3_errmsg(index->database.handle));
    sqlite3_reset(put);
    return ok;
}

bool fw_gist_index_head(fw_gist_index *index, uint64_t id, uint64_t stamp, fw_recap_head *head) {
    const uint64_t numbers[] = {id, stamp, FW_GIST_VERSION};
    sqlite3_stmt *get = bound(index, HEAD, numbers, FW_COUNT(numbers));
    bool found = sqlite3_step(get) == SQLITE_ROW;
    if (found)
        *head = (fw_recap_head){id, (uint64_t)sqlite3_column_int64(get, 0),
                                sqlite3_column_int64(get, 1)};
    sqlite3_reset(get);
    return found;
}

static void copy_blob(sqlite3_stmt *row, int column, fw_buffer *out) {
    const void *bytes = sqlite3_column_blob(row, column);
    if (bytes)
        fw_put_bytes(out, bytes, (size_t)sqlite3_column_bytes(row, column));
}

bool fw_gist_index_get(fw_gist_index *index, uint64_t id, bool with_zones, fw_packed_gist *gist,
                       fw_error *err) {
    sqlite3_stmt *get = bound(index, with_zones ? FACTS_AND_ZONES : FACTS, &id, 1);
    int status = sqlite3_step(get);
    gist->facts.size = gist->zones.size = 0;
    if (status == SQLITE_ROW) {
        copy_blob(get, 0, &gist->facts);
        copy_blob(get, 1, &gist->zones);
    }
    sqlite3_reset(get);
    return status == SQLITE_ROW || status == SQLITE_DONE ||
           fw_fail(err,
                   "cannot read the index of summaries (%s): a restart of the server rebuilds it",
                   sqlite3_errstr(status));
}

void fw_gist_index_remove(fw_gist_index *index, uint64_t id) {
    sqlite3_stmt *statement = bound(index, REMOVE, &id, 1);
    sqlite3_step(statement);
    sqlite3_reset(statement);
}

void fw_gist_index_list(fw_gist_index *index, fw_id_list *ids) {
    sqlite3_stmt *list = index->database.statements[LIST];
    while (sqlite3_step(list) == SQLITE_ROW)
        FW_PUSH(*ids, (uint64_t)sqlite3_column_int64(list, 0));
    sqlite3_reset(list);
}
