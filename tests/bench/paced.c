/* A 60 Hz game without the SDK, whose every frame is the same work: 16 steps, each shared with a
 * second thread, so that both sleep and wake. For each number that it reads it shows that many
 * frames, and prints the mean time from a frame's start to the end of its present call, and the
 * mean CPU time. */
#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { STEPS = 16, SHORT_ROUNDS = 150000, LONG_ROUNDS = 300000, PERIOD_NS = 16666667 };

static sem_t posted, finished;
static volatile uint64_t presents;

static int64_t now_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

__attribute__((noinline, aligned(64))) static void work(int rounds) {
    uint64_t state = (uint64_t)rounds;
    for (int i = 0; i < rounds; i++) {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
    }
    __asm__ volatile("" : : "r"(state));
}

void glXSwapBuffers(void);

/* A breakpoint slows all the code in its cache line on AMD, and a real one is in a library. */
__attribute__((noinline, aligned(64))) void glXSwapBuffers(void) {
    presents++;
}

static void *help(void *unused) {
    for (int step = 0; sem_wait(&posted) == 0; step ^= 1) {
        work(step ? SHORT_ROUNDS : LONG_ROUNDS);
        sem_post(&finished);
    }
    return unused;
}

static int64_t show_frame(void) {
    int64_t start_ns = now_ns(CLOCK_MONOTONIC);
    for (int step = 0; step < STEPS; step++) {
        sem_post(&posted);
        work(step % 2 ? LONG_ROUNDS : SHORT_ROUNDS);
        sem_wait(&finished);
    }
    glXSwapBuffers();
    int64_t spent_ns = now_ns(CLOCK_MONOTONIC) - start_ns;
    if (spent_ns < PERIOD_NS)
        nanosleep(&(struct timespec){0, PERIOD_NS - spent_ns}, NULL);
    return spent_ns;
}

int main(void) {
    pthread_t helper;
    if (sem_init(&posted, 0, 0) || sem_init(&finished, 0, 0) ||
        pthread_create(&helper, NULL, help, NULL))
        return 1;
    for (char line[32]; fgets(line, sizeof line, stdin);) {
        long frames = strtol(line, NULL, 10);
        int64_t total_ns = 0, cpu_before_ns = now_ns(CLOCK_PROCESS_CPUTIME_ID);
        for (long frame = 0; frame < frames; frame++)
            total_ns += show_frame();
        int64_t cpu_ns = now_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu_before_ns;
        printf("{\"workNs\": %.0f, \"cpuNs\": %.0f}\n", (double)total_ns / (double)frames,
               (double)cpu_ns / (double)frames);
        fflush(stdout);
    }
    return 0;
}
