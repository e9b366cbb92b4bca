#include "store/import.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/system.h"
#include "formats/formats.h"
#include "store/warnings.h"
#include "store/writer.h"
#include "wire/encoder.h"

typedef struct {
    const fw_output *output;
    fw_writer *writer;
    bool has_failed;
    fw_error failure;
} importing;

static bool on_progress(void *context, uint64_t done, uint64_t total) {
    const importing *self = context;
    const fw_output *output = self->output;
    return !self->has_failed &&
           (!output->progress || output->progress(output->context, done, total));
}

static void on_message(void *context, const fw_message *message) {
    importing *self = context;
    self->has_failed = self->has_failed || !fw_writer_append(self->writer, message, &self->failure);
}

static bool write_imported(importing *self, const fw_importer *importer, fw_input *input, int fd,
                           fw_error *err) {
    self->writer = fw_writer_create(
        fw_duplicate(fd), &(fw_file_header){.is_temporary = true, .is_encoded_here = true}, err);
    if (!self->writer)
        return false;
    fw_encoder *encoder = fw_encoder_new(fw_random_id(), (fw_wire_output){on_message, NULL, self});
    bool ok = fw_import_run(importer, input, fw_encoder_sink(encoder), err);
    if (self->has_failed)
        ok = fw_fail(err, "%s", self->failure.message);
    ok = ok && fw_writer_finish(self->writer, err);
    fw_encoder_free(encoder);
    fw_writer_free(self->writer);
    return ok;
}

/* Damage is left out: every query tells of that. */
static void pass_on_warnings(int fd, const fw_output *output) {
    fw_error ignored;
    fw_capture *capture = fw_capture_adopt(fw_duplicate(fd), &ignored);
    if (capture)
        fw_warn_of_notices(capture, false, output);
    fw_capture_close(capture);
}

static bool opens_as_capture(int fd) {
    fw_message_file file;
    fw_error ignored;
    bool found =
        fw_message_file_open(&file, fw_duplicate(fd), &ignored) && fw_begins_as_capture(&file);
    fw_message_file_close(&file);
    return found;
}

static bool convert(importing *self, fw_input *input, int fd, fw_error *err) {
    fw_reader head = fw_input_peek(input, FW_ENVELOPE_BYTES);
    if (head.size >= FW_ENVELOPE_BYTES && fw_envelope_begins_file(head.data)) {
        fw_input_copy(input, fd);
        return !fw_input_has_failed(input) || fw_fail(err, "%s", fw_input_trouble(input));
    }
    const fw_importer *importer = fw_importer_of(input, err);
    if (!importer || !write_imported(self, importer, input, fd, err))
        return false;
    pass_on_warnings(fd, self->output);
    return true;
}

int fw_import_file(int fd, const char *scratch_directory, const fw_output *output, fw_error *err) {
    if (opens_as_capture(fd))
        return fd;
    importing self = {output};
    fw_input *input = fw_input_unwrap(
        fw_input_of_file(fd, &(fw_input_options){scratch_directory, on_progress, &self}));
    int scratch = fw_open_scratch_file(scratch_directory, err);
    if (scratch >= 0 && !convert(&self, input, scratch, err)) {
        close(scratch);
        scratch = -1;
    }
    fw_input_free(input);
    close(fd);
    return scratch;
}
