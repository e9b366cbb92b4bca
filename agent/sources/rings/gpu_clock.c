#include "sources/rings/gpu_clock.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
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
#define LONGEST_RATE_NS (10 * FW_SECOND)
#define SHORTEST_ESTIMATED_RATE_NS (8 * FW_SECOND)
#define ESTIMATES_AVERAGED 8
#define LATEST_RESULT_NS (16 * FW_SECOND)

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

static const fw_gpu_pair *latest(const fw_gpu_clock *clock) {
    return &clock->pairs[clock->count - 1];
}

static void measure_rate(const fw_gpu_clock *clock, fw_gpu_pair *pair, double ns, double ticks) {
    if (magnitude(ns / ticks / clock->ns_per_tick - 1) <= 2 * PERIOD_TOLERANCE)
        pair->ns_per_tick = ns / ticks;
}

/* Moves an estimate towards where the earlier ones put it. */
static void smooth(fw_gpu_clock *clock, fw_gpu_pair *pair) {
    const fw_gpu_pair *last = latest(clock);
    double ticks = ticks_since(clock, last, pair->ticks, pair->ns);
    clock->run.count++;
    clock->run.ticks += ticks;
    if (pair->ns - clock->run.first_ns >= SHORTEST_ESTIMATED_RATE_NS)
        measure_rate(clock, pair, (double)(pair->ns - clock->run.first_ns), clock->run.ticks);
    double surprise = (double)(pair->ns - last->ns) - ticks * pair->ns_per_tick;
    double weight = 1 / FW_MIN(clock->run.count, ESTIMATES_AVERAGED);
    /* More than noise can explain is a period that is not yet known, or a short stop. */
    if (magnitude(surprise) <= (double)ESTIMATE_NOISE_NS)
        pair->ns = in_range(FW_MAX(pair->ns - rounded(surprise * (1 - weight)), last->ns + 1));
}

static bool follows_closely(const fw_gpu_clock *clock, const fw_gpu_pair *pair) {
    return clock->count && latest(clock)->is_estimate == pair->is_estimate &&
           pair->ns - latest(clock)->ns <= LONGEST_RATE_NS && agrees(clock, latest(clock), pair);
}

/* Forgets the latest pair if `pair` makes it needless, or shows it to be a stray. */
static void thin(fw_gpu_clock *clock, const fw_gpu_pair *pair) {
    if (clock->count < 2)
        return;
    const fw_gpu_pair *last = latest(clock), *before = last - 1;
    if ((!last->continues || last->ns - before->ns < SPACING_NS) && agrees(clock, before, pair) &&
        last->continues == agrees(clock, last, pair))
        clock->count--;
}

void fw_gpu_clock_calibrate(fw_gpu_clock *clock, uint64_t ticks, int64_t cpu_ns, bool is_estimate) {
    if (cpu_ns != in_range(cpu_ns))
        return;
    /* One pair from the far future must not shut out all that follow. */
    if (clock->count && !latest(clock)->continues && latest(clock)->ns - cpu_ns > LONGEST_RATE_NS)
        clock->count--;
    if (clock->count && cpu_ns <= latest(clock)->ns)
        return;

    double rate = clock->count ? latest(clock)->ns_per_tick : clock->ns_per_tick;
    fw_gpu_pair pair = {ticks, cpu_ns, rate, is_estimate, false};
    if (is_estimate && follows_closely(clock, &pair))
        smooth(clock, &pair);
    else
        clock->run = (fw_gpu_run){.count = 1, .first_ns = cpu_ns};
    thin(clock, &pair);
    if (!is_estimate && follows_closely(clock, &pair) &&
        cpu_ns - latest(clock)->ns >= SHORTEST_RATE_NS)
        measure_rate(clock, &pair, (double)(cpu_ns - latest(clock)->ns),
                     ticks_since(clock, latest(clock), ticks, cpu_ns));
    pair.continues = clock->count && agrees(clock, latest(clock), &pair);

    if (clock->count == FW_GPU_CLOCK_PAIRS)
        memmove(clock->pairs, clock->pairs + 1, --clock->count * sizeof pair);
    clock->pairs[clock->count++] = pair;
    clock->is_estimate = is_estimate;
}

/* Work follows its submit, and soon: a time before it is the last resort. */
static bool is_likelier(int64_t ns, int64_t other_ns, int64_t near_ns) {
    int64_t earliest_ns = near_ns - ESTIMATE_NOISE_NS;
    return other_ns < earliest_ns ? ns > other_ns : ns >= earliest_ns && ns < other_ns;
}

/* A pair from the same side of any jump as `ticks`. */
static const fw_gpu_pair *choose_pair(const fw_gpu_clock *clock, uint64_t ticks, int64_t near_ns) {
    const fw_gpu_pair *pair = latest(clock);
    while (pair > clock->pairs && pair->ns > near_ns)
        pair--;
    int64_t ns = project(clock, pair, ticks, near_ns);
    if (pair < latest(clock) && !pair[1].continues &&
        is_likelier(project(clock, pair + 1, ticks, near_ns), ns, near_ns))
        return pair + 1;
    if (llabs(ns - near_ns) <= LATEST_RESULT_NS)
        return pair;
    /* It may have been handed in after a reset, with no submit. */
    for (const fw_gpu_pair *jump = pair; jump > clock->pairs; jump--)
        if (!jump->continues &&
            llabs(project(clock, jump - 1, ticks, near_ns) - near_ns) <= LATEST_RESULT_NS)
            return jump - 1;
    return pair;
}

bool fw_gpu_clock_ns(const fw_gpu_clock *clock, uint64_t ticks, int64_t near_ns, int64_t *ns) {
    if (!clock->count)
        return false;
    near_ns = in_range(near_ns);
    const fw_gpu_pair *first = clock->pairs, *last = latest(clock);
    const fw_gpu_pair *pair = choose_pair(clock, ticks, near_ns);
    int64_t guess_ns = project(clock, pair, ticks, near_ns);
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
    double rate = clock->count ? latest(clock)->ns_per_tick : clock->ns_per_tick;
    return ticks > clock->mask / 2 ? 0 : rounded((double)ticks * rate);
}
