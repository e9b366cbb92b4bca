/* An SQLite file that only indexes other files, and so may be thrown away and filled again. */
#pragma once
#include <sqlite3.h>

#include "base/error.h"

typedef struct {
    const char *source; /* What it is rebuilt from, for the log. */
    const char *set_up;
    const char *const *extras; /* Run after it, each of which may fail. */
    size_t extra_count;
    const char *const *statements;
    size_t statement_count;
} fw_database_plan;

typedef struct {
    sqlite3 *handle;
    sqlite3_stmt **statements; /* The plan's, prepared. */
    size_t statement_count;
} fw_database;

/* A file that cannot be used is replaced by an empty one, or failing that by one in memory. */
bool fw_database_open(fw_database *database, const char *path, const fw_database_plan *plan,
                      fw_error *err);
/* Leaves it zeroed, and accepts one that is. */
void fw_database_close(fw_database *database);
