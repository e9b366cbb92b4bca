#include "sessions/recovery.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/log.h"
#include "base/system.h"
#include "base/text.h"
#include "base/units.h"
#include "store/message_file.h"
#include "store/writer.h"

static const char extension[] = ".fwc", part_extension[] = ".part", name_extension[] = ".name";

typedef struct {
    fw_catalogue *catalogue;
    const char *directory;
    fw_catalogue_entries *unsaved;
} recovery;

char *fw_capture_path(const char *directory, uint64_t recording) {
    return fw_format("%s/%s%s", directory, fw_recording_id_show(recording).text, extension);
}

uv_stat_t fw_status_of_file(const char *path) {
    uv_fs_t request = {0};
    uv_stat_t status =
        uv_fs_stat(NULL, &request, path, NULL) == 0 ? request.statbuf : (uv_stat_t){0};
    uv_fs_req_cleanup(&request);
    return status;
}

int64_t fw_capture_written_unix_ns(const char *directory, uint64_t recording) {
    char *path = fw_capture_path(directory, recording);
    uv_stat_t status = fw_status_of_file(path);
    free(path);
    int64_t seconds = FW_MIN(FW_MAX((int64_t)status.st_mtim.tv_sec, 1), INT64_MAX / FW_SECOND - 1);
    return status.st_mode ? seconds * FW_SECOND + status.st_mtim.tv_nsec : 0;
}

bool fw_capture_is_gone(const char *directory, uint64_t recording) {
    char *path = fw_capture_path(directory, recording);
    bool gone = !fw_file_exists(path) && errno == ENOENT;
    free(path);
    return gone;
}

char *fw_part_path(const char *directory, uint64_t recording, const char *kind) {
    return fw_format("%s/%s.%s%s", directory, fw_recording_id_show(recording).text, kind,
                     part_extension);
}

/* Beside the capture, which is stored as it came: the catalogue must be rebuilt from files. */
static char *name_path(const char *directory, uint64_t recording) {
    return fw_format("%s/%s%s", directory, fw_recording_id_show(recording).text, name_extension);
}

bool fw_remove_capture(const char *directory, uint64_t recording) {
    char *path = fw_capture_path(directory, recording), *name = name_path(directory, recording);
    bool ok = fw_remove_file(path) || errno == ENOENT;
    if (ok)
        fw_remove_file(name);
    free(name);
    free(path);
    return ok;
}

bool fw_keep_import(const char *directory, const fw_catalogue_entry *entry, int fd,
                    const char *path, fw_error *err) {
    uint64_t id = entry->overview.recording;
    char *kept = fw_capture_path(directory, id), *name = name_path(directory, id);
    bool ok = fw_write_private_file(name, entry->name, strlen(entry->name), err) &&
              ((fw_sync_file(fd) && fw_rename_file(path, kept)) ||
               fw_fail(err, "the server cannot store the file: %s", strerror(errno)));
    if (!ok)
        fw_remove_file(name);
    fw_sync_directory(directory);
    free(name);
    free(kept);
    return ok;
}

fw_catalogue_entry fw_entry_of_import(const fw_capture *capture, uint64_t id, const char *name) {
    fw_catalogue_entry entry = {0};
    fw_overview *overview = &entry.overview;
    fw_capture_overview(capture, overview);
    overview->recording = id;
    overview->ring = 0; /* Or a flight recorder here could remove it, as one of its old saves. */
    if (!overview->started_unix_ns)
        overview->started_unix_ns = fw_unix_ns();
    entry.state = overview->complete ? FW_FINISHED : FW_INTERRUPTED;
    FW_TEXT_SET(entry.name, name);
    return entry;
}

uint64_t fw_recording_of_file(const char *name, const char *ending) {
    fw_id_text id;
    fw_text_set(id.text, FW_RECORDING_ID_DIGITS + 1, name);
    return strcmp(name + strlen(id.text), ending) == 0 ? fw_recording_id_parse(id.text) : 0;
}

static bool inspect(const char *path, fw_overview *overview, fw_error *err) {
    fw_capture *capture = fw_capture_open(path, err);
    if (!capture)
        return false;
    fw_capture_overview(capture, overview);
    fw_capture_close(capture);
    return true;
}

static bool repair(const char *path, fw_overview *overview, fw_error *err) {
    int fd = fw_open_file(path, O_RDWR);
    if (fd < 0)
        return fw_fail(err, "%s", strerror(errno));
    fw_writer *writer = fw_writer_resume(fd, err);
    if (!writer)
        return false;
    bool ok = fw_writer_finish(writer, err);
    fw_writer_overview(writer, overview);
    fw_writer_free(writer);
    return ok;
}

static void save(const recovery *run, const fw_catalogue_entry *entry) {
    fw_error ignored;
    if (!fw_catalogue_put(run->catalogue, entry, &ignored))
        FW_PUSH(*run->unsaved, *entry);
}

