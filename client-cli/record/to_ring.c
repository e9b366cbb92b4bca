#include <stdatomic.h>

#include "ask/place.h"
#include "ask/ring_desk.h"
#include "base/file.h"
#include "base/log.h"
#include "base/system.h"
#include "record/record.h"
#include "record/shelf.h"
#include "store/writer.h"

#define TICK_NS (20 * FW_MS)

typedef struct {
    const fw_record_plan *plan;
    fw_draft *output; /* Takes the last save. */
    uv_sem_t named;   /* Up once `output` has a path, which may need the game's name. */
    fw_ring_desk desk;
    _Atomic uint64_t asker; /* The request that is being answered; 0 for none. */

    /* For the flight recorder's thread. */
    fw_shelf shelf;
    fw_draft side_file, *file;
    fw_writer *writer;
    bool is_whole;
    fw_error failure;
} ring_files;

static void write_message(void *context, const fw_message *message) {
    ring_files *self = context;
    self->is_whole = self->is_whole && fw_writer_append(self->writer, message, &self->failure);
}

static void finish_save(ring_files *self, const fw_save *save) {
    if (!self->file->kept && !save->is_last)
        fw_log("warning: a save was lost (%s): %s", save->reason, self->failure.message);
    if (!save->is_last)
        fw_draft_close(&self->side_file);
    if (save->request) {
        fw_ring_desk_settle(&self->desk, self->asker);
        self->asker = 0;
    }
}

static bool open_file(ring_files *self, const fw_save *save) {
    self->file = save->is_last ? self->output : &self->side_file;
    if (save->is_last)
        return true;
    char *path = save->request ? fw_ring_answer_path(self->output->path, self->asker)
                               : fw_shelf_next_path(&self->shelf);
    bool ok = fw_draft_open(self->file, path, false, &self->failure);
    free(path);
    return ok;
}

static bool open_save(void *context, const fw_save *save, uint64_t *stream,
                      fw_wire_output *output) {
    ring_files *self = context;
    uv_sem_wait(&self->named);
    uv_sem_post(&self->named);
    if (!self->desk.name)
        return false;
    self->writer = NULL;
    if (open_file(self, save)) {
        fw_file_header header = {fw_recording_id_new(), .is_temporary = save->request != 0,
                                 .is_encoded_here = true};
        self->writer = fw_writer_create(self->file->fd, &header, &self->failure);
        self->file->fd = -1;
    }
    self->is_whole = self->writer != NULL;
    if (!self->writer)
        finish_save(self, save);
    *stream = fw_random_id();
    *output = (fw_wire_output){write_message, NULL, self};
    return self->is_whole;
}

static void announce(ring_files *self, const fw_save *save) {
    fw_overview saved;
    fw_writer_overview(self->writer, &saved);
    const char *path = self->file->path;
    fw_shelf_make_room(&self->shelf, saved.bytes);
    fw_shelf_add(&self->shelf, path, saved.bytes);
    fw_log("saved %s to %s (%s): %s", fw_show_time(saved.duration_ns).text, path,
           fw_show_size(saved.bytes).text, save->reason);
    if (saved.bytes > self->shelf.max_bytes)
        fw_log("warning: this one save is larger than --ring-disk");
    if (saved.lost_events)
        fw_log("warning: it lacks %s lost events: `events --kind gap` says why",
               fw_show_count(saved.lost_events).text);
}

static bool keep(ring_files *self, const fw_save *save) {
    fw_draft *file = self->file;
    if (save->request && fw_ring_desk_is_deserted(&self->desk))
        return fw_fail(&self->failure, "dump no longer waits for it");
    if (fw_draft_keep(file, "", &self->failure) || !save->is_last)
        return file->kept;
    /* The output's name was free when the recording began, which may be days ago. */
    fw_log("warning: %s", self->failure.message);
    char *path = fw_shelf_next_path(&self->shelf);
    free(file->path);
    file->path = path;
    return fw_draft_keep(file, "", &self->failure);
}

