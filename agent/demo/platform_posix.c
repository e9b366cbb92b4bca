#include "platform.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

struct os_thread {
    pthread_t handle;
    void (*run)(int);
    int argument;
};

struct os_semaphore {
    sem_t handle;
};

const char os_name[] = "Linux";

static atomic_bool stop_requested;

_Noreturn static void die(const char *what) {
    fprintf(stderr, "framewake-demo: cannot make a %s\n", what);
    exit(1);
}

int64_t os_now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 * MS + now.tv_nsec;
}

void os_sleep_until(int64_t ns) {
    struct timespec until = {.tv_sec = ns / (1000 * MS), .tv_nsec = ns % (1000 * MS)};
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR) {
    }
}

static void on_stop(int number) {
    (void)number;
    stop_requested = true;
}

void os_catch_stop(void) {
    struct sigaction action = {.sa_handler = on_stop};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

bool os_stop_requested(void) {
    return stop_requested;
}

static void *enter_thread(void *context) {
    os_thread *thread = context;
    thread->run(thread->argument);
    return NULL;
}

os_thread *os_thread_start(void (*run)(int), int argument) {
    os_thread *thread = malloc(sizeof *thread);
    if (!thread)
        die("thread");
    *thread = (os_thread){.run = run, .argument = argument};
    if (pthread_create(&thread->handle, NULL, enter_thread, thread) != 0)
        die("thread");
    return thread;
}

void os_thread_join(os_thread *thread) {
    pthread_join(thread->handle, NULL);
    free(thread);
}

os_semaphore *os_semaphore_new(unsigned count) {
    os_semaphore *semaphore = malloc(sizeof *semaphore);
    if (!semaphore || sem_init(&semaphore->handle, 0, count) != 0)
        die("semaphore");
    return semaphore;
}

void os_semaphore_free(os_semaphore *semaphore) {
    sem_destroy(&semaphore->handle);
    free(semaphore);
}

void os_semaphore_post(os_semaphore *semaphore) {
    sem_post(&semaphore->handle);
}

void os_semaphore_wait(os_semaphore *semaphore) {
    while (sem_wait(&semaphore->handle) != 0 && errno == EINTR) {
    }
}
