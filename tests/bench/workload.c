/* workload.h with seed 1, as C or C++, under the profiler that profiler.h chooses. It prints one
 * JSON object.
 *
 *   workload cost ZONES        ns of CPU time a zone in a tight loop, the floor's and the loop's
 *   workload run ZONES WORK    two threads run frames until they have made ZONES between them
 *   workload added ZONES WORK  the same, and each frame runs once more without zones; `cpu_ns` is
 *                              then what the zones added, on all of the process's threads */
#include <inttypes.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#include "clocks.h"
#include "profiler.h"

#if !__has_include(<workload.h>)
int main(void) {
    fputs("built without workload.h: set FRAMEWAKE_WORKLOAD_DIR to its directory\n", stderr);
    return 1;
}
#else

/* The floor is the least that any such profiler can do: two readings and two stores a zone. It
 * shares no code with the SDK, so that a change there cannot move it. */
enum { FLOOR_WORDS = 1 << 12, FLOOR_TOKEN_BITS = 24 };
static volatile uint64_t floor_ring[FLOOR_WORDS];
static uint32_t floor_cursor;

static inline void floor_record(uint32_t token) {
    uint64_t ticks;
#ifdef __aarch64__
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
#else
    ticks = __builtin_ia32_rdtsc();
#endif
    floor_ring[floor_cursor++ % FLOOR_WORDS] = ticks << FLOOR_TOKEN_BITS | token;
}

#define ZONE_BEGIN(id, name) PROFILER_BEGIN(id, name)
#define ZONE_END(id) PROFILER_END()
#define FRAME() PROFILER_FRAME()
#define WL(x) profiled_##x
#include <workload.h>

#define ZONE_BEGIN(id, name) floor_record((id) + 1)
#define ZONE_END(id) floor_record(0)
#define FRAME()
#define WL(x) floor_##x
#include <workload.h> // NOLINT(readability-duplicate-include)

#define ZONE_BEGIN(id, name)
#define ZONE_END(id)
#define FRAME()
#define WL(x) bare_##x
#include <workload.h> // NOLINT(readability-duplicate-include)

enum { SEED = 1, THREADS = 2, ROUNDS = 201 };

static wl_model model;

static double ns_a_zone(void (*tight)(wl_ctx *, uint32_t), wl_ctx *context, uint32_t zones) {
    int64_t before = read_ns(CLOCK_THREAD_CPUTIME_ID);
    tight(context, zones);
    return (double)(read_ns(CLOCK_THREAD_CPUTIME_ID) - before) / zones;
}

static int by_value(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double values[ROUNDS]) {
    qsort(values, ROUNDS, sizeof *values, by_value);
    return values[ROUNDS / 2];
}

/* They take turns, so that all meet the same machine. */
static void measure_cost(uint64_t zones) {
    wl_ctx profiled = {0}, floor = {0}, bare = {0};
    double zone_ns[ROUNDS], floor_ns[ROUNDS], loop_ns[ROUNDS];
    uint32_t zones_a_round = (uint32_t)(zones / ROUNDS + 1);
    for (size_t round = 0; round < ROUNDS; round++) {
        zone_ns[round] = ns_a_zone(profiled_tight, &profiled, zones_a_round);
        floor_ns[round] = ns_a_zone(floor_tight, &floor, zones_a_round);
        loop_ns[round] = ns_a_zone(bare_tight, &bare, zones_a_round);
    }
    profiler_drain();
    printf("{\"zones\":%" PRIu64 ",\"zone_ns\":%.3f,\"floor_ns\":%.3f,\"loop_ns\":%.3f}\n",
           profiled.zones, median(zone_ns), median(floor_ns), median(loop_ns));
}

typedef struct {
    wl_ctx context;
    pthread_t thread;
    uint64_t wanted_zones;
    bool has_bare_frames;
    int64_t bare_ns;
} __attribute__((aligned(128))) runner; /* Each has its own cache lines. */

static void run_bare_frame(runner *self, uint64_t frame) {
    uint64_t zones = self->context.zones;
    int64_t before = read_ns(CLOCK_THREAD_CPUTIME_ID);
    bare_frame(&self->context, frame);
    self->bare_ns += read_ns(CLOCK_THREAD_CPUTIME_ID) - before;
    self->context.zones = zones;
}

/* Whichever of a pair runs second finds its branches learnt, so they take turns at that too. */
static void *run_frames(void *argument) {
    runner *self = (runner *)argument;
    for (uint64_t frame = 0; self->context.zones < self->wanted_zones; frame++) {
        if (self->has_bare_frames && frame % 2 == 0)
            run_bare_frame(self, frame);
        profiled_frame(&self->context, frame);
        if (self->has_bare_frames && frame % 2 == 1)
            run_bare_frame(self, frame);
    }
    return NULL;
}

static void run(uint64_t zones, uint32_t work, bool has_bare_frames) {
    static runner runners[THREADS];
    for (uint32_t i = 0; i < THREADS; i++) {
        wl_ctx_init(&runners[i].context, &model, i, work);
        runners[i].wanted_zones = zones / THREADS;
        runners[i].has_bare_frames = has_bare_frames;
    }
    int64_t began_ns = read_ns(CLOCK_MONOTONIC), cpu_ns = -read_ns(CLOCK_PROCESS_CPUTIME_ID);
    for (uint32_t i = 0; i < THREADS; i++)
        pthread_create(&runners[i].thread, NULL, run_frames, &runners[i]);
    uint64_t made = 0;
    for (uint32_t i = 0; i < THREADS; i++) {
        pthread_join(runners[i].thread, NULL);
        made += runners[i].context.zones;
        cpu_ns -= 2 * runners[i].bare_ns;
        wl_ctx_free(&runners[i].context);
    }
    profiler_drain();
    printf("{\"zones\":%" PRIu64 ",\"began_ns\":%" PRId64 ",\"cpu_ns\":%" PRId64 "}\n", made,
           began_ns, cpu_ns + read_ns(CLOCK_PROCESS_CPUTIME_ID));
}

int main(int argc, char **argv) {
    if (argc < 3)
        return 2;
    uint64_t zones = strtoull(argv[2], NULL, 10);
    profiler_await();
    wl_model_init(&model, SEED);
    bool is_added = strcmp(argv[1], "added") == 0;
    if (argc == 3 && strcmp(argv[1], "cost") == 0)
        measure_cost(zones);
    else if (argc == 4 && (is_added || strcmp(argv[1], "run") == 0))
        run(zones, (uint32_t)strtoul(argv[3], NULL, 10), is_added);
    else
        return 2;
#ifdef TRACY_ENABLE
    /* At exit the client would wait for ever for a stand-in's questions. */
    fflush(stdout);
    _exit(0);
#endif
    return 0;
}
#endif
