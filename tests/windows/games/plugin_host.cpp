// Loads the plugin given, runs it on two threads and unloads it, three times over. The second
// thread begins before the loading, and exits only after the unloading.
#include <stdio.h>
#include <windows.h>

#include "engine.hpp"

namespace {
struct lifetime {
    lifetime() noexcept {
        FW_ZONE("Host constructor");
    }
    ~lifetime() {
        FW_ZONE("Host destructor");
    }
} host_lifetime;

void (*run)(void (*)());
HANDLE to_worker, to_main;

void callback() {
    FW_ZONE("Callback");
    engine_inline();
}

DWORD WINAPI work(void * /*unused*/) {
    SignalObjectAndWait(to_main, to_worker, INFINITE, FALSE);
    run(callback);
    SignalObjectAndWait(to_main, to_worker, INFINITE, FALSE);
    return 0;
}

bool has_second_region() {
    char name[64];
    snprintf(name, sizeof name, "Local\\framewake-%lu-1", GetCurrentProcessId());
    // The agent holds the name for a moment each time that it looks.
    for (int tries = 0; tries < 1000; tries++, Sleep(5)) {
        HANDLE mapping = OpenFileMappingA(FILE_MAP_READ, FALSE, name);
        if (!mapping)
            return false;
        CloseHandle(mapping);
    }
    return true;
}

bool use_plugin(const char *path) {
    HANDLE worker = CreateThread(nullptr, 0, work, nullptr, 0, nullptr);
    WaitForSingleObject(to_main, INFINITE);
    HMODULE plugin = LoadLibraryA(path);
    if (!plugin)
        return false;
    run = reinterpret_cast<decltype(run)>(
        reinterpret_cast<void (*)()>(GetProcAddress(plugin, "plugin_run")));
    SetEvent(to_worker);
    {
        FW_ZONE("Host");
        run(callback);
    }
    WaitForSingleObject(to_main, INFINITE);
    FreeLibrary(plugin);
    SignalObjectAndWait(to_worker, worker, INFINITE, FALSE);
    CloseHandle(worker);
    return !GetModuleHandleA(path) && !has_second_region();
}
} // namespace

int main(int argc, char **argv) {
    FW_THREAD("Main");
    to_worker = CreateEventA(nullptr, FALSE, FALSE, nullptr);
    to_main = CreateEventA(nullptr, FALSE, FALSE, nullptr);
    for (int round = 0; round < 3; round++) {
        if (argc != 2 || !use_plugin(argv[1])) {
            fputs("the plugin did not load, or left something behind\n", stderr);
            return 1;
        }
    }
    return 0;
}
