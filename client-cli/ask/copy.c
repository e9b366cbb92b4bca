#include "ask/copy.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "ask/ring_desk.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "remote/client.h"
#include "shell/os.h"
#include "shell/print.h"
#include "shell/progress.h"
#include "store/dump.h"
#include "wire/message.h"

typedef struct {
    fw_draft *file;
    fw_progress progress;
    unsigned earlier_interrupts;
    uint64_t bytes;
    fw_error failure;
} copy;

static bool cannot_write(copy *self) {
    return fw_fail(&self->failure, "cannot write %s: %s",
                   self->file->path ? self->file->path : "the copy", strerror(errno));
}

static bool may_go_on(copy *self) {
    return fw_os_interrupts() == self->earlier_interrupts ||
           fw_fail(&self->failure, "interrupted: no file was written");
}

static bool on_write(void *context, const void *bytes, size_t size) {
    copy *self = context;
    self->bytes += size;
    if (!self->file)
        return fw_print_bytes(bytes, size);
    return may_go_on(self) && (fw_write_all(self->file->fd, bytes, size) || cannot_write(self));
}

static bool on_progress(void *context, uint64_t done, uint64_t total) {
    copy *self = context;
    fw_progress_show(&self->progress, done, total);
    return may_go_on(self);
}

static void on_warning(void *context, const char *text) {
    (void)context;
    fw_log("warning: %s", text);
}

/* A flight recorder's events are in its saves. Sets `save` if the session is one. */
static bool save_ring(const fw_place *from, const char *query, fw_id_text *save, fw_error *err) {
    fw_request request = {from->server, NULL, "sessions", from->capture,
                          .interrupts_to_quit = fw_os_interrupts() + 1};
    fw_json_value *row = fw_request_json(&request, err);
    if (row && fw_session_is_ring(row)) {
        fw_json_release(row);
        fw_status("Saving the ring...");
        request.method = "POST";
        request.action = "save";
        request.query = query;
        request.may_be_slow = true;
        if ((row = fw_request_json(&request, err)))
            FW_TEXT_SET(save->text, fw_json_get_text(row, "id"));
        fw_status_clear();
    }
    fw_json_release(row);
    return row != NULL;
}

static bool download(const fw_place *from, int64_t last_ns, const fw_output *output,
                     fw_error *err) {
    char *query = last_ns ? fw_format("last=%" PRId64 "ns", last_ns) : NULL;
    fw_id_text save = {""};
    bool ok = save_ring(from, query, &save, err);
    fw_request request = {
        from->server, NULL,  "sessions",         *save.text ? save.text : from->capture,
        "capture",    query, .may_be_slow = true};
    ok = ok && fw_request_send(&request, output, err);
    free(query);
    return ok;
}

typedef struct {
    const fw_place *from;
    int64_t last_ns;
} stretch;

static bool copy_here(const stretch *wanted, const char *scratch_directory, const fw_output *output,
                      fw_error *err) {
    fw_capture *capture = fw_place_open(wanted->from, scratch_directory, output, err);
    bool ok = capture && fw_dump(capture, wanted->last_ns, false, scratch_directory, output, err);
    fw_capture_close(capture);
    return ok;
}

static bool make_copy(const void *context, const char *scratch_directory, const fw_output *output,
                      fw_error *err) {
    const stretch *wanted = context;
    if (fw_place_is_served(wanted->from))
        return download(wanted->from, wanted->last_ns, output, err);
    if (wanted->from->server || !fw_ring_is_running(wanted->from->capture))
        return copy_here(wanted, scratch_directory, output, err);
    char *answer = fw_ring_ask(wanted->from->capture, wanted->last_ns, err);
    bool ok = answer && copy_here(&(stretch){&(fw_place){answer}}, scratch_directory, output, err);
    if (answer)
        fw_remove_file(answer);
    free(answer);
    return ok;
}

static bool write_file(fw_file_maker maker, fw_draft *file, fw_error *err) {
    copy self = {file, fw_progress_start("Writing"), fw_os_interrupts()};
    fw_output output = {on_write, on_progress, on_warning, &self};
    bool ok = maker.make(maker.context, file ? file->directory : NULL, &output, err);
    if (ok && file)
        ok = (fw_sync_file(file->fd) || cannot_write(&self)) && fw_draft_keep(file, "", err);
    if (*self.failure.message)
        *err = self.failure;
    if (ok && file) {
        fw_log("wrote %s (%s)", file->path, fw_show_size(self.bytes).text);
        fw_place_hint(&(fw_place){file->path}, "next:", "frames");
    }
    return ok;
}

bool fw_copy_capture(const fw_place *from, int64_t last_ns, fw_draft *file, fw_error *err) {
    return write_file((fw_file_maker){make_copy, &(stretch){from, last_ns}}, file, err);
}

fw_outcome fw_run_writing(const fw_arguments *args, fw_file_maker maker, fw_error *err) {
    const char *output = fw_argument(args, "output");
    if (!output)
        return fw_misuse(err, "where to? Give -o FILE, or -o - for standard output");
    if (strcmp(output, "-") == 0) {
        if (fw_print_columns() != SIZE_MAX)
            return fw_misuse(err, "a capture is not text: pipe it, or give -o FILE");
        return fw_outcome_of(write_file(maker, NULL, err));
    }
    fw_os_catch_interrupts(NULL);
    fw_draft file;
    bool ok = fw_draft_open(&file, output, fw_argument(args, "force") != NULL, err) &&
              write_file(maker, &file, err);
    fw_draft_close(&file);
    return fw_outcome_of(ok);
}

fw_outcome fw_run_copy(const fw_arguments *args, int64_t last_ns, fw_error *err) {
    fw_place from = fw_place_of(args);
    return fw_run_writing(args, (fw_file_maker){make_copy, &(stretch){&from, last_ns}}, err);
}
