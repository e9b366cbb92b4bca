#include "support/test.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "support/scratch.h"

static void list_name(void *names, const char *name) {
    fw_put_format(names, "[%s]", name);
}

FW_TEST(a_private_file_replaces_the_old_and_leaves_no_draft) {
    fw_error err;
    assert_true(fw_make_directory("one//two/", &err));
    assert_true(fw_write_private_file("one/two/token", "older", 5, &err));
    assert_true(fw_write_private_file("one/two/token", "new", 3, &err));
    struct stat status;
    assert_int_equal(stat("one/two/token", &status), 0);
    assert_int_equal(status.st_mode & 0777, 0600);
    fw_buffer text = {0};
    assert_true(fw_list_directory(AT_FDCWD, "one/two", list_name, &text));
    assert_string_equal(fw_buffer_text(&text), "[token]");
    assert_true(fw_read_file(AT_FDCWD, "one/two/token", 100, &text));
    assert_string_equal(fw_buffer_text(&text), "new");
    assert_true(fw_read_file(AT_FDCWD, "one/two/token", 2, &text));
    assert_string_equal(fw_buffer_text(&text), "ne");
    fw_buffer_free(&text);
}

FW_TEST(failures_name_the_path_and_the_cause) {
    fw_error err;
    assert_false(fw_write_private_file("absent/token", "", 0, &err));
    assert_string_equal(err.message, "cannot write absent/token: No such file or directory");
    assert_true(fw_write_private_file("plain", "", 0, &err));
    assert_false(fw_make_directory("plain/below", &err));
    assert_string_equal(err.message, "cannot make the directory plain/below: Not a directory");
    fw_buffer text = {0};
    assert_false(fw_read_file(AT_FDCWD, ".", 10, &text));
    assert_int_equal(errno, EISDIR);
    fw_buffer_free(&text);
}

FW_TEST(a_read_is_short_only_at_the_end) {
    int fd = open("data", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    assert_true(fw_write_all(fd, "abcdef", 6) && fw_write_at(fd, "XY", 2, 3));
    char text[8] = {0};
    assert_int_equal(fw_read_at(fd, text, 7, 2), 4);
    assert_string_equal(text, "cXYf");
    close(fd);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, fw_scratch_enter, fw_scratch_leave)

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(a_private_file_replaces_the_old_and_leaves_no_draft),
        CASE(failures_name_the_path_and_the_cause),
        CASE(a_read_is_short_only_at_the_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
