#include "formats/perfetto/clocks.h"

#include "model/limits.h"

enum { FIRST_PRIVATE = 64, LAST_PRIVATE = 127, NO_CLOCK = FW_MAX_CLOCKS };

/* Sums of readings wrap, so that an offset may be negative. */
typedef struct {
    uint64_t from_ns, offset_ns;
} clock_offset;

typedef FW_ARRAY(clock_offset) offset_list;

typedef struct {
    uint32_t id;
    uint64_t unit_ns, latest_ns;
    bool is_incremental;
    size_t next; /* On the shortest way to the trace's clock. */
    offset_list to[FW_MAX_CLOCKS];
} shared_clock;

struct fw_clocks {
    uint32_t primary;
    bool has_ways;
    size_t count, offsets;
    shared_clock all[FW_MAX_CLOCKS];
};

fw_clocks *fw_clocks_new(void) {
    fw_clocks *clocks = fw_alloc(sizeof *clocks);
    clocks->primary = FW_PERFETTO_BOOTTIME;
    return clocks;
}

void fw_clocks_free(fw_clocks *clocks) {
    for (size_t from = 0; from < clocks->count; from++)
        for (size_t to = 0; to < clocks->count; to++)
            free(clocks->all[from].to[to].items);
    free(clocks);
}

static bool is_private(uint32_t id) {
    return id >= FIRST_PRIVATE && id <= LAST_PRIVATE;
}

static size_t index_of(const fw_clocks *clocks, uint32_t id) {
    for (size_t i = 0; i < clocks->count; i++)
        if (clocks->all[i].id == id)
            return i;
    return NO_CLOCK;
}

static fw_private_clock *private_clock(fw_private_clocks *own, uint32_t id) {
    for (size_t i = 0; own && i < own->count; i++)
        if (own->items[i].id == id)
            return &own->items[i];
    return NULL;
}

static uint64_t unit_of(const Pf__Clock *reading) {
    return reading->unit_multiplier_ns ? reading->unit_multiplier_ns : 1;
}

static uint64_t ns_of(const Pf__Clock *reading) {
    return reading->timestamp * unit_of(reading);
}

static bool add_offset(fw_clocks *clocks, offset_list *list, uint64_t from_ns, uint64_t to_ns) {
    clocks->has_ways &= list->count != 0;
    /* A clock that was set back hides its later readings. */
    for (; list->count && list->items[list->count - 1].from_ns > from_ns; list->count--)
        clocks->offsets--;
    if (list->count && list->items[list->count - 1].offset_ns == to_ns - from_ns)
        return true;
    if (clocks->offsets == FW_MAX_CLOCK_OFFSETS)
        return false;
    clocks->offsets++;
    FW_PUSH(*list, (clock_offset){from_ns, to_ns - from_ns});
    return true;
}

static void add_private(fw_private_clocks *own, const Pf__Clock *reading, const Pf__Clock *peer) {
    fw_private_clock clock = {reading->clock_id,       peer ? peer->clock_id : 0,
                              reading->is_incremental, unit_of(reading),
                              ns_of(reading),          peer ? ns_of(peer) - ns_of(reading) : 0};
    fw_private_clock *known = private_clock(own, clock.id);
    if (known)
        *known = clock;
    else
        FW_PUSH(*own, clock);
}

bool fw_clocks_add(fw_clocks *clocks, fw_private_clocks *own, const Pf__ClockSnapshot *snapshot) {
    if (snapshot->primary_trace_clock && snapshot->primary_trace_clock != clocks->primary) {
        clocks->primary = snapshot->primary_trace_clock;
        clocks->has_ways = false;
    }
    size_t indexes[FW_MAX_CLOCKS], count = 0;
    const Pf__Clock *peer = NULL;
    bool fits = true;
    for (size_t i = 0; i < snapshot->n_clocks; i++) {
        const Pf__Clock *reading = snapshot->clocks[i];
        if (is_private(reading->clock_id))
            continue;
        size_t index = index_of(clocks, reading->clock_id);
        if (index == NO_CLOCK && clocks->count < FW_MAX_CLOCKS) {
            index = clocks->count++;
            clocks->has_ways = false;
        }
        if (index == NO_CLOCK || count == FW_MAX_CLOCKS) {
            fits = false;
            continue;
        }
        shared_clock *clock = &clocks->all[indexes[count++] = index];
        clock->id = reading->clock_id;
        clock->unit_ns = unit_of(reading);
        clock->latest_ns = ns_of(reading);
        clock->is_incremental = reading->is_incremental;
        if (!peer || reading->clock_id == clocks->primary)
            peer = reading;
    }
    for (size_t from = 0; from < count; from++) {
        shared_clock *clock = &clocks->all[indexes[from]];
        for (size_t to = 0; to < count; to++)
            if (indexes[to] != indexes[from])
                fits &= add_offset(clocks, &clock->to[indexes[to]], clock->latest_ns,
                                   clocks->all[indexes[to]].latest_ns);
    }
    for (size_t i = 0; i < snapshot->n_clocks; i++)
        if (is_private(snapshot->clocks[i]->clock_id))
            add_private(own, snapshot->clocks[i], peer);
    return fits;
}

static void find_ways(fw_clocks *clocks) {
    clocks->has_ways = true;
    for (size_t i = 0; i < clocks->count; i++)
        clocks->all[i].next = NO_CLOCK;
    size_t reached[FW_MAX_CLOCKS] = {index_of(clocks, clocks->primary)};
    for (size_t done = 0, count = reached[0] != NO_CLOCK; done < count; done++) {
        for (size_t i = 0; i < clocks->count; i++) {
            shared_clock *clock = &clocks->all[i];
            if (i != reached[0] && clock->next == NO_CLOCK && clock->to[reached[done]].count) {
                clock->next = reached[done];
                reached[count++] = i;
            }
        }
    }
}

static uint64_t offset_at(const offset_list *list, uint64_t time_ns) {
    size_t low = 0, high = list->count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(list->items[middle].from_ns <= time_ns ? &low : &high) = middle;
    }
    return list->items[low].offset_ns;
}

bool fw_clocks_convert(fw_clocks *clocks, fw_private_clocks *own, uint32_t clock, uint64_t time,
                       int64_t *time_ns) {
    fw_private_clock *local = private_clock(own, clock);
    size_t index = index_of(clocks, local ? local->peer : clock);
    if (local) {
        local->latest_ns = time * local->unit_ns + (local->is_incremental ? local->latest_ns : 0);
        time = local->latest_ns + local->offset_ns;
        clock = local->peer;
    } else if (index != NO_CLOCK) {
        shared_clock *shared = &clocks->all[index];
        time = time * shared->unit_ns + (shared->is_incremental ? shared->latest_ns : 0);
        shared->latest_ns = time;
    }
    if (!clocks->has_ways)
        find_ways(clocks);
    while (clock != clocks->primary) {
        if (index == NO_CLOCK || clocks->all[index].next == NO_CLOCK)
            return false;
        const shared_clock *from = &clocks->all[index];
        index = from->next;
        time += offset_at(&from->to[index], time);
        clock = clocks->all[index].id;
    }
    *time_ns = fw_time_clamp((int64_t)time);
    return true;
}
