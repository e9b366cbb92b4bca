#include "trend/recap_store.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <uv.h>

#include "base/file.h"
#include "base/log.h"
#include "base/map.h"
#include "base/text.h"
#include "sessions/recovery.h"
#include "trend/recap.h"

struct fw_recap_store {
    char *directory;
    uv_mutex_t slow_lock; /* Held across writes, and taken before the other. */
    fw_gist_index *index; /* Opened when it is first needed. */
    uv_mutex_t quick_lock;
    fw_map heads;           /* Of fw_recap_head, by id: those with a file and a gist. */
    fw_recap_heads removed; /* Whose gists and folders are still there. */
};

fw_recap_store *fw_recap_store_new(const char *data_directory) {
    fw_recap_store *store = fw_alloc(sizeof *store);
    store->directory = fw_copy_text(data_directory);
    uv_mutex_init(&store->slow_lock);
    uv_mutex_init(&store->quick_lock);
    return store;
}

void fw_recap_store_free(fw_recap_store *store) {
    fw_gist_index_close(store->index);
    fw_map_free_all(&store->heads);
    free(store->removed.items);
    uv_mutex_destroy(&store->slow_lock);
    uv_mutex_destroy(&store->quick_lock);
    free(store->directory);
    free(store);
}

/* Takes the slow lock, also when it fails. */
static bool lock_index(fw_recap_store *store, fw_error *err) {
    uv_mutex_lock(&store->slow_lock);
    if (!store->index) {
        char *path = fw_format("%s/trends.sqlite", store->directory);
        store->index = fw_gist_index_open(path, err);
        free(path);
    }
    return store->index != NULL;
}

static char *path_of(const fw_recap_store *store, const fw_recap_head *head) {
    char *within = fw_recap_path(head->id, head->started_unix_ns);
    char *path = fw_format("%s/%s", store->directory, within);
    free(within);
    return path;
}

static char *folder_of(const fw_recap_store *store, const fw_recap_head *head) {
    char *path = path_of(store, head);
    *strrchr(path, '/') = 0;
    return path;
}

/* With the lock, so as not to take the folder from a summary that is on its way there. */
static void remove_if_empty(fw_recap_store *store, const char *folder) {
    uv_fs_t request = {0};
    uv_mutex_lock(&store->slow_lock);
    uv_fs_rmdir(NULL, &request, folder, NULL);
    uv_mutex_unlock(&store->slow_lock);
    uv_fs_req_cleanup(&request);
}

static bool is_at(const fw_recap_store *store, const fw_recap_head *head, const char *path) {
    char *own = path_of(store, head);
    bool is_same = strcmp(own, path) == 0;
    free(own);
    return is_same;
}

static void remove_file_of(fw_recap_store *store, const fw_recap_head *head) {
    char *path = path_of(store, head);
    fw_remove_file(path);
    free(path);
    uv_mutex_lock(&store->quick_lock);
    FW_PUSH(store->removed, *head);
    uv_mutex_unlock(&store->quick_lock);
}

static uint64_t stamp_of(const char *path) {
    uv_stat_t status = fw_status_of_file(path);
    return (uint64_t)status.st_mtim.tv_sec * 1000000000 + (uint64_t)status.st_mtim.tv_nsec +
           (status.st_size << 40);
}

static bool find_head(fw_recap_store *store, uint64_t id, fw_recap_head *head) {
    uv_mutex_lock(&store->quick_lock);
    const fw_recap_head *found = fw_map_pointer(&store->heads, id);
    *head = found ? *found : (fw_recap_head){0};
    uv_mutex_unlock(&store->quick_lock);
    return head->id != 0;
}

static void set_head(fw_recap_store *store, const fw_recap_head *head) {
    uv_mutex_lock(&store->quick_lock);
    *(fw_recap_head *)fw_map_entry(&store->heads, head->id, sizeof *head) = *head;
    uv_mutex_unlock(&store->quick_lock);
}

static bool digest(const void *line, size_t size, fw_recap_head *head, fw_packed_gist *gist,
                   fw_error *err) {
    fw_catalogue_entry entry;
    fw_json_value *recap = fw_recap_parse(line, size, &entry, err);
    if (!recap)
        return false;
    const fw_overview *overview = &entry.overview;
    *head = (fw_recap_head){overview->recording, overview->bytes, overview->started_unix_ns};
    fw_gist_pack(recap, &entry, gist);
    fw_json_release(recap);
    return true;
}

