/* All that the demo asks of the operating system. Failing to get a resource ends the program. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#define MS INT64_C(1000000)

extern const char os_name[];

int64_t os_now_ns(void);
void os_sleep_until(int64_t ns);

/* Makes Ctrl-C, and a polite kill, set os_stop_requested(). */
void os_catch_stop(void);
bool os_stop_requested(void);

typedef struct os_thread os_thread;
os_thread *os_thread_start(void (*run)(int), int argument);
/* Frees the thread too. */
void os_thread_join(os_thread *thread);

typedef struct os_semaphore os_semaphore;
os_semaphore *os_semaphore_new(unsigned count);
void os_semaphore_free(os_semaphore *semaphore);
void os_semaphore_post(os_semaphore *semaphore);
void os_semaphore_wait(os_semaphore *semaphore);
