/* Writes a table's rows as JSON objects or as CSV lines, from the same calls. In CSV a row's keys
 * come in the order of the columns, any may be left out, and one that is no column is ignored. */
#pragma once
#include "base/json.h"

typedef struct {
    fw_buffer *out;
    fw_json *json; /* NULL for CSV. */
    const char *const *columns;
    size_t next_column;
    fw_json *cell_json;
    fw_buffer cell;
} fw_rows;

/* Appends to `out`, which the caller may drain at any time. With `csv_columns`, which ends with
 * NULL and outlives the rows, it writes CSV, starting with the header line. */
void fw_rows_open(fw_rows *rows, fw_buffer *out, const char *const *csv_columns);
void fw_rows_close(fw_rows *rows);

/* These give JSON its shape, and do nothing in CSV. */
void fw_rows_list(fw_rows *rows, const char *key);
void fw_rows_group(fw_rows *rows, const char *key);
void fw_rows_end(fw_rows *rows);

void fw_row_begin(fw_rows *rows);
void fw_row_end(fw_rows *rows);

void fw_row_text(fw_rows *rows, const char *key, const char *text);
void fw_row_bytes(fw_rows *rows, const char *key, const char *text, size_t size);
void fw_row_int(fw_rows *rows, const char *key, int64_t value);
void fw_row_count(fw_rows *rows, const char *key, uint64_t value);
void fw_row_double(fw_rows *rows, const char *key, double value);
void fw_row_bool(fw_rows *rows, const char *key, bool value);
void fw_row_null(fw_rows *rows, const char *key);
/* Null unless it is known. */
void fw_row_count_if(fw_rows *rows, const char *key, bool is_known, uint64_t value);

/* A value that is an object or an array, which CSV has as JSON text in one cell. Write its
 * members to the result, then end it with the same key. */
fw_json *fw_row_nest(fw_rows *rows, const char *key, bool is_array);
void fw_row_end_nest(fw_rows *rows, const char *key);
