#include "platform.h"

#include <limits.h>
#include <process.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

struct os_thread {
    HANDLE handle;
    void (*run)(int);
    int argument;
};

const char os_name[] = "Windows";

static atomic_bool stop_requested;

static void *need(void *resource, const char *what) {
    if (!resource) {
        fprintf(stderr, "framewake-demo: cannot make a %s\n", what);
        exit(1);
    }
    return resource;
}

int64_t os_now_ns(void) {
    LARGE_INTEGER ticks, rate;
    QueryPerformanceFrequency(&rate);
    QueryPerformanceCounter(&ticks);
    return (int64_t)((double)ticks.QuadPart / (double)rate.QuadPart * 1e9);
}

void os_sleep_until(int64_t ns) {
    enum { HIGH_RESOLUTION = 2, TIMER_UNIT_NS = 100 };
    LARGE_INTEGER due = {.QuadPart = (os_now_ns() - ns) / TIMER_UNIT_NS}; /* Negative: from now. */
    if (due.QuadPart >= 0)
        return;
    /* Sleep() alone would round up to 15.6 ms, which is most of a frame. */
    HANDLE timer =
        need(CreateWaitableTimerExW(NULL, NULL, HIGH_RESOLUTION, TIMER_ALL_ACCESS), "timer");
    SetWaitableTimer(timer, &due, 0, NULL, NULL, FALSE);
    WaitForSingleObject(timer, INFINITE);
    CloseHandle(timer);
}

static BOOL WINAPI on_stop(DWORD event) {
    (void)event;
    stop_requested = true;
    return TRUE;
}

void os_catch_stop(void) {
    SetConsoleCtrlHandler(on_stop, TRUE);
}

bool os_stop_requested(void) {
    return stop_requested;
}

static unsigned __stdcall enter_thread(void *context) {
    os_thread *thread = context;
    thread->run(thread->argument);
    return 0;
}

os_thread *os_thread_start(void (*run)(int), int argument) {
    os_thread *thread = need(malloc(sizeof *thread), "thread");
    *thread = (os_thread){.run = run, .argument = argument};
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): it gives a handle as a number. */
    thread->handle = need((HANDLE)_beginthreadex(NULL, 0, enter_thread, thread, 0, NULL), "thread");
    return thread;
}

void os_thread_join(os_thread *thread) {
    WaitForSingleObject(thread->handle, INFINITE);
    CloseHandle(thread->handle);
    free(thread);
}

/* The pointer is the handle. */
os_semaphore *os_semaphore_new(unsigned count) {
    return need(CreateSemaphoreW(NULL, (LONG)count, LONG_MAX, NULL), "semaphore");
}

void os_semaphore_free(os_semaphore *semaphore) {
    CloseHandle(semaphore);
}

void os_semaphore_post(os_semaphore *semaphore) {
    ReleaseSemaphore(semaphore, 1, NULL);
}

void os_semaphore_wait(os_semaphore *semaphore) {
    WaitForSingleObject(semaphore, INFINITE);
}
