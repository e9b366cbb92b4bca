#include "formats/common/import.h"

#include "base/units.h"

void fw_import_begin(fw_import *import, const fw_stream_info *info) {
    fw_stream_info named = *info;
    named.format = import->format;
    import->has_begun = true;
    import->origin_ns = import->end_ns = info->origin_ns;
    import->sink->ops->start(import->sink, &named);
}

void fw_import_add_seconds(fw_import *import) {
    fw_track_def set = {0, FW_TRACK_FRAMES, "Seconds", .priority = FW_FRAMES_SECONDS};
    uint32_t track = fw_board_add_track(&import->board, &set);
    int64_t start_ns = import->origin_ns;
    for (int i = 0; i < FW_MAX_SECOND_FRAMES && start_ns < import->end_ns; i++) {
        int64_t duration_ns = FW_MIN(import->end_ns - start_ns, FW_SECOND);
        /* What is left over must not count as a fast frame. */
        uint32_t flags = i && duration_ns < FW_SECOND ? FW_FLAG_LOST_MARKS : 0;
        start_ns += duration_ns;
        fw_sink_event(
            import->sink, track,
            &(fw_event){FW_EVENT_FRAME, start_ns, .flags = flags, .duration_ns = duration_ns});
    }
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
