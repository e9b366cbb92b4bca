#include "sessions/trash.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/file.h"
#include "base/log.h"
#include "base/units.h"
#include "sessions/recovery.h"

/* A full disk may have no room for the new name. The file then stays, to be removed where it is. */
static void set_aside(fw_trash *trash, uint64_t id, const char *path) {
    /* An id may come back, and go again while its first file still waits. */
    char *kind = fw_format("removed-%" PRIu64, ++trash->renamed);
    char *part = fw_part_path(trash->directory, id, kind);
    if (fw_rename_file(path, part))
        FW_PUSH(trash->waiting, part);
    else
        free(part);
    free(kind);
}

bool fw_trash_put(fw_trash *trash, uint64_t id, fw_error *err) {
    char *path = fw_capture_path(trash->directory, id);
    if (fw_status_of_file(path).st_size > FW_MIB)
        set_aside(trash, id, path);
    bool ok = fw_remove_capture(trash->directory, id) ||
              fw_fail(err, "cannot remove %s: %s", path, strerror(errno));
    free(path);
    return ok;
}

static void remove_part(const char *path) {
    if (!fw_remove_file(path) && errno != ENOENT)
        fw_log("warning: cannot remove %s: %s; the next start tries again", path, strerror(errno));
}

static void remove_current(uv_work_t *work) {
    remove_part(((const fw_trash *)work->data)->current);
}

static void on_removed(uv_work_t *work, int status) {
    (void)status;
    fw_trash *trash = work->data;
    free(trash->current);
    trash->current = NULL;
    fw_trash_empty(trash);
    uv_async_send(trash->changed);
}

void fw_trash_empty(fw_trash *trash) {
    if (trash->current || !trash->waiting.count)
        return;
    trash->current = trash->waiting.items[--trash->waiting.count];
    trash->work.data = trash;
    uv_queue_work(trash->changed->loop, &trash->work, remove_current, on_removed);
}

void fw_trash_empty_now(fw_trash *trash) {
    while (trash->waiting.count) {
        char *path = trash->waiting.items[--trash->waiting.count];
        remove_part(path);
        free(path);
    }
}

bool fw_trash_is_busy(const fw_trash *trash) {
    return trash->current != NULL;
}
