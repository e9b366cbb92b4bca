#include "support/test.h"

#include "base/file.h"
#include "link/address.h"
#include "support/scratch.h"

#define HALF "0123456789abcdef0123456789abcdef"
#define ADDRESS "framewake://s3cret@devkit.lan:7373/" HALF HALF

#define OTHER                                                                                      \
    "framewake://s3cret@rack:2/"                                                                   \
    "ffffffffffffffffffffffffffffffff" HALF

static void assert_loads(const char *source) {
    fw_address address;
    fw_error err;
    assert_true(fw_address_load(source, &address, &err));
    char *shown = fw_address_show(&address);
    assert_string_equal(shown, ADDRESS);
    free(shown);
}

static void assert_refused(const char *source, const char *cause) {
    fw_address address;
    fw_error err;
    assert_false(fw_address_load(source, &address, &err));
    assert_contains(err.message, cause);
    assert_null(strstr(err.message, "s3cret"));
}

static const char *saved(const void *contents, size_t size) {
    fw_error err;
    assert_true(fw_write_private_file("agent.address", contents, size, &err));
    return "agent.address";
}

static const char *saved_text(const char *text) {
    return saved(text, strlen(text));
}

FW_TEST(an_address_has_its_four_parts) {
    fw_address address;
    fw_error err;
    assert_true(fw_address_parse("framewake://t@[fe80::1%eth0]:80/" HALF
                                 "0123456789ABCDEF0123456789ABCDEF",
                                 &address, &err));
    assert_string_equal(address.token, "t");
    assert_string_equal(address.endpoint.host, "fe80::1%eth0");
    assert_int_equal(address.endpoint.port, 80);
    assert_string_equal(address.fingerprint, HALF HALF);
    assert_string_equal(fw_endpoint_show(&address.endpoint).text, "[fe80::1%eth0]:80");
}

FW_TEST(bad_endpoints_are_refused_with_an_example) {
    static const char *const cases[] = {
        "[fe80%eth0]:1", "",      "host",  "host:",  ":80",    "host:65536",
        "::1:80",        "[::1]", "[]:80", "a b:80", "host:-1"};
    for (size_t i = 0; i < FW_COUNT(cases); i++) {
        fw_endpoint endpoint;
        fw_error err;
        assert_false(fw_endpoint_parse(cases[i], &endpoint, &err));
        assert_contains(err.message, "is not HOST:PORT, such as 127.0.0.1:7373");
    }
}

FW_TEST(errors_name_the_bad_part_and_keep_the_secret) {
    assert_refused("framewake://devkit:1/" HALF HALF, "no valid token");
    assert_refused("framewake://s3cret@devkit/" HALF HALF, "no valid HOST:PORT");
    assert_refused("framewake://s3cret@devkit:1/" HALF, "was it cut?");
    assert_refused("framewake://s3cret@devkit:1", "was it cut?");
    assert_refused("https://s3cret@devkit:1/" HALF HALF, "an address has the form");
    assert_refused("absent.address", "absent.address: No such file");
    assert_refused(saved_text(""), "agent.address: holds no address");
    assert_refused(saved_text("framewake://s3cret@devkit:1/" HALF "\n" HALF), "was it cut?");
}

FW_TEST(a_file_may_be_as_an_editor_or_a_paste_left_it) {
    static const char *const cases[] = {
        ADDRESS,
        ADDRESS "\r\n",
        "\xef\xbb\xbf" ADDRESS "\n",
        "\n\n  " ADDRESS " \t\n\n",
        "Address of the build server\n" ADDRESS "\n",
        "FRAMEWAKE_SERVER=\"" ADDRESS "\"",
        "\xe2\x80\x9c" ADDRESS "\xe2\x80\x9d",
        "Please use " ADDRESS ".",
        "[" ADDRESS "]",
        ADDRESS "/",
        ADDRESS "\n" ADDRESS "\n",
        "Addresses start with framewake://\n" ADDRESS,
    };
    for (size_t i = 0; i < FW_COUNT(cases); i++) {
        assert_loads(cases[i]);
        assert_loads(saved_text(cases[i]));
    }
}

