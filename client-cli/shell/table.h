/* An array of JSON objects as aligned columns. On a terminal it is made to fit: long text is cut,
 * and then the columns that matter least go. Elsewhere nothing is cut. */
#pragma once
#include "base/json.h"
#include "shell/print.h"

/* Appends a cell's text, which need not be clean. `rows` is the whole array. */
typedef fw_style fw_cell_writer(fw_buffer *out, const fw_json_value *row, const char *key,
                                const fw_json_value *rows);

typedef enum { FW_LEFT, FW_RIGHT } fw_alignment;

typedef struct {
    const char *title, *key;
    fw_cell_writer *write;
    fw_alignment alignment;
    unsigned expendable; /* The highest goes first; 0 stays. */
} fw_column;

fw_cell_writer fw_cell_text, fw_cell_time, fw_cell_count, fw_cell_size, fw_cell_local_date;
/* The value against the largest in its column. */
fw_cell_writer fw_cell_bar;

/* `columns` ends with an empty one. A column with nothing in it is left out. */
void fw_print_table(const fw_column *columns, const fw_json_value *rows);
/* Only the rows in which `key` is not null. */
void fw_print_rows_with(const fw_column *columns, const fw_json_value *rows, const char *key);
