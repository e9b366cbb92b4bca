/* What planted.c shares with its other threads, and with the process that takes its CPU. */
#pragma once
#include <stdbool.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include <framewake.h>

enum { MS = 1000000, SECOND = 1000 * MS };

extern bool has_zones;
#define BEGIN(name)                                                                                \
    do {                                                                                           \
        if (has_zones)                                                                             \
            FW_BEGIN(name);                                                                        \
    } while (0)
#define END()                                                                                      \
    do {                                                                                           \
        if (has_zones)                                                                             \
            FW_END();                                                                              \
    } while (0)

static inline void require(bool holds, const char *what) {
    if (!holds) {
        perror(what);
        _exit(1);
    }
}

static inline int64_t read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * SECOND + now.tv_nsec;
}

/* Inlined, so that samples point to its caller; `salt` keeps callers from being folded into one. */
__attribute__((always_inline)) static inline void spin(int64_t ns, unsigned salt) {
    volatile unsigned state = 1;
    for (int64_t end = read_clock(CLOCK_THREAD_CPUTIME_ID) + ns;
         read_clock(CLOCK_THREAD_CPUTIME_ID) < end;)
        for (int i = 0; i < 20000; i++)
            state = state * 33 + salt;
}

#define WORK(function, salt)                                                                       \
    __attribute__((noinline)) static void function(int64_t ns) {                                   \
        spin(ns, salt);                                                                            \
    }

/* Also pins the caller to its CPU. Gives the process that shares that CPU, for the caller to end.
 */
pid_t start_helpers(void);
void wait_for_worker(int64_t ns);
void wait_for_loader(int64_t ns); /* Which waits for the decoder. */
void let_saver_hold_world(int64_t ns);
void lose_cpu_to_hog(int64_t ns);
void lock_world(void);
void unlock_world(void);
