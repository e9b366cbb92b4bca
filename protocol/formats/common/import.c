#include "formats/common/import.h"

void fw_import_begin(fw_import *import, const fw_stream_info *info) {
    fw_stream_info named = *info;
    named.format = import->format;
    import->has_begun = true;
    import->end_ns = info->origin_ns;
    import->sink->ops->start(import->sink, &named);
}

bool fw_import_run(const fw_importer *importer, fw_input *input, fw_sink *sink, fw_error *err) {
    fw_import import = {input, sink, .board.sink = sink, .format = importer->name};
    import.threads.board = &import.board;
    bool ok = importer->read(&import, err);
    const char *trouble = fw_input_trouble(input);
    if (fw_input_has_failed(input))
        ok = fw_fail(err, "%s", trouble);
    else if (!ok && trouble)
        fw_error_prefix(err, trouble);
    if (ok) {
        if (!import.has_begun)
            fw_import_begin(&import, &(fw_stream_info){0});
        if (trouble)
            fw_board_damage(&import.board, "%s: what came before that was read", trouble);
        sink->ops->finish(sink, import.end_ns, "");
    }
    fw_threads_free(&import.threads);
    fw_board_free(&import.board);
    return ok;
}