static bool write_draft(const char *draft, const void *line, size_t size, bool synced,
                        fw_error *err) {
    int fd = fw_open_file(draft, O_WRONLY | O_CREAT | O_TRUNC);
    bool ok = (fd >= 0 && fw_write_all(fd, line, size) && (!synced || fw_sync_file(fd))) ||
              fw_fail(err, "cannot write %s: %s", draft, strerror(errno));
    if (fd >= 0)
        close(fd);
    return ok;
}

static bool file_draft(fw_recap_store *store, const char *draft, const fw_recap_head *head,
                       const fw_packed_gist *gist, fw_error *err) {
    char *path = path_of(store, head), *folder = folder_of(store, head);
    bool ok =
        (fw_file_exists(folder) || fw_make_directory(folder, err)) &&
        fw_gist_index_put(store->index, head, stamp_of(draft), gist, err) &&
        (fw_rename_file(draft, path) || fw_fail(err, "cannot write %s: %s", path, strerror(errno)));
    fw_recap_head old;
    if (ok && find_head(store, head->id, &old) && !is_at(store, &old, path))
        remove_file_of(store, &old);
    if (ok)
        set_head(store, head);
    free(folder);
    free(path);
    return ok;
}

bool fw_recap_store_put(fw_recap_store *store, const void *line, size_t size, bool synced,
                        fw_error *err) {
    fw_recap_head head;
    fw_packed_gist gist = {0};
    if (!digest(line, size, &head, &gist, err))
        return false;
    /* Outside the folder, all of which other programs read. A sync keeps no query waiting. */
    char *draft = fw_format("%s/summary-%s.part", store->directory, synced ? "made" : "adopted");
    bool ok = !synced || write_draft(draft, line, size, true, err);
    ok = lock_index(store, err) && ok && (synced || write_draft(draft, line, size, false, err)) &&
         file_draft(store, draft, &head, &gist, err);
    if (!ok)
        fw_remove_file(draft);
    uv_mutex_unlock(&store->slow_lock);
    free(draft);
    fw_packed_gist_free(&gist);
    return ok;
}

void fw_recap_store_remove(fw_recap_store *store, uint64_t id) {
    uv_mutex_lock(&store->quick_lock);
    fw_recap_head *head = fw_map_pointer(&store->heads, id);
    fw_map_remove(&store->heads, id);
    uv_mutex_unlock(&store->quick_lock);
    if (head)
        remove_file_of(store, head);
    free(head);
}

static void drop_gist_if_unused(fw_recap_store *store, uint64_t id) {
    fw_error ignored;
    if (lock_index(store, &ignored) && !find_head(store, id, &(fw_recap_head){0}))
        fw_gist_index_remove(store->index, id);
    uv_mutex_unlock(&store->slow_lock);
}

void fw_recap_store_sweep(fw_recap_store *store) {
    uv_mutex_lock(&store->quick_lock);
    fw_recap_heads removed = store->removed;
    store->removed = (fw_recap_heads){0};
    uv_mutex_unlock(&store->quick_lock);
    for (size_t i = 0; i < removed.count; i++) {
        drop_gist_if_unused(store, removed.items[i].id);
        char *folder = folder_of(store, &removed.items[i]);
        remove_if_empty(store, folder);
        free(folder);
    }
    free(removed.items);
}

typedef struct {
    fw_recap_store *store;
    const fw_recap_choice *choice;
    char *folder;
} loading;

static void take_in(fw_recap_store *store, uint64_t id, const char *path) {
    uint64_t stamp = stamp_of(path);
    fw_recap_head head;
    if (fw_gist_index_head(store->index, id, stamp, &head) && is_at(store, &head, path)) {
        set_head(store, &head);
        return;
    }
    fw_buffer line = {0};
    fw_packed_gist gist = {0};
    fw_error err = {"it is another session's, or another day's"};
    if (!fw_read_file(AT_FDCWD, path, FW_MAX_RECAP_BYTES + 1, &line)) {
        fw_log("warning: cannot read %s: %s", path, strerror(errno));
    } else if (!digest(line.data, line.size, &head, &gist, &err) || head.id != id ||
               !is_at(store, &head, path)) {
        fw_log("warning: %s is removed: %s", path, err.message);
        fw_remove_file(path);
    } else if (fw_gist_index_put(store->index, &head, stamp, &gist, &err)) {
        set_head(store, &head);
    }
    fw_packed_gist_free(&gist);
    fw_buffer_free(&line);
}

