#include "sources/probes/presents.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "sources/probes/exports.h"
#include "sources/probes/vulkan.h"
#include "system/errand.h"

/* A process can map any number of files with these names, and each costs a child. It can also
 * make each of those wait, which holds up the recording. */
enum { MAX_FILES = 64, MAX_FAILURES = 3, MAX_TIMEOUTS = 3 };

/* A function that two of them have is taken from the earlier: every GLX game passes through
 * libGLX, but not every one through libGL. The program itself comes last. */
static const char *const libraries[] = {"libSDL", "libGLX.so", "libEGL.so", "libGL.so",
                                        "libvulkan.so"};

typedef struct {
    fw_exports exports;
    bool is_read;
    int failures;
} known_file;

typedef struct {
    const fw_area *area;
    const fw_exports *exports;
    size_t rank;
} library;

typedef struct {
    fw_scene *scene;
    uint32_t pid;
    fw_presents_cache *cache;
    fw_maps maps;
    FW_ARRAY(library) libraries; /* The best rank first. */
    uint64_t vulkan_export;
    fw_presents *found;
} search;

static bool has_patience(const search *self) {
    return self->cache->timeouts < MAX_TIMEOUTS;
}

/* Passes on a child's result. */
static bool count_timeout(const search *self, bool ok) {
    if (!ok && errno == ETIMEDOUT && ++self->cache->timeouts == MAX_TIMEOUTS)
        fw_board_note(&self->scene->board,
                      "gave up looking for present calls in process %u: reading it takes too long",
                      self->pid);
    return ok;
}

static const fw_exports *exports_of(const search *self, const fw_area *area) {
    fw_map *cache = &self->cache->files;
    uint64_t key = fw_hash_text(area->inode, area->path);
    known_file *file = fw_map_pointer(cache, key);
    if (!file && cache->count == MAX_FILES)
        return NULL;
    if (!file) {
        file = fw_alloc(sizeof *file);
        fw_map_set_pointer(cache, key, file);
    }
    if (file->is_read || file->failures == MAX_FAILURES || !has_patience(self))
        return file->is_read ? &file->exports : NULL;
    file->is_read = count_timeout(self, fw_read_exports(self->pid, area, &file->exports));
    if (!file->is_read && ++file->failures == MAX_FAILURES)
        fw_board_note(&self->scene->board, "cannot look for present calls in %s: %s", area->path,
                      strerror(errno));
    return file->is_read ? &file->exports : NULL;
}

/* Lower is better; SIZE_MAX for what is not searched. */
static size_t rank_of(const fw_area *area, const char *program) {
    if (!area->is_code || area->path[0] != '/')
        return SIZE_MAX;
    for (size_t i = 0; i < FW_COUNT(libraries); i++)
        if (fw_starts_with(fw_base_name(area->path), libraries[i]))
            return i;
    return strcmp(area->path, program) == 0 ? FW_COUNT(libraries) : SIZE_MAX;
}

static int by_rank(const void *a, const void *b) {
    const library *one = a, *other = b;
    return one->rank != other->rank ? FW_ORDER(one->rank, other->rank)
                                    : FW_ORDER(one->area->start, other->area->start);
}

static void list_libraries(search *self) {
    char program[4096] = {0}, *link = fw_format("/proc/%u/exe", self->pid);
    (void)!readlink(link, program, sizeof program - 1);
    free(link);
    for (size_t i = 0; i < self->maps.areas.count; i++) {
        const fw_area *area = &self->maps.areas.items[i];
        size_t rank = rank_of(area, program);
        const fw_exports *exports = rank == SIZE_MAX ? NULL : exports_of(self, area);
        if (exports)
            FW_PUSH(self->libraries, (library){area, exports, rank});
    }
    FW_SORT(self->libraries, by_rank);
}

/* Returns whether it is an address of code. */
static bool add(search *self, size_t kind, uint64_t address) {
    const fw_area *area = fw_maps_find(&self->maps, address);
    fw_presents *found = self->found;
    if (!area || !area->is_code || found->count == FW_MAX_PRESENTS)
        return false;
    fw_present *present = &found->items[found->count++];
    *present = (fw_present){fw_present_names[kind], address};
    FW_TEXT_SET(present->file, fw_base_name(area->path));
    return true;
}

static bool read_dispatch_tables(const void *context, int memory, void *result) {
    const search *self = context;
    *(fw_vulkan_presents *)result =
        fw_find_vulkan_presents(memory, &self->maps, self->vulkan_export);
    return true;
}

/* Returns whether it found what the export leads to. */
static bool add_vulkan(search *self, uint64_t export) {
    if (!has_patience(self))
        return false;
    char *path = fw_format("/proc/%u/mem", self->pid);
    int memory = open(path, O_RDONLY | O_CLOEXEC);
    if (memory < 0 && (errno == EACCES || errno == EPERM))
        fw_scene_lacks(self->scene, "Vulkan frames that bypass the loader");
    free(path);
    if (memory < 0)
        return false;
    self->vulkan_export = export;
    fw_vulkan_presents presents = {0};
    fw_errand errand = {self->pid, memory, read_dispatch_tables, self, &presents, sizeof presents};
    bool ok = count_timeout(self, fw_errand_run(&errand)), added = false;
    close(memory);
    for (size_t i = 0; ok && i < FW_VULKAN_PRESENTS; i++)
        added |= add(self, FW_PRESENT_VULKAN, presents.addresses[i]);
    return added;
}

/* Libraries of one rank all count: a game may have both SDL 2 and SDL 3, or an EGL of its own. */
static void add_kind(search *self, size_t kind) {
    size_t best_rank = SIZE_MAX;
    for (size_t i = 0; i < self->libraries.count && self->found->count < FW_MAX_PRESENTS; i++) {
        const library *file = &self->libraries.items[i];
        const fw_area *area = file->area;
        uint64_t offset = file->exports->offsets[kind], inside = offset - area->offset;
        if (!offset || inside >= area->end - area->start || file->rank > best_rank)
            continue;
        best_rank = file->rank;
        if (kind != FW_PRESENT_VULKAN || !add_vulkan(self, area->start + inside))
            add(self, kind, area->start + inside);
    }
}

bool fw_find_presents(fw_scene *scene, uint32_t pid, fw_presents_cache *cache, fw_presents *found) {
    *found = (fw_presents){0};
    search self = {scene, pid, cache, .found = found};
    bool ok = fw_maps_read(pid, &self.maps);
    int cause = errno;
    list_libraries(&self);
    for (size_t kind = 0; kind < FW_PRESENT_KINDS; kind++)
        add_kind(&self, kind);
    free(self.libraries.items);
    fw_maps_free(&self.maps);
    errno = cause;
    return ok;
}
