#include "formats/chrome/record.h"

#include <errno.h>
#include <string.h>

#define KEY(text)                                                                                  \
    { text, sizeof(text) - 1 }

static const struct {
    const char *text;
    size_t size;
} keys[FW_CHROME_FIELDS] = {
    KEY("ph"),          KEY("ts"),       KEY("pid"),         KEY("tid"),      KEY("name"),
    KEY("cat"),         KEY("dur"),      KEY("args"),        KEY("id"),       KEY("s"),
    KEY("bp"),          KEY("sf"),       KEY("id2"),         KEY("local"),    KEY("global"),
    KEY("scope"),       KEY("bind_id"),  KEY("parent"),      KEY("category"), KEY("fw_link"),
    KEY("fw_flags"),    KEY("fw_value"), KEY("fw_pid"),      KEY("fw_tid"),   KEY("fw_submit"),
    KEY("fw_queue"),    KEY("fw_depth"), KEY("fw_children"), KEY("fw_track"), KEY("fw_kind"),
    KEY("fw_priority"),
};

static fw_chrome_field field_named(const char *text, size_t size) {
    fw_chrome_field field = 0;
    while (field < FW_CHROME_FIELDS && (keys[field].size != size || *keys[field].text != *text ||
                                        memcmp(keys[field].text, text, size) != 0))
        field++;
    return field;
}

static uint32_t keep(fw_chrome_record *record, const void *text, size_t size) {
    uint32_t offset = (uint32_t)record->text.size;
    size = FW_MIN(size, FW_MAX_TEXT_BYTES);
    uint8_t *room = fw_buffer_room(&record->text, size + 1);
    if (size)
        memcpy(room, text, size);
    room[size] = 0;
    record->text.size += size + 1;
    return offset;
}

void fw_chrome_record_begin(fw_chrome_record *record) {
    record->text.size = record->path.size = record->arg_count = record->depth = 0;
    record->field = record->inner_field = FW_CHROME_FIELDS;
    memset(record->fields, 0, sizeof record->fields);
    keep(record, "", 0);
}

void fw_chrome_record_free(fw_chrome_record *record) {
    fw_buffer_free(&record->text);
    fw_buffer_free(&record->path);
}

static void set_field(fw_chrome_record *record, fw_chrome_field field, fw_json_token token,
                      const char *text, size_t size) {
    /* A stack frame is found by its key's text, and a writer that has only reals spells 7 as 7.0.
     */
    if ((field == FW_CHROME_SF || field == FW_CHROME_PARENT) && token != FW_JSON_TEXT && size > 2 &&
        memcmp(text + size - 2, ".0", 2) == 0)
        size -= 2;
    if (field != FW_CHROME_FIELDS && token != FW_JSON_NULL && !record->fields[field])
        record->fields[field] = keep(record, text, size);
}

static void name_arg(fw_chrome_record *record, const char *key, size_t size) {
    record->path.size = record->levels[record->depth].path_size;
    if (record->path.size)
        fw_put_u8(&record->path, '.');
    fw_put_bytes(&record->path, key, FW_MIN(size, FW_CHROME_KEY_BYTES));
}

static void name_item(fw_chrome_record *record) {
    if (!record->levels[record->depth].is_array || record->arg_count == FW_MAX_EVENT_TAGS)
        return;
    record->path.size = record->levels[record->depth].path_size;
    fw_put_format(&record->path, "[%u]", record->levels[record->depth].items++);
}

static void join_vector(fw_chrome_record *record) {
    size_t first = record->levels[record->depth].first_arg;
    if (record->levels[record->depth].items != 3 || record->arg_count != first + 3)
        return;
    fw_buffer texts = {0};
    for (size_t i = first; i < first + 3; i++) {
        const char *text = fw_chrome_text_at(record, record->args[i].text);
        fw_put_bytes(&texts, text, strlen(text) + 1);
    }
    uint32_t key = keep(record, record->path.data, record->levels[record->depth].path_size);
    record->args[first] = (fw_chrome_arg){key, (uint32_t)record->text.size, FW_JSON_ARRAY};
    record->arg_count = first + 1;
    fw_put_bytes(&record->text, texts.data, texts.size);
    fw_buffer_free(&texts);
}

