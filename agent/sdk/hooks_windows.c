/* Hearing of thread exit, and the unloading of the DLL that this copy is in, without a DllMain.
 * The loader and the C runtime call the pointers in the .CRT sections, in the order of their names.
 */
#include <stdlib.h>
#include <windows.h>

#include "runtime.h"

typedef BOOLEAN(NTAPI *shutdown_test)(void);

/* NOLINTNEXTLINE(bugprone-reserved-identifier): the linker's name for this module. */
extern IMAGE_DOS_HEADER __ImageBase;

static void NTAPI on_loader_event(void *module, DWORD reason, void *reserved) {
    (void)module, (void)reserved;
    if (reason == DLL_THREAD_DETACH)
        fw_sdk_thread_exit();
}

/* When the process exits the region stays, for the destructors of DLLs that go after this one. */
static void on_unload(void) {
    shutdown_test is_exiting = (shutdown_test)(void (*)(void))GetProcAddress(
        GetModuleHandleA("ntdll.dll"), "RtlDllShutdownInProgress");
    if (is_exiting && !is_exiting())
        fw_sdk_unload();
}

/* A DLL's atexit() handlers run when it is unloaded. The first runs last, so that the DLL's own
 * static destructors are recorded. */
static void before_constructors(void) {
    if ((HMODULE)&__ImageBase != GetModuleHandleA(NULL))
        atexit(on_unload);
}

#ifdef _MSC_VER
#ifdef _M_IX86
#define KEEP(symbol) __pragma(comment(linker, "/include:_" #symbol))
#else
#define KEEP(symbol) __pragma(comment(linker, "/include:" #symbol))
#endif
KEEP(_tls_used)
KEEP(fw_sdk_loader_hook)
KEEP(fw_sdk_start_hook)
#pragma section(".CRT$XLY", read)
#pragma section(".CRT$XCB", read)
#define IN_SECTION(name) __declspec(allocate(name))
#else
#define IN_SECTION(name) __attribute__((section(name), used))
#endif

/* After the destructors of thread_local objects, so that their zones are still this thread's. */
IN_SECTION(".CRT$XLY") const PIMAGE_TLS_CALLBACK fw_sdk_loader_hook = on_loader_event;
IN_SECTION(".CRT$XCB") void (*const fw_sdk_start_hook)(void) = before_constructors;

/* Calling this is what makes the linker take this file, and so installs them. */
void fw_sdk_install_hooks(void) {
}

/* The loader tells of every thread. */
void fw_sdk_watch_thread_exit(void) {
}
