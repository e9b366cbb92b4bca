#include "store/naming.h"

#include <string.h>

#include "base/text.h"
#include "store/contents.h"
#include "symbols/directory.h"

enum { MAX_LISTED = 6 };

typedef FW_ARRAY(fw_symbol_row *) symbol_list;

static int by_module(const void *first, const void *second) {
    const fw_symbol_row *a = *(fw_symbol_row *const *)first, *b = *(fw_symbol_row *const *)second;
    int order = strcmp(a->module, b->module);
    return order ? order : strcmp(a->build_id, b->build_id);
}

static void warn_of_no_match(symbol_list *unnamed, const char *path, const fw_output *output) {
    fw_buffer text = {0};
    fw_put_format(&text, "no file in %s has symbols for these builds:", path);
    FW_SORT(*unnamed, by_module);
    size_t listed = 0;
    for (size_t i = 0; i < unnamed->count && listed <= MAX_LISTED; i++) {
        const fw_symbol_row *row = unnamed->items[i];
        if (i && by_module(&unnamed->items[i - 1], &unnamed->items[i]) == 0)
            continue;
        if (listed++ == MAX_LISTED)
            fw_put_text(&text, ", ...");
        else
            fw_put_format(&text, "%s %s (%s)", i ? "," : "", fw_base_name(row->module),
                          *row->build_id ? row->build_id : "no build id: link with --build-id");
    }
    output->warn(output->context, fw_buffer_text(&text));
    fw_buffer_free(&text);
}

bool fw_capture_add_names(fw_capture *capture, const char *path, const fw_output *output,
                          fw_error *err) {
    fw_symbol_files files = {0};
    symbol_list unnamed = {0};
    for (size_t i = 0; i < capture->streams.count; i++) {
        FW_MAP_EACH(slot, &capture->streams.items[i].ids.symbols) {
            fw_symbol_row *row = slot->pointer;
            if (!row->is_named) {
                FW_PUSH(unnamed, row);
                fw_symbol_files_want(&files, row->build_id);
            }
        }
    }
    bool ok = fw_symbol_files_search(&files, path, err);
    for (size_t i = 0; ok && i < unnamed.count; i++) {
        fw_symbol_row *row = unnamed.items[i];
        char *name = fw_symbol_files_name(&files, row->build_id, row->offset);
        if (name) {
            free(row->function);
            row->function = name;
            row->is_named = capture->has_new_names = true;
        }
    }
    if (ok && unnamed.count && !capture->has_new_names && output->warn)
        warn_of_no_match(&unnamed, path, output);
    free(unnamed.items);
    fw_symbol_files_free(&files);
    return ok;
}
