#include "support/test.h"

#include "base/units.h"
#include "model/limits.h"
#include "wire/control.pb-c.h"
#include "wire/definitions.h"

static fw_buffer acknowledgement(void) {
    Fw__Position position = FW__POSITION__INIT;
    position.sequence = 5;
    fw_buffer out = {0};
    fw_message_put(&out, FW_MESSAGE_ACK, 0x1122334455667788, 0, &position.base);
    return out;
}

static fw_message wrap(fw_buffer *out, uint16_t type, const fw_buffer *body) {
    out->size = 0;
    fw_message_begin(out);
    fw_put_bytes(out, body->data, body->size);
    fw_message_end(out, 0, type, 1, 1);
    fw_message message;
    fw_error err;
    assert_int_equal(fw_message_parse(out->data, out->size, &message, &err), FW_PARSED);
    return message;
}

FW_TEST(a_message_has_the_bytes_of_the_specification) {
    static const char expected[] = "\x00\x00\x01\x00\x16\x00\x00\x00\x07\x00\x46\x57"
                                   "\x00\x00\x00\x00\x00\x00\x00\x00\xe6\x50\xa5\xa7"
                                   "\x88\x77\x66\x55\x44\x33\x22\x11\x08\x05";
    fw_buffer out = acknowledgement();
    assert_int_equal(out.size, sizeof expected - 1);
    assert_memory_equal(out.data, expected, out.size);
    fw_buffer_free(&out);
}

FW_TEST(a_cut_message_says_how_much_it_needs) {
    fw_buffer out = acknowledgement();
    for (size_t size = 0; size < out.size; size++) {
        fw_message message;
        fw_error err;
        assert_int_equal(fw_message_parse(out.data, size, &message, &err), FW_PARSE_SHORT);
        assert_int_equal(message.size, size < FW_ENVELOPE_BYTES ? FW_ENVELOPE_BYTES : out.size);
    }
    fw_buffer_free(&out);
}

FW_TEST(no_flipped_bit_goes_unnoticed) {
    fw_buffer out = acknowledgement();
    for (size_t bit = 0; bit < out.size * 8; bit++) {
        fw_message message;
        fw_error err;
        out.data[bit / 8] ^= (uint8_t)(1 << bit % 8);
        assert_int_not_equal(fw_message_parse(out.data, out.size, &message, &err), FW_PARSED);
        out.data[bit / 8] ^= (uint8_t)(1 << bit % 8);
    }
    fw_buffer_free(&out);
}

FW_TEST(another_major_version_is_refused_naming_both) {
    fw_buffer out = acknowledgement();
    fw_store_le(out.data, 0x00020003, 4);
    fw_message message;
    fw_error err;
    assert_int_equal(fw_message_parse(out.data, FW_ENVELOPE_BYTES, &message, &err),
                     FW_PARSE_OTHER_VERSION);
    assert_contains(err.message, "version 2.3 does not work with version 1.0");
    fw_buffer_free(&out);
}

FW_TEST(a_huge_message_is_refused_from_its_envelope) {
    fw_buffer out = acknowledgement();
    fw_store_le(out.data + 4, UINT32_MAX, 4);
    fw_message message;
    fw_error err;
    assert_int_equal(fw_message_parse(out.data, FW_ENVELOPE_BYTES, &message, &err),
                     FW_PARSE_DAMAGED);
    assert_contains(err.message, "outside the limits");
    fw_buffer_free(&out);
}

static void put_again(void *body, const fw_definition *definition) {
    fw_put_definition(body, definition);
}

static void check_thread(void *seen, const fw_definition *d) {
    if (d->kind != FW_DEFINE_THREAD)
        return;
    assert_true(d->thread.id == 3 && d->thread.process == 2 && d->thread.tid == UINT64_MAX);
    assert_true(d->thread.first_ns == -4 && d->thread.last_ns == 5 && d->thread.cpu_ns == 6);
    assert_string_equal(d->thread.name, "Loader");
    ++*(int *)seen;
}

