/* The system calls: a named mapping, and the agent's mutex. */
#include <stdio.h>
#include <windows.h>

#include "runtime.h"

enum { WAIT_NS = 2000000000, SECOND_NS = 1000000000, NAME_BYTES = 128 };

typedef HRESULT(WINAPI *description_getter)(HANDLE thread, wchar_t **text);

static HANDLE mapping;
static char mutex_name[NAME_BYTES];

static size_t chunk_bytes(const fw_region *region) {
    return (size_t)region->header.chunks * FW_CHUNK_BYTES;
}

/* Each copy of the SDK in the process takes the first name that is free. */
static HANDLE make_mapping(size_t size, unsigned long *slot) {
    for (*slot = 0; *slot <= FW_REGIONS; ++*slot) { /* One too many, for the agent to warn of. */
        char name[NAME_BYTES];
        snprintf(name, sizeof name, "Local\\" FW_MAPPING_NAME, GetCurrentProcessId(), *slot);
        SetLastError(0);
        HANDLE made = CreateFileMappingA(INVALID_HANDLE_VALUE, NULL, PAGE_READWRITE | SEC_RESERVE,
                                         0, (DWORD)size, name);
        if (made && GetLastError() != ERROR_ALREADY_EXISTS)
            return made;
        if (made)
            CloseHandle(made);
    }
    return NULL;
}

static void release(fw_region *region) {
    if (region)
        UnmapViewOfFile(region);
    if (mapping)
        CloseHandle(mapping);
    mapping = NULL;
}

/* The chunks are only reserved. An agent commits them before it opens the gate. */
fw_region *fw_sdk_map(size_t size) {
    DWORD saved = GetLastError();
    unsigned long slot;
    mapping = make_mapping(size, &slot);
    fw_region *region = mapping ? MapViewOfFile(mapping, FILE_MAP_WRITE, 0, 0, size) : NULL;
    if (region && VirtualAlloc(region, FW_CHUNKS_OFFSET, MEM_COMMIT, PAGE_READWRITE)) {
        region->header.pid = GetCurrentProcessId();
        region->header.instance = (uint64_t)fw_now() << 8 | slot;
        snprintf(mutex_name, sizeof mutex_name, "Local\\" FW_MUTEX_NAME, GetCurrentProcessId(),
                 (unsigned long long)region->header.instance);
    } else {
        release(region);
        region = NULL;
    }
    SetLastError(saved);
    return region;
}

/* The loader's lock keeps exiting threads out meanwhile, and calls this module no more. */
void fw_sdk_abandon(fw_region *region, size_t size) {
    (void)size;
    DWORD saved = GetLastError();
    release(region);
    SetLastError(saved);
}

void fw_sdk_wait_for_agent(const fw_region *region) {
    DWORD saved = GetLastError();
    char wait[NAME_BYTES];
    DWORD length = GetEnvironmentVariableA("FRAMEWAKE_WAIT", wait, sizeof wait);
    if (length && length < sizeof wait && strcmp(wait, "0") != 0) {
        int64_t deadline = fw_now() + WAIT_NS;
        while (!FW_LOAD(region->header.gate, ACQUIRE) && fw_now() < deadline)
            Sleep(1);
    }
    SetLastError(saved);
}

void fw_sdk_check_agent(fw_region *region, uint32_t epoch) {
    DWORD saved = GetLastError();
    /* Making the agent's mutex both proves that it is gone and keeps the next one out meanwhile. */
    SetLastError(0);
    HANDLE mutex = CreateMutexA(NULL, FALSE, mutex_name);
    if (mutex && GetLastError() != ERROR_ALREADY_EXISTS &&
        FW_SWAP_IF(region->header.gate, epoch, 0)) {
        VirtualAlloc(fw_sdk_chunks, chunk_bytes(region), MEM_RESET, PAGE_READWRITE);
        VirtualUnlock(fw_sdk_chunks, chunk_bytes(region)); /* Takes them out of the working set. */
    }
    if (mutex)
        CloseHandle(mutex);
    SetLastError(saved);
}

void fw_sdk_sleep_us(long microseconds) {
    Sleep((DWORD)(microseconds + 999) / 1000);
}

uint32_t fw_sdk_tid(void) {
    return GetCurrentThreadId();
}

void fw_sdk_system_thread_name(char name[FW_SHORT_NAME_BYTES]) {
    DWORD saved = GetLastError();
    name[0] = 0;
    /* Windows has had it since 2016, and a game may be for an older one. */
    description_getter get = (description_getter)(void (*)(void))GetProcAddress(
        GetModuleHandleA("kernel32.dll"), "GetThreadDescription");
    wchar_t *text;
    if (get && SUCCEEDED(get(GetCurrentThread(), &text))) {
        int size = 0;
        for (int length = (int)wcsnlen(text, FW_SHORT_NAME_BYTES - 1); length && !size; length--)
            size = WideCharToMultiByte(CP_UTF8, 0, text, length, name, FW_SHORT_NAME_BYTES - 1,
                                       NULL, NULL);
        name[size] = 0;
        LocalFree(text);
    }
    SetLastError(saved);
}

int64_t fw_now(void) {
    LARGE_INTEGER ticks, rate;
    QueryPerformanceFrequency(&rate);
    QueryPerformanceCounter(&ticks);
    return ticks.QuadPart / rate.QuadPart * SECOND_NS +
           ticks.QuadPart % rate.QuadPart * SECOND_NS / rate.QuadPart;
}
