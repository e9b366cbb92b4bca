#include "sources/rings/gpu_clock.h"

#include <string.h>

#include "base/system.h"
#include "base/units.h"

#define LATEST_NS (INT64_C(1) << 62)
#define LONGEST_NS (INT64_C(1) << 60)
/* However often a game calibrates, the pairs that are kept reach back 16 s. */
#define SPACING_NS (250 * FW_MS)
/* Drivers round the period. A counter that is further off than this has stopped or jumped. */
#define PERIOD_TOLERANCE 0.01
#define EXACT_NOISE_NS (100 * FW_US)
#define ESTIMATE_NOISE_NS (2 * FW_MS)
/* Over less, noise would show in the rate; over more, a short stop could hide in it. */
#define SHORTEST_RATE_NS (100 * FW_MS)
#define LONGEST_RATE_NS (10000 * FW_MS)
#define SHORTEST_ESTIMATED_RATE_NS (8000 * FW_MS)
#define ESTIMATES_AVERAGED 8

static double magnitude(double value) {
    return value < 0 ? -value : value;
}

static int64_t rounded(double value) {
    double bounded = FW_MAX(FW_MIN(value, (double)LONGEST_NS), -(double)LONGEST_NS);
    return (int64_t)(bounded < 0 ? bounded - 0.5 : bounded + 0.5);
}

static int64_t in_range(int64_t ns) {
    return FW_MAX(FW_MIN(ns, LATEST_NS), 0);
}

/* Of the distances from `pair` to `ticks`, which are whole wraps apart, the one nearest a time. */
static double ticks_since(const fw_gpu_clock *clock, const fw_gpu_pair *pair, uint64_t ticks,
                          int64_t near_ns) {
    int64_t expected = rounded((double)(near_ns - pair->ns) / pair->ns_per_tick);
    uint64_t beyond = (ticks - pair->ticks - (uint64_t)expected) & clock->mask;
    if (beyond > clock->mask / 2)
        beyond |= ~clock->mask;
    return (double)(int64_t)((uint64_t)expected + beyond);
}

static int64_t project(const fw_gpu_clock *clock, const fw_gpu_pair *pair, uint64_t ticks,
                       int64_t near_ns) {
    return in_range(pair->ns +
                    rounded(ticks_since(clock, pair, ticks, near_ns) * pair->ns_per_tick));
}

static bool agrees(const fw_gpu_clock *clock, const fw_gpu_pair *old, const fw_gpu_pair *pair) {
    double elapsed = (double)(pair->ns - old->ns);
    double counted = ticks_since(clock, old, pair->ticks, pair->ns) * clock->ns_per_tick;
    int64_t noise = old->is_estimate || pair->is_estimate ? ESTIMATE_NOISE_NS : EXACT_NOISE_NS;
    return counted > 0 &&
           magnitude(counted - elapsed) <= (double)noise + elapsed * PERIOD_TOLERANCE;
}

void fw_gpu_clock_init(fw_gpu_clock *clock, double ns_per_tick, unsigned valid_bits) {
    *clock = (fw_gpu_clock){
        .ns_per_tick = ns_per_tick >= 1e-6 && ns_per_tick <= 1e9 ? ns_per_tick : 1,
        .mask = valid_bits >= 1 && valid_bits < 64 ? (UINT64_C(1) << valid_bits) - 1 : UINT64_MAX,
    };
}

/* Sets the pair's rate, and moves an estimate towards where the earlier ones put it. */
static void follow(fw_gpu_clock *clock, const fw_gpu_pair *last, fw_gpu_pair *pair) {
    double ticks = ticks_since(clock, last, pair->ticks, pair->ns);
    int64_t elapsed = pair->ns - last->ns;
    if (!pair->is_estimate) {
        if (!last->is_estimate && elapsed >= SHORTEST_RATE_NS && elapsed <= LONGEST_RATE_NS)
            pair->ns_per_tick = (double)elapsed / ticks;
        return;
    }
    if (!last->is_estimate || elapsed > LONGEST_RATE_NS)
        clock->run.count = 0;
    if (clock->run.count == 0)
        return;
    clock->run.ticks += ticks;
    clock->run.ns += (double)(pair->ns - clock->run.latest_ns);
    if (clock->run.ns >= (double)SHORTEST_ESTIMATED_RATE_NS)
        pair->ns_per_tick = clock->run.ns / clock->run.ticks;
    double surprise = (double)elapsed - ticks * pair->ns_per_tick;
    double weight = 1 / FW_MIN(clock->run.count + 1, ESTIMATES_AVERAGED);
    /* More than noise can explain is a period that is not yet known. */
    if (magnitude(surprise) <= (double)ESTIMATE_NOISE_NS)
        pair->ns = in_range(FW_MAX(pair->ns - rounded(surprise * (1 - weight)), last->ns + 1));
}

