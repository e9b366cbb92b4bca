#include <string.h>

#include "query/context.h"

static bool run(fw_query_context *context, fw_error *err) {
    static const char *const columns[] = {"name", "file", "line", "category", "color", NULL};
    (void)err;
    const fw_tables *tables = &context->capture->tables;
    fw_rows *rows = fw_query_begin(context, columns);
    fw_rows_list(rows, NULL);
    for (size_t i = 1; i < tables->descriptions.count && fw_query_flush(context); i++) {
        const fw_description_row *description = tables->descriptions.items[i];
        if ((description->flags & FW_DESCRIPTION_KEY) ||
            !fw_query_keeps_name(context, description->name, strlen(description->name)))
            continue;
        fw_row_begin(rows);
        fw_row_text(rows, "name", description->name);
        fw_row_text(rows, "file", description->file);
        fw_row_count(rows, "line", description->line);
        fw_row_text(rows, "category", description->category);
        fw_row_count(rows, "color", description->color);
        fw_row_end(rows);
    }
    fw_rows_end(rows);
    return true;
}

static const fw_query_parameter *const parameters[] = {&fw_name_parameter, NULL};
const fw_query fw_board_query = {"board", parameters, false, run};
