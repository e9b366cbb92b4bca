#include "support/test.h"

#include "base/file.h"
#include "store/database.h"
#include "support/scratch.h"

enum { ADD, COUNT, STATEMENTS };

/* Adds a row, and gives how many there then are. */
static int rows_after_adding(const char *path) {
    static const char *const extras[] = {"not SQL", "ALTER TABLE things ADD later INTEGER"};
    static const char *const statements[STATEMENTS] = {
        [ADD] = "INSERT INTO things VALUES (1, 2)", [COUNT] = "SELECT count(later) FROM things"};
    static const fw_database_plan plan = {
        "test",     "CREATE TABLE IF NOT EXISTS things (first INTEGER)",
        extras,     FW_COUNT(extras),
        statements, STATEMENTS};
    fw_database database;
    fw_error err;
    assert_true(fw_database_open(&database, path, &plan, &err));
    assert_int_equal(sqlite3_step(database.statements[ADD]), SQLITE_DONE);
    assert_int_equal(sqlite3_step(database.statements[COUNT]), SQLITE_ROW);
    int rows = sqlite3_column_int(database.statements[COUNT], 0);
    fw_database_close(&database);
    return rows;
}

FW_TEST(a_sound_file_is_kept_and_a_damaged_one_replaced) {
    assert_int_equal(rows_after_adding("things.sqlite"), 1);
    assert_int_equal(rows_after_adding("things.sqlite"), 2);
    fw_error err;
    assert_true(fw_write_private_file("things.sqlite", "junk", 4, &err));
    assert_int_equal(rows_after_adding("things.sqlite"), 1);
    assert_int_equal(rows_after_adding("things.sqlite"), 2);
}

FW_TEST(one_that_cannot_be_made_is_kept_in_memory) {
    assert_int_equal(rows_after_adding("missing/things.sqlite"), 1);
    assert_int_equal(rows_after_adding("missing/things.sqlite"), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sound_file_is_kept_and_a_damaged_one_replaced),
        cmocka_unit_test(one_that_cannot_be_made_is_kept_in_memory),
    };
    return cmocka_run_group_tests(tests, fw_scratch_enter, fw_scratch_leave);
}
