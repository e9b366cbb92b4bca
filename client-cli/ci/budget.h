/* Limits on the figures of `frames`, as in --budget p99=16.7ms,fps=60. */
#pragma once
#include "base/json.h"
#include "shell/command.h"

enum { FW_BUDGET_KINDS = 7 };

/* Zeroed, it has none. */
typedef struct {
    bool any, given[FW_BUDGET_KINDS];
    double limits[FW_BUDGET_KINDS];
} fw_budgets;

/* Of every --budget. A failure is wrong usage. */
bool fw_budgets_read(fw_budgets *budgets, const fw_arguments *args, fw_error *err);
/* Against the answer of the `frames` query. With `show`, it prints a line for each. */
fw_outcome fw_budgets_check(const fw_budgets *budgets, const fw_json_value *frames, bool show,
                            fw_error *err);
