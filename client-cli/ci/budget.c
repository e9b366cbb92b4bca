#include "ci/budget.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "shell/print.h"

typedef enum { TIME, RATE, COUNT } unit;

static const struct {
    const char *name, *key;
    unit unit;
} kinds[FW_BUDGET_KINDS] = {{"mean", "mean_ns", TIME},    {"p50", "p50_ns", TIME},
                            {"p90", "p90_ns", TIME},      {"p99", "p99_ns", TIME},
                            {"max", "max_ns", TIME},      {"fps", "fps", RATE},
                            {"hitches", "hitches", COUNT}};

static bool read_limit(unit of, const char *text, double *limit, fw_error *err) {
    char *end;
    *limit = strtod(text, &end);
    uint64_t count;
    if (of == COUNT)
        return fw_parse_count(text, UINT64_MAX, &count) ||
               fw_fail(err, "'%.40s' is not a whole number", text);
    if (of == RATE)
        return (!*end && *limit > 0 && *limit < HUGE_VAL) ||
               fw_fail(err, "'%.40s' is not a number above zero", text);
    /* As seconds, a bare 16.7 would pass for ever. */
    if (!*end)
        return fw_fail(err, "give a time with its unit, as in 16.7ms");
    int64_t ns;
    if (!fw_parse_time(text, &ns, err))
        return false;
    *limit = (double)ns;
    return ns > 0 || fw_fail(err, "the time must be above zero");
}

static bool read_one(fw_budgets *budgets, char *text, fw_error *err) {
    text += strspn(text, " ");
    const char *name = fw_text_split(&text, '=');
    for (size_t i = 0; text && i < FW_BUDGET_KINDS; i++) {
        if (strcmp(name, kinds[i].name) != 0)
            continue;
        if (budgets->given[i])
            return fw_fail(err, "%s is given twice", name);
        budgets->any = budgets->given[i] = true;
        return read_limit(kinds[i].unit, text, &budgets->limits[i], err);
    }
    return fw_fail(err,
                   "cannot read '%.40s': give mean, p50, p90, p99, max, fps or hitches, and a "
                   "limit, as in p99=16.7ms",
                   name);
}

bool fw_budgets_read(fw_budgets *budgets, const fw_arguments *args, fw_error *err) {
    bool ok = true;
    for (size_t i = 0; ok && i < args->given.count; i++) {
        if (strcmp(args->given.items[i].name, "budget") != 0)
            continue;
        char *list = fw_copy_text(args->given.items[i].value), *rest = list;
        for (char *one; ok && (one = fw_text_split(&rest, ','));)
            ok = read_one(budgets, one, err);
        free(list);
    }
    if (!ok)
        fw_error_prefix(err, "--budget");
    return ok;
}

/* With more digits than elsewhere, since a near miss must not look equal to its limit. */
static fw_shown show_value(unit of, double value) {
    fw_shown shown;
    snprintf(shown.text, sizeof shown.text, "%.10g%s", of == TIME ? value / 1e6 : value,
             of == TIME ? " ms" : "");
    return shown;
}

fw_outcome fw_budgets_check(const fw_budgets *budgets, const fw_json_value *frames, bool show,
                            fw_error *err) {
    if (!fw_json_length(fw_json_member(frames, "worst")))
        return fw_outcome_of(fw_fail(err, "there are no frames to hold to the budget"));
    if (show)
        fw_print_heading("Budgets");
    fw_buffer misses = {0};
    for (size_t i = 0; i < FW_BUDGET_KINDS; i++) {
        if (!budgets->given[i])
            continue;
        unit of = kinds[i].unit;
        double value = fw_json_get_double(frames, kinds[i].key), limit = budgets->limits[i];
        bool is_missed = of == RATE ? value < limit : value > limit;
        char *text = fw_format("%s (at %s %s)", show_value(of, value).text,
                               of == RATE ? "least" : "most", show_value(of, limit).text);
        if (show)
            fw_print_fact(kinds[i].name, is_missed ? FW_RED : FW_GREEN, "%s: %s",
                          is_missed ? "MISSED" : "met", text);
        if (is_missed)
            fw_put_format(&misses, "%s%s is %s", misses.size ? "; " : "", kinds[i].name, text);
        free(text);
    }
    fw_outcome outcome = misses.size ? FW_TOO_SLOW : FW_DONE;
    if (misses.size)
        fw_error_set(err, "over budget: %s", fw_buffer_text(&misses));
    fw_buffer_free(&misses);
    return outcome;
}
