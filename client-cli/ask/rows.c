#include "ask/rows.h"

#include "base/log.h"
#include "base/text.h"

void fw_print_rows(const fw_question *question, const fw_column *columns, const char *if_empty,
                   const fw_json_value *rows) {
    const fw_query_options *options = &question->options;
    if (fw_json_length(rows))
        fw_print_table(columns, rows);
    else if (options->name || options->thread || options->has_from || options->has_to)
        fw_log("nothing matches: widen or drop --name, --thread, --from and --to");
    else
        fw_log("%s", if_empty);
}

bool fw_show_rows(const fw_question *question, const fw_column *columns, const char *if_empty,
                  fw_error *err) {
    fw_json_value *rows = fw_ask(question, err);
    if (!rows)
        return false;
    fw_print_rows(question, columns, if_empty, rows);
    fw_json_release(rows);
    return true;
}

fw_style fw_cell_source(fw_buffer *out, const fw_json_value *row, const char *key,
                        const fw_json_value *rows) {
    (void)rows;
    fw_put_text(out, fw_base_name(fw_json_get_text(row, key)));
    if (out->size && fw_json_get_int(row, "line"))
        fw_put_format(out, ":%s", fw_json_get_text(row, "line"));
    return FW_DIM;
}