static void close_save(void *context, const fw_save *save) {
    ring_files *self = context;
    if (self->is_whole && fw_writer_finish(self->writer, &self->failure) && keep(self, save) &&
        !save->request)
        announce(self, save);
    fw_writer_free(self->writer);
    finish_save(self, save);
}

static void take_requests(ring_files *self, fw_recorder *recorder) {
    fw_ring_request request;
    if (fw_os_take_save_signal())
        fw_recorder_trigger(recorder, "SIGUSR1");
    if (self->asker || !fw_ring_desk_read(&self->desk, &request))
        return;
    self->asker = request.id;
    fw_recorder_save(recorder, "it was dumped while recording", request.last_ns);
}

static fw_recorder_status follow(ring_files *self, fw_recorder *recorder) {
    fw_recorder_status status;
    for (int64_t shown_ns = -1; !(status = fw_recorder_get_status(recorder)).done;) {
        if (fw_os_interrupts())
            fw_recorder_stop(recorder);
        take_requests(self, recorder);
        fw_tally tally = fw_tally_of(&status);
        if (status.elapsed_ns != shown_ns)
            fw_tally_show(self->plan, &tally, "Watching");
        shown_ns = status.elapsed_ns;
        fw_sleep_ns(TICK_NS);
    }
    fw_tally_hide();
    return status;
}

static void say_how_to_save(const ring_files *self, const fw_recorder_status *status) {
    fw_log("keeping the last %s of %s; its end or Ctrl-C saves to %s",
           fw_show_time(self->plan->options.ring.keep_ns).text, fw_recorder_subject(status).text,
           self->output->path);
    fw_place_hint(&(fw_place){self->output->path}, "to save now:", "dump -o now.fwc");
}

static bool name_output(ring_files *self, const char *subject, fw_error *err) {
    fw_draft *file = self->output;
    unsigned attempt = 0;
    do
        fw_draft_propose_name(file, subject, ++attempt);
    while (fw_file_exists(file->path) || fw_ring_is_running(file->path));
    return fw_ring_desk_open(&self->desk, file, err);
}

static bool record(ring_files *self, fw_error *err) {
    fw_draft *file = self->output;
    if (file->path && !fw_ring_desk_open(&self->desk, file, err))
        return false;
    fw_recorder_output output = {.saves = {open_save, close_save, self}};
    fw_recorder *recorder = fw_recorder_start(&self->plan->options, &output, err);
    if (!recorder)
        return false;
    fw_recorder_status status = fw_recorder_get_status(recorder);
    bool ok = file->path || name_output(self, status.name, err);
    uv_sem_post(&self->named);
    if (ok) {
        say_how_to_save(self, &status);
        status = follow(self, recorder);
    }
    fw_recorder_free(recorder);
    if (!ok)
        return false;
    if (!status.game_exited) /* The last save has said how it did. */
        fw_part_with_game(self->plan, &status);
    if (!file->kept)
        return fw_fail(err, "the last save was lost: %s", self->failure.message);
    if (status.was_cut_short)
        return fw_fail(err, "the recording was cut short: %s", status.reason.message);
    fw_tally tally = fw_tally_of(&status);
    fw_place_hint(&(fw_place){file->path}, "next:", fw_tally_best_query(&tally));
    return true;
}

bool fw_record_to_ring(const fw_record_plan *plan, fw_draft *file, fw_error *err) {
    uint64_t disk_bytes = plan->options.ring.disk_bytes;
    ring_files self = {plan, file, .shelf = {file, disk_bytes ? disk_bytes : FW_RING_DISK_BYTES}};
    uv_sem_init(&self.named, 0);
    fw_os_catch_save_signal();
    bool ok = record(&self, err);
    fw_ring_desk_close(&self.desk);
    fw_shelf_free(&self.shelf);
    uv_sem_destroy(&self.named);
    return ok;
}
