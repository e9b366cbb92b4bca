/* Scheduling and profiler records. A switch needs the one before it on its CPU, and a stack needs
 * all of its process's mappings, so both wait until the file has been sorted. */
#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "base/units.h"
#include "formats/fxt/parts.h"

enum { LEGACY_SWITCH, SWITCH, WAKEUP };
enum { MODULE, MAPPING, BACKTRACE };
enum { MAX_MAPPINGS = 8192, MAX_FRAMES = 255, MAX_NAME_BYTES = 255 };
/* The file does not say. This is the default of Fuchsia's profiler. */
#define SAMPLE_PERIOD_NS (10 * FW_MS)

typedef struct {
    uint32_t track;
    fw_thread *running;
    int64_t since_ns;
} cpu_state;

typedef struct {
    char name[MAX_NAME_BYTES + 1], build_id[2 * MAX_NAME_BYTES + 1];
} module;

typedef struct {
    uint64_t start, size, offset, module_key;
} mapping;

typedef FW_ARRAY(mapping) program;

/* Only as many frames as it has are stored. */
typedef struct {
    cpu_state *cpu;            /* NULL for a sample. */
    fw_thread *thread, *other; /* NULL is idle. */
    uint64_t pid;
    int64_t priority;
    uint32_t state, depth;
    uint64_t frames[MAX_FRAMES];
} deferred;

static void defer(fw_fxt *fxt, int64_t time_ns, const deferred *d) {
    fw_ordering_defer(fxt->ordering, time_ns, d,
                      offsetof(deferred, frames) + d->depth * sizeof *d->frames);
}

static cpu_state *cpu_of(fw_fxt *fxt, uint32_t number) {
    cpu_state *cpu = fw_map_pointer(&fxt->cpus, number);
    if (cpu)
        return cpu;
    char name[16];
    snprintf(name, sizeof name, "CPU %" PRIu32, number);
    cpu = fw_alloc(sizeof *cpu);
    cpu->track = fw_board_add_track(&fxt->import->board, &(fw_track_def){0, FW_TRACK_CPU, name});
    fw_map_set_pointer(&fxt->cpus, number, cpu);
    fxt->cpu_count = FW_MAX(fxt->cpu_count, number + 1);
    return cpu;
}

static uint32_t id_of(const fw_thread *thread) {
    return thread ? thread->id : 0;
}

static fw_thread *legacy_thread(fw_fxt *fxt, fw_fxt_koids koids, uint32_t priority,
                                int64_t time_ns) {
    return koids.pid || priority ? fw_fxt_thread(fxt, &koids.pid, koids.tid, time_ns) : NULL;
}

static void on_legacy_switch(fw_fxt *fxt) {
    int64_t time_ns = fw_fxt_time(fxt);
    fw_fxt_koids leaving = fw_fxt_koids_of(fxt, fw_fxt_field(fxt, 28, 35));
    fw_fxt_koids coming = fw_fxt_koids_of(fxt, fw_fxt_field(fxt, 36, 43));
    if (fxt->in.failed)
        return;
    deferred d = {cpu_of(fxt, fw_fxt_field(fxt, 16, 23)), .priority = fw_fxt_field(fxt, 52, 59),
                  .state = fw_fxt_field(fxt, 24, 27)};
    d.thread = legacy_thread(fxt, leaving, fw_fxt_field(fxt, 44, 51), time_ns);
    d.other = legacy_thread(fxt, coming, (uint32_t)d.priority, time_ns);
    defer(fxt, time_ns, &d);
}

static fw_thread *weighed_thread(fw_fxt *fxt, uint64_t tid, const uint64_t *weight,
                                 int64_t time_ns) {
    bool is_idle = !tid || (weight && (int64_t)*weight == INT32_MIN);
    return is_idle ? NULL : fw_fxt_thread(fxt, NULL, tid, time_ns);
}

static void on_switch_or_wakeup(fw_fxt *fxt, bool is_switch) {
    int64_t time_ns = fw_fxt_time(fxt);
    uint64_t tid = fw_fxt_word(fxt), coming = is_switch ? fw_fxt_word(fxt) : 0;
    fw_fxt_arguments all;
    fw_fxt_read_arguments(fxt, fw_fxt_field(fxt, 16, 19), 0, &all);
    if (fxt->in.failed)
        return;
    cpu_state *cpu = cpu_of(fxt, fw_fxt_field(fxt, 20, 35));
    const uint64_t *weight = fw_fxt_argument(&all, is_switch ? "outgoing_weight" : "weight");
    fw_thread *thread = weighed_thread(fxt, tid, weight, time_ns);
    if (is_switch) {
        weight = fw_fxt_argument(&all, "incoming_weight");
        fw_thread *other = weighed_thread(fxt, coming, weight, time_ns);
        defer(fxt, time_ns,
              &(deferred){cpu, thread, other, .priority = other && weight ? (int64_t)*weight : 0,
                          .state = fw_fxt_field(fxt, 36, 39)});
    } else if (thread) {
        const uint64_t *waker = fw_fxt_argument(&all, "waker");
        uint32_t other = waker ? id_of(weighed_thread(fxt, *waker, NULL, time_ns)) : 0;
        fw_sink_event(
            fxt->import->sink, cpu->track,
            &(fw_event){FW_EVENT_WAKEUP, time_ns, .thread = thread->id, .other_thread = other});
    }
}

