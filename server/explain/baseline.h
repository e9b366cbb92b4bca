/* A frame and the typical frames around it, each with its thread's time accounted for. */
#pragma once
#include "explain/account.h"
#include "query/frame_list.h"
#include "query/gap_map.h"

/* Window 0 is the frame itself; the typical ones follow, nearest first. */
enum { FW_MAX_WINDOWS = 1 + 12 };

typedef struct {
    fw_query_context *context;
    int64_t typical_ns, excess_ns;
    size_t count;
    fw_stretch windows[FW_MAX_WINDOWS], whole;
    const fw_thread_row *thread; /* Without one there is no account, and the ledgers are empty. */
    fw_account *account;
    fw_ledger ledgers[FW_MAX_WINDOWS];
} fw_baseline;

/* One amount, in each window. */
typedef struct {
    int64_t in[FW_MAX_WINDOWS];
} fw_amounts;

void fw_baseline_load(fw_baseline *baseline, fw_query_context *context, fw_frame_list *list,
                      uint64_t index);
void fw_baseline_free(fw_baseline *baseline);

/* The median of the typical frames. */
int64_t fw_usual(const fw_baseline *baseline, const fw_amounts *amounts);
int64_t fw_growth(const fw_baseline *baseline, const fw_amounts *amounts);

/* Amounts by key, each with the first thing that was added under it. Free with fw_map_free_all().
 */
typedef struct {
    const void *thing;
    fw_amounts amounts;
} fw_tally;

void fw_tally_add(fw_map *tallies, uint64_t key, const void *thing, size_t window, int64_t amount);
/* NULL if none grew. */
const fw_tally *fw_most_grown(const fw_baseline *baseline, const fw_map *tallies);