static void load_file(void *context, const char *name) {
    const loading *load = context;
    fw_recap_store *store = load->store;
    const fw_recap_choice *choice = load->choice;
    uint64_t id = fw_recording_of_file(name, FW_RECAP_EXTENSION);
    if (!id || choice->must_stop(choice->context))
        return;
    char *path = fw_format("%s/%s", load->folder, name);
    fw_recap_head known;
    fw_error ignored;
    bool has_index = lock_index(store, &ignored), is_known = find_head(store, id, &known);
    if (is_known ? !is_at(store, &known, path) : !choice->is_wanted(choice->context, id)) {
        fw_remove_file(path);
    } else if (!is_known && has_index) {
        take_in(store, id, path);
        if (!choice->is_wanted(choice->context, id)) /* Its session has gone meanwhile. */
            fw_recap_store_remove(store, id);
    }
    uv_mutex_unlock(&store->slow_lock);
    free(path);
}

static void load_day(void *context, const char *name) {
    loading day = *(const loading *)context;
    if (!fw_starts_with(name, "date="))
        return;
    day.folder = fw_format("%s/%s", day.folder, name);
    fw_list_directory(AT_FDCWD, day.folder, load_file, &day);
    remove_if_empty(day.store, day.folder);
    free(day.folder);
}

void fw_recap_store_load(fw_recap_store *store, const fw_recap_choice *choice) {
    loading load = {store, choice, fw_format("%s/" FW_RECAP_FOLDER, store->directory)};
    bool has_any = fw_list_directory(AT_FDCWD, load.folder, load_day, &load);
    free(load.folder);
    if (!has_any || choice->must_stop(choice->context))
        return;
    fw_id_list indexed = {0};
    fw_error ignored;
    if (lock_index(store, &ignored))
        fw_gist_index_list(store->index, &indexed);
    uv_mutex_unlock(&store->slow_lock);
    for (size_t i = 0; i < indexed.count; i++)
        drop_gist_if_unused(store, indexed.items[i]);
    free(indexed.items);
}

bool fw_recap_store_has(fw_recap_store *store, const fw_overview *overview) {
    fw_recap_head head;
    return find_head(store, overview->recording, &head) && head.capture_bytes == overview->bytes;
}

bool fw_recap_store_line(fw_recap_store *store, const fw_overview *overview, fw_buffer *line) {
    fw_recap_head head;
    if (!find_head(store, overview->recording, &head) || head.capture_bytes != overview->bytes)
        return false;
    char *path = path_of(store, &head);
    bool ok = fw_read_file(AT_FDCWD, path, FW_MAX_RECAP_BYTES + 1, line) &&
              fw_recap_is_whole(line->data, line->size);
    free(path);
    return ok;
}

static int oldest_first(const void *first, const void *second) {
    const fw_recap_head *a = first, *b = second;
    int order = FW_ORDER(a->started_unix_ns, b->started_unix_ns);
    return order ? order : FW_ORDER(a->id, b->id);
}

fw_recap_heads fw_recap_store_list(fw_recap_store *store) {
    fw_recap_heads heads = {0};
    uv_mutex_lock(&store->quick_lock);
    FW_MAP_EACH(slot, &store->heads) {
        FW_PUSH(heads, *(const fw_recap_head *)slot->pointer);
    }
    uv_mutex_unlock(&store->quick_lock);
    FW_SORT(heads, oldest_first);
    return heads;
}

bool fw_recap_store_gist(fw_recap_store *store, uint64_t id, bool with_zones, fw_packed_gist *gist,
                         fw_error *err) {
    bool ok = lock_index(store, err) && fw_gist_index_get(store->index, id, with_zones, gist, err);
    uv_mutex_unlock(&store->slow_lock);
    return ok;
}
