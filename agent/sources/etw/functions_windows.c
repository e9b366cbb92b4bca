#include "sources/etw/functions.h"

#include <windows.h>

#include <dbghelp.h>

#include "base/file.h"
#include "base/text.h"

/* Modules of many processes share one dbghelp session, so each gets an address of its own. */
#define MODULE_SPACING (1ULL << 32)
#define UNUSABLE 1
enum { MAX_NAME = 1024, MAX_WIDE_PATH = 4096, MAX_HEADER_BYTES = 4096 };

struct fw_etw_functions {
    bool is_ready;
    fw_map bases; /* By path and version; UNUSABLE for a file that is gone or has changed. */
    char name[3 * MAX_NAME + 1];
};

/* dbghelp serves one thread at a time, and an agent may make several recordings. */
static SRWLOCK lock = SRWLOCK_INIT;

fw_etw_functions *fw_etw_functions_new(void) {
    fw_etw_functions *functions = fw_alloc(sizeof *functions);
    AcquireSRWLockExclusive(&lock);
    SymSetOptions(SYMOPT_UNDNAME | SYMOPT_FAIL_CRITICAL_ERRORS | SYMOPT_NO_PROMPTS |
                  SYMOPT_IGNORE_NT_SYMPATH);
    /* Any unique value serves as the handle of a process that dbghelp is not to look into. */
    functions->is_ready = SymInitializeW(functions, L"", FALSE);
    ReleaseSRWLockExclusive(&lock);
    return functions;
}

void fw_etw_functions_free(fw_etw_functions *functions) {
    if (!functions)
        return;
    AcquireSRWLockExclusive(&lock);
    if (functions->is_ready)
        SymCleanup(functions);
    ReleaseSRWLockExclusive(&lock);
    fw_map_free(&functions->bases);
    free(functions);
}

/* The kernel says \Device\HarddiskVolume3\a for C:\a. NULL for what is on no drive. */
static char *drive_path(const char *path) {
    static const char system_root[] = "\\SystemRoot\\", drives[] = "\\??\\";
    char place[MAX_PATH];
    if (_strnicmp(path, system_root, strlen(system_root)) == 0)
        return GetSystemWindowsDirectoryA(place, sizeof place)
                   ? fw_format("%s\\%s", place, path + strlen(system_root))
                   : NULL;
    if (fw_starts_with(path, drives))
        path += strlen(drives);
    if (path[0] && path[1] == ':')
        return fw_copy_text(path);
    for (char drive[] = "A:"; drive[0] <= 'Z'; drive[0]++) {
        size_t length = QueryDosDeviceA(drive, place, sizeof place) ? strlen(place) : 0;
        if (length && _strnicmp(path, place, length) == 0 && path[length] == '\\')
            return fw_format("%s%s", drive, path + length);
    }
    return NULL;
}

/* A search path of one folder can name no symbol server: `*` and `;` would be needed. */
static void search_beside(fw_etw_functions *functions, WCHAR *file) {
    WCHAR *slash = wcsrchr(file, L'\\');
    if (!slash)
        return;
    *slash = 0;
    SymSetSearchPathW(functions, wcspbrk(file, L"*;") ? L"" : file);
    *slash = L'\\';
}

/* A file that was built again since it was loaded would give wrong names. */
static bool is_same_build(const char *path, const fw_etw_image *image) {
    fw_buffer head = {0};
    fw_read_file(AT_FDCWD, path, MAX_HEADER_BYTES, &head);
    fw_reader r = fw_reader_of(head.data, head.size);
    fw_read_bytes(&r, offsetof(IMAGE_DOS_HEADER, e_lfanew));
    uint64_t headers = fw_read_fixed(&r, 4);
    r.pos = 0;
    fw_read_bytes(&r, headers + offsetof(IMAGE_NT_HEADERS, FileHeader.TimeDateStamp));
    uint64_t link_time = fw_read_fixed(&r, 4);
    fw_buffer_free(&head);
    return !r.failed && (!image->link_time || link_time == image->link_time);
}

static uint64_t load(fw_etw_functions *functions, const fw_etw_image *image) {
    WCHAR file[MAX_WIDE_PATH];
    char *path = drive_path(image->path);
    bool is_usable = path && is_same_build(path, image) &&
                     MultiByteToWideChar(CP_UTF8, 0, path, -1, file, MAX_WIDE_PATH);
    free(path);
    if (!is_usable)
        return UNUSABLE;
    search_beside(functions, file);
    uint64_t base = (functions->bases.count + 1) * MODULE_SPACING;
    return SymLoadModuleExW(functions, NULL, file, NULL, base, (DWORD)image->size, NULL, 0)
               ? base
               : UNUSABLE;
}

static uint64_t base_of(fw_etw_functions *functions, const fw_etw_image *image) {
    uint64_t key = fw_hash_number(fw_hash_text(image->size, image->path), image->link_time);
    uint64_t base = fw_map_number(&functions->bases, key);
    if (base || functions->bases.count == FW_ETW_MAX_NAMED_MODULES)
        return base ? base : UNUSABLE;
    base = load(functions, image);
    fw_map_set_number(&functions->bases, key, base);
    return base;
}

const char *fw_etw_function_at(fw_etw_functions *functions, const fw_etw_image *image,
                               uint64_t offset, uint64_t *start) {
    if (!functions->is_ready || offset >= MODULE_SPACING)
        return NULL;
    union {
        SYMBOL_INFOW info;
        char room[sizeof(SYMBOL_INFOW) + MAX_NAME * sizeof(WCHAR)];
    } symbol = {.room = {0}};
    symbol.info.SizeOfStruct = sizeof symbol.info;
    symbol.info.MaxNameLen = MAX_NAME;
    DWORD64 inside = 0;
    AcquireSRWLockExclusive(&lock);
    uint64_t base = base_of(functions, image);
    bool found = base != UNUSABLE && SymFromAddrW(functions, base + offset, &inside, &symbol.info);
    ReleaseSRWLockExclusive(&lock);
    /* It gives the nearest symbol, even one that ends before the address. An export has no size,
     * which is given as 0 or 1. */
    if (!found || inside > offset || (symbol.info.Size > 1 && inside >= symbol.info.Size) ||
        !WideCharToMultiByte(CP_UTF8, 0, symbol.info.Name, -1, functions->name,
                             sizeof functions->name, NULL, NULL))
        return NULL;
    *start = offset - inside;
    return functions->name;
}
