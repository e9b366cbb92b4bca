/* Prints, as one JSON object, the ns of CPU time that a zone, a lock and an allocation take. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <framewake.h>

enum { ROUNDS = 101, A_ROUND = 20000 };

static void zones(void) {
    for (int i = 0; i < A_ROUND; i++) {
        FW_ZONE("Zone");
    }
}

static void locks(void) {
    for (int i = 0; i < A_ROUND; i++) {
        FW_LOCK_WAIT("Lock", i % 16);
        FW_LOCK_ACQUIRED(i % 16);
        FW_LOCK_RELEASED(i % 16);
    }
}

static void allocations(void) {
    for (int i = 0; i < A_ROUND; i++) {
        FW_ALLOC("Pool", &i, 64);
        FW_FREE("Pool", &i, 64);
    }
}

static double cpu_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static int by_value(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The three take turns, so that all meet the same machine. */
int main(void) {
    static void (*const loops[])(void) = {zones, locks, allocations};
    static double ns[3][ROUNDS];
    for (size_t round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < 3; i++) {
            double before = cpu_ns();
            loops[i]();
            ns[i][round] = (cpu_ns() - before) / A_ROUND;
        }
    }
    for (size_t i = 0; i < 3; i++)
        qsort(ns[i], ROUNDS, sizeof **ns, by_value);
    printf("{\"each\":%d,\"zone_ns\":%.3f,\"lock_ns\":%.3f,\"allocation_ns\":%.3f}\n",
           ROUNDS * A_ROUND, ns[0][ROUNDS / 2], ns[1][ROUNDS / 2], ns[2][ROUNDS / 2]);
    return 0;
}
