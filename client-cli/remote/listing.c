#include "remote/listing.h"

#include "base/log.h"
#include "shell/arguments.h"

fw_style fw_cell_words(fw_buffer *out, const fw_json_value *row, const char *key,
                       const fw_json_value *rows) {
    (void)rows;
    const fw_json_value *words = fw_json_member(row, key);
    for (size_t i = 0; i < fw_json_length(words); i++)
        fw_put_format(out, "%s%s", i ? " " : "", fw_json_as_text(fw_json_item(words, i)));
    return FW_PLAIN;
}

static bool pass_on(void *context, const void *bytes, size_t size) {
    (void)context;
    return fw_print_bytes(bytes, size);
}

static void print_csv(const char *const *keys, const fw_json_value *rows) {
    (void)keys, (void)rows;
}

fw_outcome fw_run_listing(const fw_arguments *args, const fw_listing *listing, fw_error *err) {
    fw_request request = {fw_argument_server(args, err), NULL, listing->collection, listing->item,
                          listing->action};
    if (!request.server || !fw_arguments_apart(args, "json", "csv", err))
        return FW_MISUSED;
    if (fw_argument(args, "json"))
        return fw_outcome_of(fw_request_send(&request, &(fw_output){pass_on}, err));
    fw_json_value *rows = fw_request_json(&request, err);
    if (!rows)
        return FW_FAILED;
    if (fw_argument(args, "csv"))
        print_csv(listing->csv_keys, rows);
    else if (fw_json_length(rows))
        fw_print_table(listing->columns, rows);
    else
        fw_log("%s", listing->if_empty);
    fw_json_release(rows);
    return FW_DONE;
}
