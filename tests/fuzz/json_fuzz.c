/* JSON text. Any bytes can be written as a string, and any tree can be written and read again. */
#include "base/json.h"
#include "support/fuzz.h"

/* NOLINTNEXTLINE(misc-no-recursion): FW_JSON_MAX_DEPTH bounds it. */
static void write_tree(fw_json *json, const fw_json_value *value) {
    fw_json_array(json, NULL);
    fw_json_text(json, NULL, fw_json_as_text(value));
    fw_json_end(json);
    for (size_t i = 0; i < fw_json_length(value); i++) {
        const char *key = fw_json_key(value, i);
        fw_json_object(json, NULL);
        fw_json_double(json, key, fw_json_get_double(value, key));
        fw_json_end(json);
        write_tree(json, fw_json_item(value, i));
    }
}

static void require_json_lines(fw_buffer *lines) {
    for (size_t start = 0, end = 0; end < lines->size; end++) {
        if (lines->data[end] != '\n')
            continue;
        lines->data[end] = 0;
        fw_error err;
        fw_json_value *value = fw_json_parse((const char *)lines->data + start, &err);
        FW_REQUIRE(value);
        fw_json_release(value);
        start = end + 1;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fw_buffer text = {0}, lines = {0};
    fw_put_bytes(&text, data, size);
    fw_error err;
    fw_json_value *tree = fw_json_parse(fw_buffer_text(&text), &err);
    fw_json *json = fw_json_new(&lines);
    fw_json_bytes(json, NULL, (const char *)data, size);
    write_tree(json, tree);
    require_json_lines(&lines);
    fw_json_free(json);
    fw_json_release(tree);
    fw_buffer_free(&text);
    fw_buffer_free(&lines);
    return 0;
}
