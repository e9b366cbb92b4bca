/* The game that run.js measures: workload.h with seed 1. It prints one JSON object.
 *
 *   workload cost              ns of CPU time a zone, for the SDK and for the floor
 *   workload run ZONES WORK    two threads run frames until they have made ZONES between them */
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <time.h>

#include <framewake.h>

#include "region.h"

#if !__has_include(<workload.h>)
int main(void) {
    fputs("built without workload.h: set FRAMEWAKE_WORKLOAD_DIR to its directory\n", stderr);
    return 1;
}
#else

/* The floor is the least that any such profiler can do: two readings and two stores a zone. */
enum { FLOOR_WORDS = 1 << 12 };
static volatile uint64_t floor_ring[FLOOR_WORDS];
static uint32_t floor_cursor;

static inline void floor_record(uint32_t token) {
    floor_ring[floor_cursor++ % FLOOR_WORDS] = fw_read_counter() << FW_TOKEN_BITS | token;
}

#define ZONE_BEGIN(id, name) FW_ZONE(name)
#define ZONE_END(id)
#define FRAME() FW_FRAME()
#define WL(x) sdk_##x
#include <workload.h>

#define ZONE_BEGIN(id, name) floor_record((id) + FW_TOKEN_OVERFLOW)
#define ZONE_END(id) floor_record(FW_TOKEN_END)
#define FRAME()
#define WL(x) floor_##x
#include <workload.h> // NOLINT(readability-duplicate-include)

enum { SEED = 1, THREADS = 2, ROUNDS = 201, ZONES_A_ROUND = 100000 };

static wl_model model;

static int64_t cpu_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static double ns_a_zone(void (*tight)(wl_ctx *, uint32_t), wl_ctx *context) {
    int64_t before = cpu_ns(CLOCK_THREAD_CPUTIME_ID);
    tight(context, ZONES_A_ROUND);
    return (double)(cpu_ns(CLOCK_THREAD_CPUTIME_ID) - before) / ZONES_A_ROUND;
}

static int by_value(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double values[ROUNDS]) {
    qsort(values, ROUNDS, sizeof *values, by_value);
    return values[ROUNDS / 2];
}

/* The two take turns, so that both meet the same machine. */
static void measure_cost(void) {
    wl_ctx sdk, floor;
    wl_ctx_init(&sdk, &model, 0, 0);
    wl_ctx_init(&floor, &model, 0, 0);
    double sdk_ns[ROUNDS], floor_ns[ROUNDS];
    for (size_t round = 0; round < ROUNDS; round++) {
        sdk_ns[round] = ns_a_zone(sdk_tight, &sdk);
        floor_ns[round] = ns_a_zone(floor_tight, &floor);
    }
    printf("{\"zones\":%" PRIu64 ",\"sdk_ns\":%.3f,\"floor_ns\":%.3f}\n", sdk.zones, median(sdk_ns),
           median(floor_ns));
    wl_ctx_free(&sdk);
    wl_ctx_free(&floor);
}

static uint64_t zones_a_thread;

static void *run_frames(void *argument) {
    wl_ctx *context = argument;
    for (uint64_t frame = 0; context->zones < zones_a_thread; frame++)
        sdk_frame(context, frame);
    return NULL;
}

static void run(uint64_t zones, uint32_t work) {
    struct {
        _Alignas(128) wl_ctx context; /* Each has its own cache lines. */
        pthread_t thread;
    } runners[THREADS];
    zones_a_thread = zones / THREADS;
    for (uint32_t i = 0; i < THREADS; i++) {
        wl_ctx_init(&runners[i].context, &model, i, work);
        pthread_create(&runners[i].thread, NULL, run_frames, &runners[i].context);
    }
    uint64_t made = 0;
    for (uint32_t i = 0; i < THREADS; i++) {
        pthread_join(runners[i].thread, NULL);
        made += runners[i].context.zones;
        wl_ctx_free(&runners[i].context);
    }
    printf("{\"zones\":%" PRIu64 ",\"cpu_ns\":%" PRId64 "}\n", made,
           cpu_ns(CLOCK_PROCESS_CPUTIME_ID));
}

int main(int argc, char **argv) {
    FW_THREAD("Main");
    wl_model_init(&model, SEED);
    if (argc == 2 && strcmp(argv[1], "cost") == 0)
        measure_cost();
    else if (argc == 4 && strcmp(argv[1], "run") == 0)
        run(strtoull(argv[2], NULL, 10), (uint32_t)strtoul(argv[3], NULL, 10));
    else
        return 2;
    return 0;
}
#endif
