#include "explain/zone_uses.h"

typedef struct {
    fw_zone_steps *zones;
    fw_zone_marks *marks;
    fw_ledger *ledger;
    int64_t from_ns;
    uint32_t path; /* Where the last run ended. */
} counting;

static void add_use(counting *c, uint32_t path) {
    while (c->marks->count <= path)
        FW_PUSH(*c->marks, (fw_zone_mark){0});
    FW_PUSH(c->ledger->zones, (fw_zone_use){fw_zone_steps_path(c->zones, path)});
    c->marks->items[path] = (fw_zone_mark){(uint32_t)c->ledger->zones.count, c->from_ns};
}

static inline fw_zone_use *use_of(counting *c, uint32_t path) {
    if (path >= c->marks->count || !c->marks->items[path].place)
        add_use(c, path);
    return &c->ledger->zones.items[c->marks->items[path].place - 1];
}

static inline void end_call(counting *c, uint32_t path, int64_t time_ns) {
    fw_zone_use *use = use_of(c, path);
    int64_t began_ns = c->marks->items[path].began_ns, ns = time_ns - began_ns;
    use->total_ns += ns;
    if (ns > use->longest_ns) {
        use->longest_ns = ns;
        use->longest_start_ns = began_ns;
    }
}

/* For where zones change without begins and ends: the window's edges, a fiber, lost events. */
static void jump(counting *c, uint32_t to, int64_t time_ns) {
    const fw_zone_path *left = fw_zone_steps_path(c->zones, c->path);
    const fw_zone_path *entered = fw_zone_steps_path(c->zones, to);
    while (left != entered) {
        if (left && (!entered || left->depth >= entered->depth)) {
            end_call(c, left->number, time_ns);
            left = left->parent;
        } else if (entered) {
            use_of(c, entered->number);
            c->marks->items[entered->number].began_ns = time_ns;
            entered = entered->parent;
        }
    }
    c->path = to;
}

static void count_run(void *context, const fw_zone_run *run) {
    counting *c = context;
    int64_t at_ns = run->from_ns;
    jump(c, run->steps[0].path, at_ns);
    if (c->path == FW_LOST_ZONE)
        return;
    uint32_t path = c->path;
    fw_zone_use *use = use_of(c, path);
    for (size_t i = 1; i < run->count; i++) {
        const fw_zone_step *step = &run->steps[i];
        int64_t time_ns = FW_MIN(FW_MAX(step->time_ns, at_ns), run->to_ns);
        use->self_ns += time_ns - at_ns;
        at_ns = time_ns;
        if (step->kind == FW_STEP_ENDS)
            end_call(c, path, at_ns);
        path = step->path;
        use = use_of(c, path);
        if (step->kind == FW_STEP_BEGINS) {
            use->calls++;
            c->marks->items[path].began_ns = at_ns;
        }
    }
    use->self_ns += run->to_ns - at_ns;
    c->path = path;
    for (size_t i = 0; i < run->allocation_count; i++) {
        const fw_allocation_step *made = &run->allocations[i];
        use = use_of(c, made->path);
        use->allocations += made->calls;
        use->allocated_bytes += made->bytes;
    }
}

void fw_count_zone_uses(fw_zone_steps *zones, fw_zone_marks *marks, const fw_thread_row *thread,
                        int64_t from_ns, int64_t to_ns, fw_ledger *ledger) {
    counting c = {zones, marks, ledger, from_ns};
    fw_zone_steps_read(zones, thread, from_ns, to_ns, count_run, &c);
    jump(&c, FW_NO_ZONE, to_ns);
    for (size_t i = 0; i < ledger->zones.count; i++) {
        fw_zone_use *use = &ledger->zones.items[i];
        if (!use->zone)
            use->total_ns = use->self_ns;
        marks->items[use->zone ? use->zone->number : FW_NO_ZONE].place = 0;
    }
}
