#include "query/rows.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"

void fw_rows_open(fw_rows *rows, fw_buffer *out, const char *const *csv_columns) {
    *rows = (fw_rows){.out = out, .columns = csv_columns};
    if (!csv_columns) {
        rows->json = fw_json_new(out);
        return;
    }
    for (size_t i = 0; csv_columns[i]; i++)
        fw_put_format(out, "%s%s", csv_columns[i], csv_columns[i + 1] ? "," : "\n");
}

void fw_rows_close(fw_rows *rows) {
    if (rows->json)
        fw_json_free(rows->json);
    if (rows->cell_json)
        fw_json_free(rows->cell_json);
    fw_buffer_free(&rows->cell);
    *rows = (fw_rows){0};
}

void fw_rows_list(fw_rows *rows, const char *key) {
    if (rows->json)
        fw_json_array(rows->json, key);
}

void fw_rows_group(fw_rows *rows, const char *key) {
    if (rows->json)
        fw_json_object(rows->json, key);
}

void fw_rows_end(fw_rows *rows) {
    if (rows->json)
        fw_json_end(rows->json);
}

void fw_row_begin(fw_rows *rows) {
    rows->next_column = 0;
    fw_rows_group(rows, NULL);
}

static void pass_column(fw_rows *rows) {
    if (rows->next_column++)
        fw_put_u8(rows->out, ',');
}

void fw_row_end(fw_rows *rows) {
    if (rows->json) {
        fw_json_end(rows->json);
        return;
    }
    while (rows->columns[rows->next_column])
        pass_column(rows);
    fw_put_u8(rows->out, '\n');
}

static bool start_cell(fw_rows *rows, const char *key) {
    size_t column = rows->next_column;
    while (rows->columns[column] && strcmp(rows->columns[column], key) != 0)
        column++;
    while (rows->columns[column] && rows->next_column <= column)
        pass_column(rows);
    return rows->columns[column] != NULL;
}

static void put_cell(fw_buffer *out, const char *text, size_t size) {
    fw_buffer clean = {0};
    fw_put_clean(&clean, text, size, FW_TEXT_LINES);
    const char *cell = fw_buffer_text(&clean);
    char first = cell[strspn(cell, " \t\n")];
    /* Some spreadsheets split at a semicolon or a tab instead of a comma. */
    bool quoted = cell[strcspn(cell, ",\"\n;\t")] != '\0';
    if (quoted)
        fw_put_u8(out, '"');
    if (*cell == '\t' || (first && strchr("=+-@", first)))
        fw_put_u8(out, '\'');
    for (; *cell; cell++) {
        if (*cell == '"')
            fw_put_u8(out, '"');
        fw_put_u8(out, (uint8_t)*cell);
    }
    if (quoted)
        fw_put_u8(out, '"');
    fw_buffer_free(&clean);
}

void fw_row_bytes(fw_rows *rows, const char *key, const char *text, size_t size) {
    if (rows->json)
        fw_json_bytes(rows->json, key, text, size);
    else if (start_cell(rows, key))
        put_cell(rows->out, text, size);
}

void fw_row_text(fw_rows *rows, const char *key, const char *text) {
    fw_row_bytes(rows, key, text, strlen(text));
}

void fw_row_int(fw_rows *rows, const char *key, int64_t value) {
    if (rows->json)
        fw_json_int(rows->json, key, value);
    else if (start_cell(rows, key))
        fw_put_format(rows->out, "%" PRId64, value);
}

void fw_row_count(fw_rows *rows, const char *key, uint64_t value) {
    if (rows->json)
        fw_json_count(rows->json, key, value);
    else if (start_cell(rows, key))
        fw_put_format(rows->out, "%" PRIu64, value);
}

void fw_row_double(fw_rows *rows, const char *key, double value) {
    if (rows->json)
        fw_json_double(rows->json, key, value);
    else if (start_cell(rows, key) && __builtin_isfinite(value))
        fw_put_text(rows->out, fw_show_double(value).text);
}

void fw_row_bool(fw_rows *rows, const char *key, bool value) {
    if (rows->json)
        fw_json_bool(rows->json, key, value);
    else if (start_cell(rows, key))
        fw_put_text(rows->out, value ? "true" : "false");
}

void fw_row_null(fw_rows *rows, const char *key) {
    if (rows->json)
        fw_json_null(rows->json, key);
}

void fw_row_count_if(fw_rows *rows, const char *key, bool is_known, uint64_t value) {
    if (is_known)
        fw_row_count(rows, key, value);
    else
        fw_row_null(rows, key);
}

fw_json *fw_row_nest(fw_rows *rows, const char *key, bool is_array) {
    if (!rows->json && !rows->cell_json)
        rows->cell_json = fw_json_new(&rows->cell);
    fw_json *json = rows->json ? rows->json : rows->cell_json;
    (is_array ? fw_json_array : fw_json_object)(json, rows->json ? key : NULL);
    return json;
}

void fw_row_end_nest(fw_rows *rows, const char *key) {
    fw_json_end(rows->json ? rows->json : rows->cell_json);
    if (rows->json)
        return;
    fw_row_bytes(rows, key, (const char *)rows->cell.data, rows->cell.size - 1); /* Less its \n. */
    rows->cell.size = 0;
}