static void take_arg(fw_chrome_record *record, fw_json_token token, const char *text, size_t size) {
    if (record->depth > FW_CHROME_ARG_DEPTH || record->arg_count == FW_MAX_EVENT_TAGS) {
        record->lost_args += token != FW_JSON_KEY;
    } else if (token == FW_JSON_KEY) {
        name_arg(record, text, size);
    } else {
        name_item(record);
        if (token == FW_JSON_NULL)
            return;
        uint32_t key = keep(record, record->path.data, record->path.size);
        record->args[record->arg_count++] = (fw_chrome_arg){key, keep(record, text, size), token};
    }
}

static void enter(fw_chrome_record *record, bool is_array) {
    if (record->field != FW_CHROME_ARGS || record->depth >= FW_CHROME_ARG_DEPTH) {
        record->depth++;
        return;
    }
    if (record->depth)
        name_item(record);
    size_t depth = ++record->depth;
    record->levels[depth].path_size = depth > 1 ? record->path.size : 0;
    record->levels[depth].first_arg = record->arg_count;
    record->levels[depth].items = 0;
    record->levels[depth].is_array = is_array;
}

bool fw_chrome_record_take(fw_chrome_record *record, fw_json_token token, const char *text,
                           size_t size) {
    bool is_in_args = record->depth && record->field == FW_CHROME_ARGS;
    if (token == FW_JSON_OBJECT || token == FW_JSON_ARRAY) {
        enter(record, token == FW_JSON_ARRAY);
    } else if (token == FW_JSON_END) {
        if (!record->depth)
            return true;
        if (is_in_args && record->has_vectors && record->depth <= FW_CHROME_ARG_DEPTH)
            join_vector(record);
        record->depth--;
    } else if (is_in_args) {
        take_arg(record, token, text, size);
    } else if (!record->depth || (record->depth == 1 && record->field == FW_CHROME_ID2)) {
        fw_chrome_field *field = record->depth ? &record->inner_field : &record->field;
        if (token == FW_JSON_KEY)
            *field = field_named(text, size);
        else
            set_field(record, *field, token, text, size);
    }
    return false;
}

fw_value fw_chrome_number(const char *text) {
    char *end;
    errno = 0;
    int64_t integer = strtoll(text, &end, 10);
    if (end != text && !*end && !errno)
        return (fw_value){FW_VALUE_INT, .integer = integer};
    double real = strtod(text, &end);
    return (fw_value){end != text && !*end ? FW_VALUE_FLOAT : FW_VALUE_NONE, .real = real};
}

fw_value fw_chrome_value(const fw_chrome_record *record, const fw_chrome_arg *arg) {
    const char *text = fw_chrome_text_at(record, arg->text);
    if (arg->token == FW_JSON_TEXT)
        return (fw_value){FW_VALUE_TEXT, .text = {text, strlen(text)}};
    if (arg->token != FW_JSON_ARRAY)
        return fw_chrome_number(text);
    fw_value vector = {FW_VALUE_VEC3};
    for (size_t i = 0; i < 3; i++, text += strlen(text) + 1)
        vector.vec3[i] = strtof(text, NULL);
    return vector;
}

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

bool fw_chrome_time(const char *text, int64_t *ns) {
    bool is_negative = *text == '-';
    const char *digits = text + (is_negative || *text == '+'), *end = digits;
    while (is_digit(*end))
        end++;
    /* How many digits lie before the point, once the number is nanoseconds. */
    long whole = (long)(end - digits) + 3;
    bool has_point = *end == '.';
    for (end += has_point; is_digit(*end);)
        end++;
    if (end - digits == has_point)
        return false;
    if (*end) {
        char *rest;
        long exponent = strtol(end + 1, &rest, 10);
        if ((*end != 'e' && *end != 'E') || rest == end + 1 || *rest || exponent > 400)
            return false;
        whole += FW_MAX(exponent, -FW_MAX_TEXT_BYTES - 4L);
    }
    int64_t value = 0;
    /* A fraction of a nanosecond is dropped, as Perfetto does, but .999 is how a double spells 1.
     */
    int nines = 0;
    for (long i = 0; i < whole + 3 && (i < whole || digits < end); i++) {
        digits += digits < end && *digits == '.';
        int digit = digits < end ? *digits++ - '0' : 0;
        if (i < whole && value > FW_MAX_TIME_NS / 10)
            return false;
        value = i < whole ? value * 10 + digit : value;
        nines += i >= whole && digit == 9;
    }
    value += nines == 3;
    *ns = is_negative ? -value : value;
    return fw_time_is_valid(value);
}