static void keep(fw_gpu_clock *clock, fw_gpu_pair pair) {
    if (clock->count == FW_GPU_CLOCK_PAIRS)
        memmove(clock->pairs, clock->pairs + 1, --clock->count * sizeof pair);
    clock->pairs[clock->count++] = pair;
    clock->is_estimate = pair.is_estimate;
}

/* Forgets the latest pair if `pair` makes it needless, or shows it to be a stray. */
static void thin(fw_gpu_clock *clock, const fw_gpu_pair *pair) {
    if (clock->count < 2)
        return;
    const fw_gpu_pair *last = &clock->pairs[clock->count - 1], *before = last - 1;
    if ((!last->continues || last->ns - before->ns < SPACING_NS) && agrees(clock, before, pair) &&
        last->continues == agrees(clock, last, pair))
        clock->count--;
}

void fw_gpu_clock_calibrate(fw_gpu_clock *clock, uint64_t ticks, int64_t cpu_ns, bool is_estimate) {
    if (cpu_ns != in_range(cpu_ns))
        return;
    /* One pair from the far future must not shut out all that follow. */
    while (clock->count && clock->pairs[clock->count - 1].ns - cpu_ns > LONGEST_RATE_NS)
        clock->count--;
    if (clock->count && cpu_ns <= clock->pairs[clock->count - 1].ns)
        return;

    fw_gpu_pair pair = {ticks, cpu_ns, clock->ns_per_tick, is_estimate, false};
    if (clock->count) {
        const fw_gpu_pair *last = &clock->pairs[clock->count - 1];
        pair.ns_per_tick = last->ns_per_tick;
        pair.continues = agrees(clock, last, &pair);
    }
    if (pair.continues && is_estimate)
        follow(clock, &clock->pairs[clock->count - 1], &pair);
    else
        clock->run.count = 0;
    thin(clock, &pair);
    if (clock->count && !is_estimate) {
        const fw_gpu_pair *last = &clock->pairs[clock->count - 1];
        if (agrees(clock, last, &pair))
            follow(clock, last, &pair);
    }
    pair.continues = clock->count && agrees(clock, &clock->pairs[clock->count - 1], &pair);
    if (magnitude(pair.ns_per_tick / clock->ns_per_tick - 1) > 2 * PERIOD_TOLERANCE)
        pair.ns_per_tick = clock->ns_per_tick;
    if (clock->run.count == 0)
        clock->run.ticks = clock->run.ns = 0;
    clock->run.count++;
    clock->run.latest_ns = cpu_ns;
    keep(clock, pair);
}

/* Work follows its submit, and soon: a time before it is the last resort. */
static bool is_likelier(int64_t ns, int64_t other_ns, int64_t near_ns) {
    int64_t earliest_ns = near_ns - ESTIMATE_NOISE_NS;
    return other_ns < earliest_ns ? ns > other_ns : ns >= earliest_ns && ns < other_ns;
}

bool fw_gpu_clock_ns(const fw_gpu_clock *clock, uint64_t ticks, int64_t near_ns, int64_t *ns) {
    if (!clock->count)
        return false;
    near_ns = in_range(near_ns);
    const fw_gpu_pair *first = clock->pairs, *last = first + clock->count - 1, *pair = last;
    while (pair > first && pair->ns > near_ns)
        pair--;
    int64_t guess_ns = project(clock, pair, ticks, near_ns);
    if (pair < last && !pair[1].continues) {
        int64_t after_jump_ns = project(clock, pair + 1, ticks, near_ns);
        if (is_likelier(after_jump_ns, guess_ns, near_ns)) {
            guess_ns = after_jump_ns;
            pair++;
        }
    }

    while (pair > first && pair->continues && ticks_since(clock, pair, ticks, guess_ns) < 0)
        pair--;
    while (pair < last && pair[1].continues && ticks_since(clock, pair + 1, ticks, guess_ns) >= 0)
        pair++;
    double since = ticks_since(clock, pair, ticks, guess_ns), rate = pair->ns_per_tick;
    if (since > 0 && pair < last && pair[1].continues)
        rate =
            (double)(pair[1].ns - pair->ns) / ticks_since(clock, pair, pair[1].ticks, pair[1].ns);
    *ns = in_range(pair->ns + rounded(since * rate));
    return true;
}

int64_t fw_gpu_clock_length_ns(const fw_gpu_clock *clock, uint64_t begin_ticks,
                               uint64_t end_ticks) {
    uint64_t ticks = (end_ticks - begin_ticks) & clock->mask;
    double rate = clock->count ? clock->pairs[clock->count - 1].ns_per_tick : clock->ns_per_tick;
    return ticks > clock->mask / 2 ? 0 : rounded((double)ticks * rate);
}
