#include "support/test.h"

#include "base/file.h"
#include "link/address.h"
#include "support/scratch.h"

#define HALF "0123456789abcdef0123456789abcdef"
#define ADDRESS "framewake://s3cret@devkit.lan:7373/" HALF HALF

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
    static const char *const cases[] = {"",       "host",  "host:", ":80",    "host:65536",
                                        "::1:80", "[::1]", "[]:80", "a b:80", "host:-1"};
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
    assert_refused(saved_text("# framewake://s3cret@old:1/" HALF HALF "\n" ADDRESS "\n"),
                   "agent.address: holds more than one address");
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
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
