/* A game whose frames are known work, which swells and fades as a scene's does.
 * Usage: steady FRAMES PERCENT PERIOD_US SEED. PERCENT scales the work; a period of 0 is unpaced.
 */
#include <framewake.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

enum { ROUNDS_A_PERCENT = 500, SECOND_NS = 1000000000 };

static uint64_t state;

static double random_share(void) {
    state = state * UINT64_C(6364136223846793005) + 1;
    return (double)(state >> 11) * 0x1p-53;
}

static void work(double percent) {
    uint64_t value = 1;
    for (long i = (long)(percent * ROUNDS_A_PERCENT); i > 0; i--) {
        value = value * value + 3;
        __asm__ volatile("" : "+r"(value));
    }
}

static void wait_for_next_frame(struct timespec *due, long period_ns) {
    FW_ZONE_CATEGORY("Wait for next frame", "Wait");
    due->tv_sec += (due->tv_nsec + period_ns) / SECOND_NS;
    due->tv_nsec = (due->tv_nsec + period_ns) % SECOND_NS;
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, due, NULL);
}

int main(int argc, char **argv) {
    static const char *const systems[] = {"Input", "Scripts", "AI", "Physics", "Cull", "Draw"};
    if (argc != 5)
        return 2;
    long frames = strtol(argv[1], NULL, 10), period_ns = strtol(argv[3], NULL, 10) * 1000;
    double percent = strtod(argv[2], NULL), swell = 0;
    state = strtoull(argv[4], NULL, 10);
    struct timespec due;
    clock_gettime(CLOCK_MONOTONIC, &due);
    FW_FRAME();
    for (long frame = 0; frame < frames; frame++) {
        swell = 0.8 * swell + 0.06 * (random_share() - 0.5);
        for (size_t i = 0; i < sizeof systems / sizeof *systems; i++) {
            FW_BEGIN_DYNAMIC(systems[i]);
            work(percent * (double)(i + 1) / 2 * (0.95 + swell + 0.1 * random_share()));
            FW_END();
        }
        if (period_ns)
            wait_for_next_frame(&due, period_ns);
        FW_FRAME();
    }
    return 0;
}
