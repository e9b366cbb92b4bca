#include "jobs.h"

#include <framewake.h>
#include <stdatomic.h>
#include <stdio.h>

#include "platform.h"

enum { WORKERS = 3 };

static os_thread *workers[WORKERS];
static os_semaphore *queued, *finished;
static void (*current_job)(int index); /* NULL tells a worker to leave. */
static atomic_int next_index;

static void work(int number) {
    char name[32];
    snprintf(name, sizeof name, "Worker %d", number);
    FW_THREAD(name);
    for (os_semaphore_wait(queued); current_job; os_semaphore_wait(queued)) {
        current_job(next_index++);
        os_semaphore_post(finished);
    }
}

void jobs_start(void) {
    queued = os_semaphore_new(0);
    finished = os_semaphore_new(0);
    for (int i = 0; i < WORKERS; i++)
        workers[i] = os_thread_start(work, i + 1);
}

void jobs_stop(void) {
    current_job = NULL;
    for (int i = 0; i < WORKERS; i++)
        os_semaphore_post(queued);
    for (int i = 0; i < WORKERS; i++)
        os_thread_join(workers[i]);
    os_semaphore_free(queued);
    os_semaphore_free(finished);
}

void jobs_run(void (*job)(int index), int count) {
    FW_ZONE_CATEGORY("Wait for jobs", "Wait");
    FW_TAG_INT("jobs", count);
    current_job = job;
    next_index = 0;
    for (int i = 0; i < count; i++)
        os_semaphore_post(queued);
    for (int i = 0; i < count; i++)
        os_semaphore_wait(finished);
}