FW_TEST(a_file_may_be_utf16_as_powershell_writes_it) {
    fw_buffer wide = {0};
    fw_put_fixed(&wide, 0xfeff, 2);
    for (const char *c = ADDRESS "\r\n"; *c; c++)
        fw_put_fixed(&wide, (uint8_t)*c, 2);
    assert_loads(saved(wide.data, wide.size));
    fw_buffer_free(&wide);
}

FW_TEST(two_different_addresses_are_not_guessed_between) {
    assert_refused(saved_text(OTHER "\n" ADDRESS "\n"), "more than one address");
}

static void assert_lists_both(const char *sources) {
    fw_address_list list;
    fw_error err;
    assert_true(fw_addresses_load(sources, &list, &err));
    assert_int_equal(list.count, 2);
    assert_string_equal(list.items[0].endpoint.host, "devkit.lan");
    assert_string_equal(list.items[1].endpoint.host, "rack");
    free(list.items);
}

FW_TEST(a_list_has_an_address_a_line_and_comments) {
    static const char *const cases[] = {
        ADDRESS "\n" OTHER,
        ADDRESS " " OTHER,
        "\xef\xbb\xbf# Old, gone: framewake://cut\r\n" ADDRESS "\r\n\r\n\t" OTHER "\r\n",
        "Server #1: " ADDRESS " # was framewake://cut\n  #" OTHER "x\n" OTHER "#2\n" ADDRESS,
    };
    for (size_t i = 0; i < FW_COUNT(cases); i++) {
        assert_lists_both(cases[i]);
        assert_lists_both(saved_text(cases[i]));
    }
    assert_loads(saved_text("# " OTHER "\n" ADDRESS "\n"));
}

FW_TEST(addresses_and_files_are_listed_with_commas) {
    fw_error err;
    saved_text(ADDRESS);
    assert_true(fw_write_private_file("rack, left", OTHER, strlen(OTHER), &err));
    assert_lists_both(ADDRESS "," OTHER);
    assert_lists_both("agent.address, " OTHER ",");
    assert_lists_both("agent.address\x1frack, left");
}

FW_TEST(a_bad_list_says_where_it_is_bad) {
    assert_refused(saved_text(ADDRESS "\n\nframewake://s3cret@rack:2/" HALF),
                   "line 3: the address");
    assert_refused(saved_text("# " ADDRESS), "holds no address");
    assert_refused(ADDRESS ",absent.address", "absent.address: No such file");
    assert_refused(ADDRESS ",s3cret@rack:2/" HALF, "an address has the form");
    assert_refused(",", "the list of servers is empty");
    assert_refused(ADDRESS ",framewake://s3cret@clone:1/" HALF HALF,
                   "devkit.lan:7373 and clone:1 have the same fingerprint");
    fw_buffer many = {0};
    for (int i = 0; i <= FW_MAX_SERVERS; i++)
        fw_put_format(&many, "framewake://s3cret@rack:1/%02x%.30s" HALF "\n", i, HALF);
    assert_refused(saved(many.data, many.size), "line 65: a list may name only 64 servers");
    fw_buffer_free(&many);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, fw_scratch_enter, fw_scratch_leave)

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(an_address_has_its_four_parts),
        CASE(bad_endpoints_are_refused_with_an_example),
        CASE(errors_name_the_bad_part_and_keep_the_secret),
        CASE(a_file_may_be_as_an_editor_or_a_paste_left_it),
        CASE(a_file_may_be_utf16_as_powershell_writes_it),
        CASE(two_different_addresses_are_not_guessed_between),
        CASE(a_list_has_an_address_a_line_and_comments),
        CASE(addresses_and_files_are_listed_with_commas),
        CASE(a_bad_list_says_where_it_is_bad),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
