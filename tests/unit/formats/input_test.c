#include "support/test.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "formats/formats.h"
#include "support/scratch.h"
#include "support/sketch.h"

static const char *const packers[] = {"cat",
                                      "gzip -1",
                                      "zstd -q",
                                      "xz -0",
                                      "xz -0 | gzip",
                                      "iconv -t UTF-16",
                                      "iconv -t UTF-16 | zstd -q"};

/* The system's own tools make the packed forms. */
static fw_buffer through(const char *packer, const fw_buffer *plain) {
    fw_error err;
    assert_true(fw_write_private_file("plain", plain->data, plain->size, &err));
    char *command = fw_format("<plain %s >packed", packer);
    assert_int_equal(system(command), 0); /* NOLINT(cert-env33-c): our own text. */
    free(command);
    fw_buffer packed = {0};
    assert_true(fw_read_file(AT_FDCWD, "packed", SIZE_MAX, &packed));
    return packed;
}

static fw_buffer numbered_lines(unsigned count) {
    fw_buffer text = {0};
    for (unsigned i = 0; i < count; i++)
        fw_put_format(&text, "line %u\r\n", i);
    return text;
}

static unsigned count_lines(fw_input *input) {
    unsigned count = 0;
    for (fw_line line; fw_input_line(input, &line) && line.is_whole; count++) {
        char wanted[32];
        snprintf(wanted, sizeof wanted, "line %u", count);
        assert_string_equal(line.text, wanted);
    }
    return count;
}

FW_TEST(every_wrapping_gives_the_same_lines_and_offsets) {
    fw_buffer plain = numbered_lines(100000);
    for (size_t i = 0; i < FW_COUNT(packers); i++) {
        fw_buffer packed = through(packers[i], &plain);
        int fd = fw_file_of_bytes(packed.data, packed.size);
        fw_input *input = fw_input_unwrap(fw_input_of_file(fd, &(fw_input_options){0}));
        assert_int_equal(count_lines(input), 100000);
        assert_null(fw_input_trouble(input));
        fw_input_free(input);

        input = fw_input_unwrap(fw_input_of_file(fd, &(fw_input_options){"."}));
        assert_true(fw_input_skip(input, 8));
        assert_int_equal(fw_input_make_seekable(input), plain.size - 8);
        char text[32] = {0};
        assert_int_equal(fw_input_read_at(input, text, sizeof text, plain.size - 8 - 12), 12);
        assert_string_equal(text, "line 99999\r\n");
        assert_int_equal(fw_input_read_at(input, text, sizeof text, UINT64_MAX), 0);
        fw_input_free(input);
        close(fd);
        fw_buffer_free(&packed);
    }
    fw_buffer_free(&plain);
}

FW_TEST(compressed_data_that_is_cut_gives_its_start_and_says_so) {
    fw_buffer plain = numbered_lines(100000);
    for (size_t i = 1; i <= 3; i++) {
        fw_buffer packed = through(packers[i], &plain);
        fw_input *input = fw_input_unwrap(fw_input_of_bytes(packed.data, packed.size * 3 / 4));
        assert_in_range(count_lines(input), 10000, 99999);
        assert_contains(fw_input_trouble(input), "data is cut short");
        assert_false(fw_input_has_failed(input));
        fw_input_free(input);
        fw_buffer_free(&packed);
    }
    fw_buffer_free(&plain);
}

FW_TEST(streams_that_follow_each_other_are_one) {
    fw_buffer plain = numbered_lines(10);
    for (size_t i = 1; i <= 3; i++) {
        fw_buffer packed = through(packers[i], &plain), twice = {0}, once = {0};
        fw_put_bytes(&twice, packed.data, packed.size);
        fw_put_bytes(&twice, packed.data, packed.size);
        fw_input *input = fw_input_unwrap(fw_input_of_bytes(twice.data, twice.size));
        assert_int_equal(fw_input_make_seekable(input), 2 * plain.size);
        fw_reader r = fw_reader_of(packed.data, packed.size);
        assert_true(fw_unpack_all(fw_packing_of(r), r, plain.size, &once));
        assert_memory_equal(once.data, plain.data, plain.size);
        assert_false(fw_unpack_all(fw_packing_of(r), r, plain.size - 1, &once));
        fw_input_free(input);
        fw_buffer_free(&packed);
        fw_buffer_free(&twice);
        fw_buffer_free(&once);
    }
    fw_buffer_free(&plain);
}

FW_TEST(a_long_line_is_cut_and_a_last_one_needs_no_end) {
    fw_buffer text = {0};
    fw_put_format(&text, "\xef\xbb\xbf\n%*s\nlast", 3 * FW_MAX_LINE_BYTES, "");
    fw_input *input = fw_input_unwrap(fw_input_of_bytes(text.data, text.size));
    fw_line line;
    assert_true(fw_input_line(input, &line) && line.is_whole && !line.size);
    assert_true(fw_input_line(input, &line) && !line.is_whole);
    assert_int_equal(line.size, FW_MAX_LINE_BYTES - 1);
    assert_true(fw_input_line(input, &line) && !line.is_whole);
    assert_string_equal(line.text, "last");
    assert_false(fw_input_line(input, &line));
    fw_input_free(input);
    fw_buffer_free(&text);
}

FW_TEST(a_file_of_no_known_format_says_what_it_is) {
    static const char *const cases[][2] = {{"", "the file is empty"},
                                           {"PK\3\4....", "a zip archive: unpack it first"},
                                           {"\x1f\x8b\x08", "gzip data is cut short"},
                                           {"Dear diary", "framewake (.fwc)"}};
    for (size_t i = 0; i < FW_COUNT(cases); i++) {
        fw_input *input = fw_input_unwrap(fw_input_of_bytes(cases[i][0], strlen(cases[i][0])));
        fw_error err;
        assert_null(fw_importer_of(input, &err));
        assert_contains(err.message, cases[i][1]);
        fw_input_free(input);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_wrapping_gives_the_same_lines_and_offsets),
        cmocka_unit_test(compressed_data_that_is_cut_gives_its_start_and_says_so),
        cmocka_unit_test(streams_that_follow_each_other_are_one),
        cmocka_unit_test(a_long_line_is_cut_and_a_last_one_needs_no_end),
        cmocka_unit_test(a_file_of_no_known_format_says_what_it_is),
    };
    return cmocka_run_group_tests(tests, fw_scratch_enter, fw_scratch_leave);
}