FW_TEST(every_kind_of_definition_comes_back_past_unknown_fields) {
    static const fw_definition all[] = {
        {FW_DEFINE_DESCRIPTION, .description = {1, "Cull \xff", "a.c", NULL, 2, 3, 4}},
        {FW_DEFINE_PROCESS, .process = {2, 70000, "game", -9, true}},
        {FW_DEFINE_THREAD, .thread = {3, 2, UINT64_MAX, "Loader", -4, 5, 6}},
        {FW_DEFINE_TRACK, .track = {4, FW_TRACK_FRAMES, "Main", 2, 3, 30}},
        {FW_DEFINE_SYMBOL, .symbol = {5, "main", "game", "abcd", 4096}},
        {FW_DEFINE_META, .meta = {"map", "harbour"}},
        {FW_DEFINE_NOTICE, .notice = {"look", true}},
        {FW_DEFINE_ATTACHMENT, .attachment = {"shot", 8, (const uint8_t *)"\0\1", 2}},
    };
    fw_buffer body = {0}, out = {0}, again = {0};
    for (size_t i = 0; i < FW_COUNT(all); i++)
        fw_put_definition(&body, &all[i]);
    size_t known = body.size;
    fw_put_varint(&body, 99 << 3 | 2);
    fw_put_counted(&body, "later", 5);
    fw_message message = wrap(&out, FW_MESSAGE_DEFINITIONS, &body);
    fw_error err;
    int threads = 0;
    assert_true(fw_read_definitions(&message, check_thread, &threads, &err) && threads == 1);
    assert_true(fw_read_definitions(&message, put_again, &again, &err));
    assert_int_equal(again.size, known);
    assert_memory_equal(again.data, body.data, known);
    fw_buffer_free(&body);
    fw_buffer_free(&out);
    fw_buffer_free(&again);
}

static void take_no_definition(void *context, const fw_definition *definition) {
    (void)context, (void)definition;
    fail();
}

static void take_no_gap(void *context, const fw_gap *gap) {
    (void)context, (void)gap;
    fail();
}

FW_TEST(one_bad_item_refuses_the_whole_message) {
    static const fw_definition bad[] = {
        {FW_DEFINE_TRACK, .track = {0}},
        {FW_DEFINE_DESCRIPTION, .description = {FW_MAX_DESCRIPTIONS + 1}},
        {FW_DEFINE_THREAD, .thread = {FW_MAX_ID + 1}},
    };
    fw_buffer body = {0}, out = {0};
    fw_error err;
    for (size_t i = 0; i < FW_COUNT(bad); i++, body.size = 0) {
        fw_put_definition(&body, &(fw_definition){FW_DEFINE_DESCRIPTION, .description = {1}});
        fw_put_definition(&body, &bad[i]);
        fw_message message = wrap(&out, FW_MESSAGE_DEFINITIONS, &body);
        assert_false(fw_read_definitions(&message, take_no_definition, NULL, &err));
        assert_contains(err.message, "out of range");
    }
    /* A thread that ends at INT64_MIN. */
    fw_put_text(&body, "\x1a\x0d\x08\x01\x30\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01");
    fw_message message = wrap(&out, FW_MESSAGE_DEFINITIONS, &body);
    assert_false(fw_read_definitions(&message, take_no_definition, NULL, &err));
    assert_contains(err.message, "out of range");
    body.size = 0;
    fw_put_gap(&body, &(fw_gap){1, 0, 1, 1});
    fw_put_gap(&body, &(fw_gap){1, 2, 1, 1});
    message = wrap(&out, FW_MESSAGE_GAPS, &body);
    assert_false(fw_read_gaps(&message, take_no_gap, NULL, &err));
    fw_buffer_free(&body);
    fw_buffer_free(&out);
}

FW_TEST(tiny_items_cannot_ask_for_unbounded_memory) {
    fw_buffer body = {0}, out = {0};
    while (body.size < 2 * FW_MIB)
        fw_put_bytes(&body, "\x0a\x00", 2);
    fw_message message = wrap(&out, FW_MESSAGE_GAPS, &body);
    fw_error err;
    assert_false(fw_read_gaps(&message, take_no_gap, NULL, &err));
    assert_string_equal(err.message, "a Gaps message is malformed");
    fw_buffer_free(&body);
    fw_buffer_free(&out);
}

FW_TEST(a_recording_id_reads_back) {
    uint64_t id = fw_recording_id_new();
    assert_int_equal(fw_recording_id_parse(fw_recording_id_show(id).text), id);
    assert_string_equal(fw_recording_id_show(0xab).text, "0000000000ab");
    assert_int_equal(fw_recording_id_parse("ab") + fw_recording_id_parse("0000000000ab.fwc"), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_message_has_the_bytes_of_the_specification),
        cmocka_unit_test(a_cut_message_says_how_much_it_needs),
        cmocka_unit_test(no_flipped_bit_goes_unnoticed),
        cmocka_unit_test(another_major_version_is_refused_naming_both),
        cmocka_unit_test(a_huge_message_is_refused_from_its_envelope),
        cmocka_unit_test(every_kind_of_definition_comes_back_past_unknown_fields),
        cmocka_unit_test(one_bad_item_refuses_the_whole_message),
        cmocka_unit_test(tiny_items_cannot_ask_for_unbounded_memory),
        cmocka_unit_test(a_recording_id_reads_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
