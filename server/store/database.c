#include "store/database.h"

#include <string.h>

#include "base/file.h"
#include "base/log.h"

/* A commit to the log does not wait for the disk, so it can be made on the event loop. */
static const char modes[] =
    "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL";

void fw_database_close(fw_database *database) {
    for (size_t i = 0; i < database->statement_count; i++)
        sqlite3_finalize(database->statements[i]);
    free(database->statements);
    sqlite3_close(database->handle);
    *database = (fw_database){0};
}

static bool run(const fw_database *database, const char *sql) {
    return sqlite3_exec(database->handle, sql, NULL, NULL, NULL) == SQLITE_OK;
}

static int note_verdict(void *is_sound, int count, char **values, char **names) {
    (void)names;
    *(bool *)is_sound = count == 1 && values[0] && strcmp(values[0], "ok") == 0;
    return 0;
}

static bool try_to_open(fw_database *database, const char *path, const fw_database_plan *plan,
                        fw_error *err) {
    *database = (fw_database){NULL, fw_alloc(plan->statement_count * sizeof(sqlite3_stmt *)),
                              plan->statement_count};
    bool is_sound = false;
    bool ok = sqlite3_open(path, &database->handle) == SQLITE_OK && run(database, modes) &&
              run(database, plan->set_up) &&
              sqlite3_exec(database->handle, "PRAGMA quick_check(1)", note_verdict, &is_sound,
                           NULL) == SQLITE_OK;
    for (size_t i = 0; ok && i < plan->extra_count; i++)
        run(database, plan->extras[i]);
    for (size_t i = 0; ok && i < plan->statement_count; i++)
        ok = sqlite3_prepare_v2(database->handle, plan->statements[i], -1, &database->statements[i],
                                NULL) == SQLITE_OK;
    if (ok && is_sound)
        return true;
    fw_error_set(err, "%s", ok ? "it is damaged" : sqlite3_errmsg(database->handle));
    fw_database_close(database);
    return false;
}

static void remove_files(const char *path) {
    static const char *const suffixes[] = {"-wal", "-shm", "-journal", ""};
    for (size_t i = 0; i < FW_COUNT(suffixes); i++) {
        char *name = fw_format("%s%s", path, suffixes[i]);
        fw_remove_file(name);
        free(name);
    }
}

bool fw_database_open(fw_database *database, const char *path, const fw_database_plan *plan,
                      fw_error *err) {
    if (try_to_open(database, path, plan, err))
        return true;
    fw_log("warning: cannot use %s (%s), so it is rebuilt from the %s", path, err->message,
           plan->source);
    remove_files(path);
    if (try_to_open(database, path, plan, err))
        return true;
    fw_log("warning: cannot make %s (%s), so it is kept in memory", path, err->message);
    return try_to_open(database, ":memory:", plan, err);
}
