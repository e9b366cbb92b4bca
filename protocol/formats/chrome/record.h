/* One object of a Chrome trace, gathered from its tokens: known keys as text, and `args` flat. */
#pragma once
#include "base/buffer.h"
#include "base/json_stream.h"
#include "model/events.h"
#include "model/limits.h"

/* In about the order of how often they come. */
typedef enum {
    FW_CHROME_PH,
    FW_CHROME_TS,
    FW_CHROME_PID,
    FW_CHROME_TID,
    FW_CHROME_NAME,
    FW_CHROME_CAT,
    FW_CHROME_DUR,
    FW_CHROME_ARGS,
    FW_CHROME_ID,
    FW_CHROME_S,
    FW_CHROME_BP,
    FW_CHROME_SF,
    FW_CHROME_ID2,
    FW_CHROME_LOCAL,
    FW_CHROME_GLOBAL,
    FW_CHROME_SCOPE,
    FW_CHROME_BIND_ID,
    FW_CHROME_PARENT,
    FW_CHROME_CATEGORY,
    FW_CHROME_OWN_LINK,
    FW_CHROME_OWN_FLAGS,
    FW_CHROME_OWN_VALUE,
    FW_CHROME_OWN_PID,
    FW_CHROME_OWN_TID,
    FW_CHROME_OWN_SUBMIT,
    FW_CHROME_OWN_QUEUE,
    FW_CHROME_OWN_DEPTH,
    FW_CHROME_OWN_CHILDREN,
    FW_CHROME_OWN_TRACK,
    FW_CHROME_OWN_KIND,
    FW_CHROME_OWN_PRIORITY,
    FW_CHROME_FIELDS,
} fw_chrome_field;

enum { FW_CHROME_ARG_DEPTH = 16, FW_CHROME_KEY_BYTES = 256 };

/* `key` and `text` are offsets in the record's text. */
typedef struct {
    uint32_t key, text;
    fw_json_token token; /* FW_JSON_ARRAY stands for a vector: three texts in a row. */
} fw_chrome_arg;

typedef struct {
    fw_buffer text, path;
    uint32_t fields[FW_CHROME_FIELDS]; /* Offsets; 0 if it is absent. */
    fw_chrome_arg args[FW_MAX_EVENT_TAGS];
    size_t arg_count;
    uint64_t lost_args; /* In all records so far. */
    bool has_vectors;   /* An array of three numbers is one value. */
    fw_chrome_field field, inner_field;
    size_t depth;
    struct {
        size_t path_size, first_arg;
        uint32_t items;
        bool is_array;
    } levels[FW_CHROME_ARG_DEPTH + 1];
} fw_chrome_record;

void fw_chrome_record_begin(fw_chrome_record *record);
/* Takes what follows the opening brace. True at the closing one. */
bool fw_chrome_record_take(fw_chrome_record *record, fw_json_token token, const char *text,
                           size_t size);
void fw_chrome_record_free(fw_chrome_record *record);

static inline const char *fw_chrome_text_at(const fw_chrome_record *record, uint32_t offset) {
    return (const char *)record->text.data + offset;
}

/* Empty if it is absent. */
static inline const char *fw_chrome_text(const fw_chrome_record *record, fw_chrome_field field) {
    return fw_chrome_text_at(record, record->fields[field]);
}

fw_value fw_chrome_value(const fw_chrome_record *record, const fw_chrome_arg *arg);
/* FW_VALUE_NONE if the text is not a number. */
fw_value fw_chrome_number(const char *text);
/* Decimal microseconds, as whole nanoseconds. False if that is not a valid time. */
bool fw_chrome_time(const char *text, int64_t *ns);
