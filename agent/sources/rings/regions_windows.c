/* A region is a named mapping in the game's session. Its lock is that a named mutex exists: unlike
 * owning one, that belongs to no thread, and a second recording in this agent cannot share it. */
#include "sources/rings/regions.h"

#include <stdio.h>
#include <windows.h>

#include <psapi.h>

enum { NAME_BYTES = 128 };

typedef struct {
    uint32_t pid;
    char folder[32]; /* Of its session's named objects. */
} game_names;

static game_names names_of(uint32_t pid) {
    game_names names = {pid, "Local\\"};
    DWORD theirs, ours;
    if (ProcessIdToSessionId(pid, &theirs) && ProcessIdToSessionId(GetCurrentProcessId(), &ours) &&
        theirs != ours)
        snprintf(names.folder, sizeof names.folder, theirs ? "Session\\%lu\\" : "Global\\", theirs);
    return names;
}

/* The view alone keeps the memory, so the name is free again as soon as the game lets go. On
 * failure the cause is the last error. */
static void *open_view(const game_names *names, unsigned long slot, DWORD access, size_t bytes) {
    char name[NAME_BYTES];
    snprintf(name, sizeof name, "%s" FW_MAPPING_NAME, names->folder, (unsigned long)names->pid,
             slot);
    HANDLE section = OpenFileMappingA(access, FALSE, name);
    if (!section)
        return NULL;
    void *view = MapViewOfFile(section, access, 0, 0, bytes);
    DWORD cause = GetLastError();
    CloseHandle(section);
    SetLastError(cause);
    return view;
}

/* Reading a page that is only reserved would kill us, and so would a file that goes away. */
static bool has_readable_header(void *view) {
    MEMORY_BASIC_INFORMATION first;
    wchar_t file[MAX_PATH];
    return VirtualQuery(view, &first, sizeof first) && first.Type == MEM_MAPPED &&
           first.State == MEM_COMMIT &&
           !GetMappedFileNameW(GetCurrentProcess(), view, file, MAX_PATH);
}

static size_t size_of_view(char *view) {
    size_t bytes = 0;
    for (MEMORY_BASIC_INFORMATION part; bytes < FW_REGION_BYTES(FW_MAX_CHUNKS) &&
                                        VirtualQuery(view + bytes, &part, sizeof part) &&
                                        part.AllocationBase == view;)
        bytes += part.RegionSize;
    return bytes;
}

static uint64_t identity_of(uint32_t pid, uint64_t instance) {
    return instance * UINT64_C(0x9e3779b97f4a7c15) + pid;
}

bool fw_find_regions(uint32_t pid, fw_found_regions *found) {
    game_names names = names_of(pid);
    found->count = 0;
    for (uint32_t slot = 0; slot <= FW_REGIONS; slot++) {
        fw_region_header *header = open_view(&names, slot, FILE_MAP_READ, sizeof *header);
        if (!header) {
            if (GetLastError() == ERROR_ACCESS_DENIED) /* Opening it will say so. */
                FW_PUSH(*found, ((fw_found_region){slot, identity_of(pid, slot)}));
            continue;
        }
        if (has_readable_header(header) && FW_LOAD(header->magic, ACQUIRE))
            FW_PUSH(*found, ((fw_found_region){
                                slot, identity_of(pid, FW_LOAD(header->instance, RELAXED))}));
        UnmapViewOfFile(header);
    }
    return true;
}

static fw_map_result fail(const char *verb, fw_error *err) {
    fw_error_set(err, "cannot %s its SDK's shared memory (Windows error %lu)", verb,
                 GetLastError());
    return FW_MAP_REFUSED;
}

static fw_map_result lock(fw_mapping *mapping, const game_names *names, uint64_t instance,
                          fw_error *err) {
    char name[NAME_BYTES];
    snprintf(name, sizeof name, "%s" FW_MUTEX_NAME, names->folder, (unsigned long)names->pid,
             (unsigned long long)instance);
    SetLastError(0);
    HANDLE mutex = CreateMutexA(NULL, FALSE, name);
    DWORD cause = GetLastError();
    if (mutex && cause != ERROR_ALREADY_EXISTS) {
        mapping->lock = (intptr_t)mutex;
        return FW_MAPPED;
    }
    if (mutex)
        CloseHandle(mutex);
    else if (cause != ERROR_ACCESS_DENIED) /* That is an elevated recorder's. */
        return fail("lock", err);
    return fw_mapping_name_recorder(mapping, err);
}

static fw_map_result check_and_lock(fw_mapping *mapping, const game_names *names, void *view,
                                    fw_error *err) {
    if (!has_readable_header(view))
        return FW_MAP_NOT_READY;
    fw_map_result result = fw_mapping_adopt(mapping, view, size_of_view(view), err);
    if (result != FW_MAPPED)
        return result;
    const fw_region_header *header = view;
    uint64_t instance = FW_LOAD(header->instance, RELAXED);
    if (identity_of(names->pid, instance) != mapping->identity)
        return FW_MAP_NOT_READY; /* Another copy has taken the name since we looked. */
    /* A name can be a link, which must not lead an elevated agent to another user's game. */
    if (FW_LOAD(header->pid, RELAXED) != names->pid) {
        fw_error_set(err, "its SDK's shared memory is damaged");
        return FW_MAP_REFUSED;
    }
    /* A mapping's pages cannot be decommitted, so after this the game cannot take any away. */
    if (!VirtualAlloc(view, FW_REGION_BYTES(mapping->chunks), MEM_COMMIT, PAGE_READWRITE))
        return fail("find memory for", err);
    return lock(mapping, names, instance, err);
}

fw_map_result fw_region_open(fw_mapping *mapping, uint32_t pid, fw_found_region region,
                             fw_error *err) {
    game_names names = names_of(pid);
    *mapping = (fw_mapping){.lock = FW_NO_LOCK, .identity = region.identity};
    void *view = open_view(&names, region.number, FILE_MAP_READ | FILE_MAP_WRITE, 0);
    if (!view && GetLastError() == ERROR_ACCESS_DENIED)
        return FW_MAP_DENIED;
    if (!view)
        return GetLastError() == ERROR_FILE_NOT_FOUND ? FW_MAP_NOT_READY : fail("map", err);
    fw_map_result result = check_and_lock(mapping, &names, view, err);
    if (result != FW_MAPPED)
        UnmapViewOfFile(view);
    return result;
}

/* Windows has no exec(). */
bool fw_region_was_replaced(const fw_mapping *mapping, uint32_t pid) {
    (void)mapping, (void)pid;
    return false;
}

void fw_region_release(const fw_mapping *mapping) {
    if (mapping->epoch)
        VirtualAlloc((char *)mapping->shared + FW_CHUNKS_OFFSET,
                     (size_t)mapping->chunks * FW_CHUNK_BYTES, MEM_RESET, PAGE_READWRITE);
    UnmapViewOfFile(mapping->shared);
    CloseHandle((HANDLE)mapping->lock); /* NOLINT(performance-no-int-to-ptr) */
}
