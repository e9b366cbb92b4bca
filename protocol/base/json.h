/* JSON, written as a stream and read as a tree. Only this and json_stream.h know yajl. */
#pragma once
#include "base/buffer.h"
#include "base/error.h"

typedef struct fw_json fw_json;

/* Appends to `out`, which the caller may drain at any time. Each top-level value ends a line. */
fw_json *fw_json_new(fw_buffer *out);
void fw_json_free(fw_json *json);

/* `key` is NULL for an array's item or a top-level value. Text may be any bytes. */
void fw_json_object(fw_json *json, const char *key);
void fw_json_array(fw_json *json, const char *key);
void fw_json_end(fw_json *json);
void fw_json_text(fw_json *json, const char *key, const char *text);
void fw_json_bytes(fw_json *json, const char *key, const char *text, size_t size);
void fw_json_int(fw_json *json, const char *key, int64_t value);
void fw_json_count(fw_json *json, const char *key, uint64_t value);
/* JSON has no infinity or NaN: they are written as null. */
void fw_json_double(fw_json *json, const char *key, double value);
void fw_json_float(fw_json *json, const char *key, float value);
/* A number that is already spelled out. */
void fw_json_digits(fw_json *json, const char *key, const char *digits);
void fw_json_bool(fw_json *json, const char *key, bool value);
void fw_json_null(fw_json *json, const char *key);

typedef struct yajl_val_s fw_json_value;

enum { FW_JSON_MAX_DEPTH = 32 };

/* The caller releases the result. NULL on failure, with `err` set. */
fw_json_value *fw_json_parse(const char *text, fw_error *err);
void fw_json_release(fw_json_value *value);

/* All of these accept NULL or a value of another type, and then give NULL, "", 0 or false. */
const fw_json_value *fw_json_member(const fw_json_value *object, const char *key);
size_t fw_json_length(const fw_json_value *array_or_object);
const fw_json_value *fw_json_item(const fw_json_value *array_or_object, size_t index);
const char *fw_json_key(const fw_json_value *object, size_t index);
/* A string's text, or a number's digits. */
const char *fw_json_as_text(const fw_json_value *value);
bool fw_json_is_int(const fw_json_value *value);
bool fw_json_is_null(const fw_json_value *value);
bool fw_json_is_bool(const fw_json_value *value);
const char *fw_json_get_text(const fw_json_value *object, const char *key);
int64_t fw_json_get_int(const fw_json_value *object, const char *key);
double fw_json_get_double(const fw_json_value *object, const char *key);
bool fw_json_get_bool(const fw_json_value *object, const char *key);