static void examine(const recovery *run, const char *path, fw_catalogue_entry *entry,
                    const uv_stat_t *status) {
    fw_error err;
    fw_overview found;
    uint64_t recording = entry->overview.recording;
    if (!inspect(path, &found, &err)) {
        fw_log("warning: %s; it is left out of the catalogue", err.message);
        fw_catalogue_remove(run->catalogue, recording, &err);
        return;
    }
    if (!found.complete && repair(path, &found, &err))
        fw_log("recording %s was interrupted; its %s are safe",
               fw_recording_id_show(recording).text, fw_show_time(found.duration_ns).text);
    else if (!found.complete)
        fw_log("warning: cannot repair %s: %s", path, err.message);
    found.recording = recording;
    if (!found.started_unix_ns)
        found.started_unix_ns = status->st_mtim.tv_sec * FW_SECOND;
    entry->overview = found;
    entry->state = found.complete ? FW_FINISHED : FW_INTERRUPTED;
    entry->resumable &= !found.complete;
    save(run, entry);
}

/* False if the session is not an import. One is never repaired: no server was writing it. */
static bool relist_import(const recovery *run, uint64_t recording, const char *path) {
    char *name_file = name_path(run->directory, recording);
    fw_buffer name = {0};
    fw_error err;
    bool is_import = fw_read_file(AT_FDCWD, name_file, sizeof(fw_catalogue_entry){0}.name, &name);
    fw_capture *capture = is_import ? fw_capture_open(path, &err) : NULL;
    if (capture) {
        fw_catalogue_entry entry = fw_entry_of_import(capture, recording, fw_buffer_text(&name));
        fw_overview own;
        fw_capture_overview(capture, &own);
        if (!own.started_unix_ns) /* It keeps the day under which its summary is filed. */
            entry.overview.started_unix_ns = fw_capture_written_unix_ns(run->directory, recording);
        save(run, &entry);
    }
    fw_capture_close(capture);
    fw_buffer_free(&name);
    free(name_file);
    return capture != NULL;
}

/* A disk that was full as a recording came to rest had no room for its index. */
static bool lacks_end(const recovery *run, uint64_t recording, const char *path) {
    fw_message_file file;
    fw_message end;
    fw_error ignored;
    char *name_file = name_path(run->directory, recording);
    bool lacks =
        fw_message_file_open(&file, fw_open_file(path, O_RDONLY), &ignored) &&
        !fw_message_file_get(&file, file.size - FW_MESSAGE_HEAD_BYTES, FW_MESSAGE_FILE_END, &end) &&
        !fw_file_exists(name_file);
    fw_message_file_close(&file);
    free(name_file);
    return lacks;
}

/* What a crash leaves of a capture that was coming or going. */
static void remove_if_stray(const recovery *run, const char *name) {
    const char *last = strrchr(name, '.');
    bool is_part =
        last && strcmp(last, part_extension) == 0 && strcspn(name, ".") == FW_RECORDING_ID_DIGITS;
    uint64_t named = fw_recording_of_file(name, name_extension);
    if (!is_part && !(named && fw_capture_is_gone(run->directory, named)))
        return;
    char *path = fw_format("%s/%s", run->directory, name);
    fw_remove_file(path);
    free(path);
}

static void visit(void *context, const char *name) {
    const recovery *run = context;
    uint64_t recording = fw_recording_of_file(name, extension);
    remove_if_stray(run, name);
    if (!recording)
        return;
    char *path = fw_capture_path(run->directory, recording);
    fw_catalogue_entry entry = {.overview.recording = recording, .resumable = true};
    fw_catalogue_get(run->catalogue, recording, &entry);
    uv_stat_t status = fw_status_of_file(path);
    bool is_file = S_ISREG(status.st_mode);
    if (is_file && status.st_size == 0) /* Killed before its first write. */
        fw_remove_file(path);
    else if (is_file &&
             (entry.state == FW_RECORDING || entry.overview.bytes != status.st_size ||
              lacks_end(run, recording, path)) &&
             !relist_import(run, recording, path))
        examine(run, path, &entry, &status);
    free(path);
}

void fw_recover(fw_catalogue *catalogue, const char *directory, bool has_bucket,
                fw_catalogue_entries *unsaved) {
    fw_list_directory(AT_FDCWD, directory, visit, &(recovery){catalogue, directory, unsaved});
    fw_catalogue_entries entries = {0};
    fw_catalogue_list(catalogue, (fw_catalogue_filter){0}, &entries);
    for (size_t i = 0; i < entries.count; i++) {
        uint64_t recording = entries.items[i].overview.recording;
        fw_error ignored;
        if (!(has_bucket && fw_entry_is_stored(&entries.items[i])) &&
            fw_capture_is_gone(directory, recording))
            fw_catalogue_remove(catalogue, recording, &ignored);
    }
    free(entries.items);
}