void fw_fxt_on_scheduling(fw_fxt *fxt) {
    uint32_t layout = fw_fxt_field(fxt, 60, 63);
    if (layout == LEGACY_SWITCH)
        on_legacy_switch(fxt);
    else if (layout <= WAKEUP)
        on_switch_or_wakeup(fxt, layout == SWITCH);
    else
        fxt->unknown++;
}

static void give_switch(fw_fxt *fxt, int64_t time_ns, const deferred *d) {
    static const fw_thread_state states[16] = {
        [2] = FW_STATE_STOPPED, FW_STATE_SLEEPING, FW_STATE_DEAD, FW_STATE_DEAD};
    cpu_state *cpu = d->cpu;
    fw_event event = {FW_EVENT_SWITCH,
                      time_ns,
                      .thread = id_of(d->thread),
                      .other_thread = id_of(d->other),
                      .state = states[d->state],
                      .value = {FW_VALUE_INT, .integer = d->priority}};
    if (d->thread && d->thread == cpu->running)
        event.duration_ns = time_ns - cpu->since_ns;
    cpu->running = d->other;
    cpu->since_ns = time_ns;
    fw_sink_event(fxt->import->sink, cpu->track, &event);
}

static uint64_t module_key(const fw_fxt *fxt, uint64_t pid) {
    return fw_hash_number(fw_hash_number(0, pid), fw_fxt_field(fxt, 28, 43));
}

static void on_module(fw_fxt *fxt, uint64_t pid) {
    const char *name = fw_fxt_text(fxt, fw_fxt_field(fxt, 44, 51));
    fw_reader build_id = fw_fxt_bytes(fxt, fw_fxt_field(fxt, 52, 59));
    module *m = fw_map_pointer(&fxt->modules, module_key(fxt, pid));
    if (fxt->in.failed || (!m && !fw_fxt_has_room(fxt, sizeof *m)))
        return;
    if (!m)
        m = fw_alloc(sizeof *m);
    FW_TEXT_SET(m->name, name);
    fw_hex(m->build_id, build_id.data, build_id.size);
    fw_map_set_pointer(&fxt->modules, module_key(fxt, pid), m);
}

static void on_mapping(fw_fxt *fxt, uint64_t pid) {
    mapping added = {.module_key = module_key(fxt, pid)};
    added.start = fw_fxt_word(fxt);
    added.size = fw_fxt_word(fxt);
    added.offset = fw_fxt_word(fxt);
    if (fxt->in.failed || !fw_fxt_has_room(fxt, sizeof added))
        return;
    program *all = fw_map_pointer(&fxt->programs, pid);
    if (!all) {
        all = fw_alloc(sizeof *all);
        fw_map_set_pointer(&fxt->programs, pid, all);
    }
    if (all->count < MAX_MAPPINGS)
        FW_PUSH(*all, added);
    else
        fxt->refused++;
}

void fw_fxt_on_profiler(fw_fxt *fxt) {
    uint32_t kind = fw_fxt_field(fxt, 16, 19);
    if (kind > BACKTRACE) {
        fxt->unknown++;
        return;
    }
    int64_t time_ns = fw_fxt_time(fxt);
    fw_fxt_koids koids = fw_fxt_koids_of(fxt, fw_fxt_field(fxt, 20, 27));
    if (kind != BACKTRACE) {
        (kind == MODULE ? on_module : on_mapping)(fxt, koids.pid);
        return;
    }
    deferred d = {.pid = koids.pid, .depth = fw_fxt_field(fxt, 28, 35)};
    for (size_t i = 0; i < d.depth; i++)
        d.frames[i] = fw_fxt_word(fxt);
    if (fxt->in.failed)
        return;
    d.thread = fw_fxt_thread(fxt, &koids.pid, koids.tid, time_ns);
    if (d.thread)
        defer(fxt, time_ns, &d);
}

static uint32_t symbol_at(fw_fxt *fxt, const program *all, uint64_t address) {
    fw_symbol_def symbol = {.offset = address};
    for (size_t i = all ? all->count : 0; i && !symbol.module; i--) {
        const mapping *where = &all->items[i - 1];
        const module *m = address - where->start < where->size
                              ? fw_map_pointer(&fxt->modules, where->module_key)
                              : NULL;
        if (m)
            symbol = (fw_symbol_def){0, "", m->name, m->build_id,
                                     address - where->start + where->offset};
    }
    return fw_board_symbol(&fxt->import->board, &symbol);
}

static void give_sample(fw_fxt *fxt, int64_t time_ns, const deferred *d) {
    const program *all = fw_map_pointer(&fxt->programs, d->pid);
    uint32_t stack[MAX_FRAMES];
    for (size_t i = 0; i < d->depth; i++)
        stack[i] = symbol_at(fxt, all, d->frames[i]);
    fw_sink_event(fxt->import->sink, fw_thread_track(&fxt->import->threads, d->thread),
                  &(fw_event){FW_EVENT_SAMPLE, time_ns, .thread = d->thread->id,
                              .duration_ns = SAMPLE_PERIOD_NS, .stack = stack,
                              .stack_depth = d->depth});
}

void fw_fxt_take_deferred(void *context, int64_t time_ns, fw_reader bytes) {
    deferred d;
    memcpy(&d, bytes.data, bytes.size);
    (d.cpu ? give_switch : give_sample)(context, time_ns, &d);
}

void fw_fxt_free_kernel(fw_fxt *fxt) {
    FW_MAP_EACH(slot, &fxt->programs) {
        free(((program *)slot->pointer)->items);
    }
    fw_map_free_all(&fxt->programs);
    fw_map_free_all(&fxt->modules);
    fw_map_free_all(&fxt->cpus);
}
