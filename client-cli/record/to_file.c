#include "ask/place.h"
#include "base/log.h"
#include "base/system.h"
#include "record/disk_queue.h"
#include "record/record.h"
#include "shell/os.h"

#define TICK_NS (20 * FW_MS)

static void follow(const fw_record_plan *plan, fw_recorder *recorder, fw_disk_queue *queue,
                   fw_recorder_status *status) {
    for (int64_t shown_ns = -1; !(*status = fw_recorder_get_status(recorder)).done;) {
        if (fw_os_interrupts() || fw_disk_queue_has_failed(queue))
            fw_recorder_stop(recorder);
        fw_tally tally = fw_tally_of(status);
        if (status->elapsed_ns != shown_ns)
            fw_tally_show(plan, &tally, "Recording");
        shown_ns = status->elapsed_ns;
        fw_sleep_ns(TICK_NS);
    }
    fw_tally_hide();
}

/* Returns whether the file was kept. Sets `trouble` if an error ended the recording. */
static bool record(const fw_record_plan *plan, fw_draft *file, fw_disk_queue *queue,
                   fw_error *trouble, fw_error *err) {
    fw_recorder_output output = {fw_random_id(), fw_disk_queue_output(queue)};
    fw_recorder *recorder = fw_recorder_start(&plan->options, &output, err);
    if (!recorder)
        return false;
    fw_recorder_status status = fw_recorder_get_status(recorder);
    if (!fw_draft_keep(file, status.name, err))
        fw_recorder_stop(recorder);
    else if (!plan->options.command && !plan->options.duration_ns && !plan->options.frames)
        fw_log("recording %s to %s; Ctrl-C stops and saves", fw_recorder_subject(&status).text,
               file->path);
    follow(plan, recorder, queue, &status);
    fw_recorder_free(recorder);
    fw_part_with_game(plan, &status);
    if (file->kept && status.was_cut_short)
        *trouble = status.reason;
    return file->kept;
}

static fw_tally report(const fw_overview *saved, const char *path) {
    fw_tally tally = {saved->process, saved->duration_ns, saved->frames,
                      saved->zones,   saved->lost_events, saved->bytes};
    char *destination = fw_format("to %s", path);
    fw_tally_report(&tally, destination);
    free(destination);
    return tally;
}

bool fw_record_to_file(const fw_record_plan *plan, fw_draft *file, fw_error *err) {
    if (plan->options.ring.keep_ns)
        return fw_record_to_ring(plan, file, err);
    fw_writer *writer = fw_writer_create(file->fd, &(fw_file_header){fw_recording_id_new()}, err);
    file->fd = -1;
    fw_disk_queue *queue = writer ? fw_disk_queue_open(writer, err) : NULL;
    fw_error cause = {0};
    bool kept = queue && record(plan, file, queue, &cause, err);
    bool ended_well = !*cause.message;
    bool whole = queue && fw_disk_queue_close(queue, &cause) && ended_well;
    if (kept) {
        fw_overview saved;
        fw_writer_overview(writer, &saved);
        fw_tally tally = report(&saved, file->path);
        if (!whole)
            fw_error_set(err, "the recording was cut short: %s. %s holds what came before",
                         cause.message, file->path);
        else if (!plan->shows_results)
            fw_place_hint(&(fw_place){file->path}, "next:", fw_tally_best_query(&tally));
    }
    fw_writer_free(writer);
    return kept && whole;
}
