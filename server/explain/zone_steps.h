/* The zone that each thread was in over a stretch, as steps. Blocks are decoded when they are
 * needed and only the latest are kept, so a stretch may hold any number of zones. */
#pragma once
#include "explain/account.h"

enum { FW_NO_ZONE = 0, FW_LOST_ZONE = INT32_MAX }; /* In place of a path's number. */

typedef enum { FW_STEP_STAYS, FW_STEP_BEGINS, FW_STEP_ENDS } fw_step_kind;

typedef struct {
    int64_t time_ns;
    uint32_t path; /* From then on. */
    fw_step_kind kind;
} fw_zone_step;

typedef struct {
    int64_t time_ns;
    uint32_t path;
    uint64_t calls, bytes;
} fw_allocation_step;

/* The first step only says what was open already. Cut the steps' times to the run's. */
typedef struct {
    int64_t from_ns, to_ns;
    const fw_zone_step *steps;
    size_t count;
    const fw_allocation_step *allocations;
    size_t allocation_count;
} fw_zone_run;

/* It must not read zones itself. */
typedef void fw_zone_run_taker(void *context, const fw_zone_run *run);

typedef struct fw_zone_steps fw_zone_steps;

fw_zone_steps *fw_zone_steps_open(fw_query_context *context, int64_t from_ns, int64_t to_ns);
void fw_zone_steps_close(fw_zone_steps *zones);

/* Gives runs that cover the window in order. While the thread runs a fiber, they are the fiber's.
 */
void fw_zone_steps_read(fw_zone_steps *zones, const fw_thread_row *thread, int64_t from_ns,
                        int64_t to_ns, fw_zone_run_taker *take, void *context);
/* NULL for FW_NO_ZONE and FW_LOST_ZONE. */
const fw_zone_path *fw_zone_steps_path(const fw_zone_steps *zones, uint32_t number);
const fw_zone_path *fw_zone_steps_at(fw_zone_steps *zones, const fw_thread_row *thread,
                                     int64_t time_ns);
/* When the call of `zone` that is open at that time began. False if there is none. */
bool fw_zone_steps_start(fw_zone_steps *zones, const fw_thread_row *thread,
                         const fw_zone_path *zone, int64_t time_ns, int64_t *start_ns);
