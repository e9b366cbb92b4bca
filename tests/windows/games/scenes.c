/* What only a Windows game can do to the SDK and the agent. The first argument names the scene:
 *
 *   threads N    N threads in turn, each named by Windows and with a zone "Work"
 *   idle         prints what the SDK's first use did to the last error, and the state of the chunks
 *   damaged      beside its own region, has one that is only reserved and one that is too small */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

#include <framewake.h>

#include "region.h"

typedef HRESULT(WINAPI *description_setter)(HANDLE thread, const wchar_t *text);

static DWORD WINAPI work(void *unused) {
    (void)unused;
    description_setter set = (description_setter)(void (*)(void))GetProcAddress(
        GetModuleHandleA("kernel32.dll"), "SetThreadDescription");
    set(GetCurrentThread(), L"Arbeiter \u00e4");
    FW_ZONE("Work");
    return 0;
}

static void threads(long count) {
    for (; count > 0; count--) {
        HANDLE thread = CreateThread(NULL, 0, work, NULL, 0, NULL);
        WaitForSingleObject(thread, INFINITE);
        CloseHandle(thread);
    }
}

/* Makes the slot's mapping, or opens it if it is there. */
static void *view_of(unsigned long slot, DWORD flags) {
    char name[64];
    snprintf(name, sizeof name, "Local\\" FW_MAPPING_NAME, GetCurrentProcessId(), slot);
    HANDLE mapping =
        CreateFileMappingA(INVALID_HANDLE_VALUE, NULL, PAGE_READWRITE | flags, 0, 1 << 16, name);
    return MapViewOfFile(mapping, FILE_MAP_WRITE, 0, 0, 0);
}

static void idle(void) {
    SetLastError(ERROR_DISK_FULL);
    FW_THREAD("Main");
    FW_ZONE("Idle");
    printf("last error %s\n", GetLastError() == ERROR_DISK_FULL ? "kept" : "changed");
    MEMORY_BASIC_INFORMATION chunks;
    VirtualQuery((char *)view_of(0, SEC_RESERVE) + FW_CHUNKS_OFFSET, &chunks, sizeof chunks);
    printf("chunks %s\n", chunks.State == MEM_RESERVE ? "reserved" : "committed");
}

static void damaged(void) {
    FW_THREAD("Main");
    view_of(1, SEC_RESERVE);
    fw_region_header *header = view_of(2, SEC_COMMIT);
    *header = (fw_region_header){.version = FW_REGION_VERSION,
                                 .chunks = FW_FIRST_POOLED_CHUNK + FW_MIN_POOLED_CHUNKS,
                                 .pid = GetCurrentProcessId()};
    FW_STORE(header->magic, FW_REGION_MAGIC, RELEASE);
    (void)getchar();
    FW_ZONE("Afterwards");
}

int main(int argc, char **argv) {
    if (argc == 3 && strcmp(argv[1], "threads") == 0)
        threads(strtol(argv[2], NULL, 10));
    else if (argc == 2 && strcmp(argv[1], "idle") == 0)
        idle();
    else if (argc == 2 && strcmp(argv[1], "damaged") == 0)
        damaged();
    else
        return 2;
    return 0;
}
