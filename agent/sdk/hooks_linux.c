/* Hearing of thread exit, fork, and the unloading of the library that this copy is in. */
#include <pthread.h>
#include <stdlib.h>

#include "runtime.h"

static pthread_key_t exit_key;
static bool installed, has_key, exiting, unloading;
static const char rounds[3];

/* Waits out two rounds of destructors, so that zones in the game's own are still this thread's. */
static void on_thread_exit(void *value) {
    const char *round = value;
    if (round + 1 < rounds + sizeof rounds)
        pthread_setspecific(exit_key, round + 1);
    else
        fw_sdk_thread_exit();
}

static void on_process_exit(void) {
    exiting = true;
}

void fw_sdk_install_hooks(void) {
    if (installed)
        return;
    installed = true;
    has_key = pthread_key_create(&exit_key, on_thread_exit) == 0;
    pthread_atfork(NULL, NULL, fw_sdk_after_fork);
    exiting = atexit(on_process_exit) != 0;
}

void fw_sdk_watch_thread_exit(void) {
    if (has_key)
        pthread_setspecific(exit_key, rounds);
}

/* exit() runs its handlers before destructors; dlclose() runs them after this one. */
__attribute__((destructor)) static void tell_exit_from_unload(void) {
    unloading = installed && !exiting;
}

/* Last, so that the library's own static destructors are recorded. */
__attribute__((destructor(101))) static void on_unload(void) {
    if (has_key)
        pthread_key_delete(exit_key);
    has_key = false;
    if (unloading)
        fw_sdk_unload();
}
