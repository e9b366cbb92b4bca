#include "formats/ftrace/file.h"

enum { EVENTS_BETWEEN_SWEEPS = 4096 };

void fw_ftrace_file_open(fw_ftrace_file *file, fw_import *import, bool is_monotonic) {
    *file = (fw_ftrace_file){import, .info.os = "Linux"};
    file->decoder = fw_ftrace_decoder_new(
        &(fw_ftrace_decoder_options){&import->threads, .is_monotonic = is_monotonic});
}

static void report_losses(fw_ftrace_file *file, int64_t time_ns) {
    for (size_t i = 0; i < file->losses.count; i++)
        fw_ftrace_lost(file->decoder, &file->losses.items[i], time_ns);
    file->losses.count = 0;
}

void fw_ftrace_file_event(fw_ftrace_file *file, const fw_ftrace_event *event) {
    fw_import *import = file->import;
    if (!file->events++) {
        file->info.origin_ns = event->time_ns;
        file->info.started_unix_ns = file->has_date ? event->time_ns : 0;
        fw_import_begin(import, &file->info);
    }
    import->end_ns = FW_MAX(import->end_ns, event->time_ns);
    report_losses(file, event->time_ns);
    fw_ftrace_decode(file->decoder, event);
    if (file->events % EVENTS_BETWEEN_SWEEPS == 0)
        fw_threads_forget(&import->threads, event->time_ns);
}

void fw_ftrace_file_loss(fw_ftrace_file *file, const fw_ftrace_loss *loss) {
    if (file->losses.count < FW_FTRACE_MAX_CPUS)
        FW_PUSH(file->losses, *loss);
    else
        file->losses.items[file->losses.count - 1].count += loss->count;
}

bool fw_ftrace_file_close(fw_ftrace_file *file) {
    if (file->events) {
        report_losses(file, file->import->end_ns);
        if (!fw_ftrace_finish(file->decoder, file->import->end_ns))
            fw_import_add_seconds(file->import);
    }
    fw_ftrace_decoder_free(file->decoder);
    free(file->losses.items);
    return file->events != 0;
}

void fw_ftrace_warn_of_ticks(fw_board *board) {
    fw_board_warn(board, "the trace's clock counts ticks, and each is shown as a nanosecond: "
                         "record with the clock 'mono' for real times");
}
