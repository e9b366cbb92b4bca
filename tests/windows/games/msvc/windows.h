#pragma once
#include <stddef.h>

#define WINAPI __stdcall
#define NTAPI __stdcall
#define KERNEL32(result) __declspec(dllimport) result WINAPI

typedef unsigned long DWORD;
typedef long HRESULT;
typedef int BOOL;
typedef unsigned char BOOLEAN;
typedef void *HANDLE;
typedef struct module *HMODULE;
typedef struct {
    long long QuadPart;
} LARGE_INTEGER;
typedef struct {
    unsigned short e_magic;
} IMAGE_DOS_HEADER;
typedef int(WINAPI *FARPROC)(void);
typedef void(NTAPI *PIMAGE_TLS_CALLBACK)(void *, DWORD, void *);

#define INVALID_HANDLE_VALUE ((HANDLE)(ptrdiff_t)-1)
#define SUCCEEDED(result) ((result) >= 0)
enum {
    FALSE = 0,
    CP_UTF8 = 65001,
    DLL_THREAD_DETACH = 3,
    ERROR_ALREADY_EXISTS = 183,
    FILE_MAP_WRITE = 2,
    MEM_COMMIT = 0x1000,
    MEM_RESET = 0x80000,
    PAGE_READWRITE = 4,
    SEC_RESERVE = 0x4000000,
};

KERNEL32(BOOL) CloseHandle(HANDLE);
KERNEL32(HANDLE) CreateFileMappingA(HANDLE, void *, DWORD, DWORD, DWORD, const char *);
KERNEL32(HANDLE) CreateMutexA(void *, BOOL, const char *);
KERNEL32(DWORD) GetCurrentProcessId(void);
KERNEL32(HANDLE) GetCurrentThread(void);
KERNEL32(DWORD) GetCurrentThreadId(void);
KERNEL32(DWORD) GetEnvironmentVariableA(const char *, char *, DWORD);
KERNEL32(DWORD) GetLastError(void);
KERNEL32(HMODULE) GetModuleHandleA(const char *);
KERNEL32(FARPROC) GetProcAddress(HMODULE, const char *);
KERNEL32(void *) LocalFree(void *);
KERNEL32(void *) MapViewOfFile(HANDLE, DWORD, DWORD, DWORD, size_t);
KERNEL32(BOOL) QueryPerformanceCounter(LARGE_INTEGER *);
KERNEL32(BOOL) QueryPerformanceFrequency(LARGE_INTEGER *);
KERNEL32(void) SetLastError(DWORD);
KERNEL32(void) Sleep(DWORD);
KERNEL32(BOOL) UnmapViewOfFile(const void *);
KERNEL32(void *) VirtualAlloc(void *, size_t, DWORD, DWORD);
KERNEL32(BOOL) VirtualUnlock(void *, size_t);
KERNEL32(int)
WideCharToMultiByte(unsigned, DWORD, const wchar_t *, int, char *, int, const char *, BOOL *);
