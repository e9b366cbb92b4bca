/* Samples, and the stacks that follow them in events of their own. A stack comes in up to three
 * parts, and a part may be only a key whose frames come later still. */
#include "formats/etw/kernel.h"
#include "model/limits.h"

enum {
    MAX_PARTS = 3,
    MAX_HELD_BYTES = 64 << 20,
    MAX_WAIT_PIECES = 3600,
    DEEPEST_WALK = 192, /* Windows stops here. */
};
#define LATEST_PART_NS FW_SECOND
#define SHORTEST_WAIT_NS (100 * FW_US)

typedef struct {
    uint64_t key;
    uint64_t *frames; /* NULL while only its key is known. */
    uint32_t users;
    uint16_t depth;
    bool ends_in_kernel;
} stack_part;

typedef struct sample {
    struct sample *next;
    uint64_t key, address;
    int64_t time_ns, duration_ns;
    fw_thread *thread; /* Held. */
    uint32_t pid;
    bool is_wait;
    uint8_t part_count;
    stack_part *parts[MAX_PARTS];
} sample;

typedef struct {
    sample *first, *last;
} queue;

typedef struct fw_etw_samples {
    queue fresh;   /* More parts may come. */
    queue stalled; /* They wait for a key's frames, or to know their process. */
    fw_map fresh_by_key, undefined_parts;
    size_t held_bytes;
    int64_t period_ns;
    uint64_t without_frames;
} samples;

samples *fw_etw_samples_new(void) {
    samples *all = fw_alloc(sizeof *all);
    all->period_ns = FW_MS;
    return all;
}

static void push(queue *q, sample *s) {
    s->next = NULL;
    *(q->first ? &q->last->next : &q->first) = s;
    q->last = s;
}

static sample *pop(queue *q) {
    sample *s = q->first;
    if (s)
        q->first = s->next;
    return s;
}

static sample *pop_fresh(samples *all) {
    sample *s = pop(&all->fresh);
    if (s && fw_map_pointer(&all->fresh_by_key, s->key) == s)
        fw_map_remove(&all->fresh_by_key, s->key);
    return s;
}

static sample *pop_oldest(samples *all) {
    return all->stalled.first ? pop(&all->stalled) : pop_fresh(all);
}

static void release(samples *all, sample *s) {
    for (size_t i = 0; i < s->part_count; i++) {
        stack_part *part = s->parts[i];
        if (--part->users)
            continue;
        if (!part->frames)
            fw_map_remove(&all->undefined_parts, part->key);
        all->held_bytes -= sizeof *part + part->depth * sizeof *part->frames;
        free(part->frames);
        free(part);
    }
    s->thread->holds--;
    all->held_bytes -= sizeof *s;
    free(s);
}

static bool lacks_frames(const sample *s) {
    for (size_t i = 0; i < s->part_count; i++)
        if (!s->parts[i]->frames)
            return true;
    return false;
}

static bool is_whole(const sample *s) {
    const stack_part *outer = s->part_count ? s->parts[s->part_count - 1] : NULL;
    return outer && !lacks_frames(s) && outer->depth < DEEPEST_WALK &&
           (!outer->ends_in_kernel || s->pid == FW_ETW_SYSTEM_PID);
}

static void learn_pid(fw_etw_kernel *kernel, sample *s) {
    if (s->pid != FW_ETW_NO_ID)
        return;
    const fw_etw_task *task = fw_etw_task_at(kernel, s->pid, (uint32_t)s->thread->tid, s->time_ns);
    if (task)
        s->pid = task->pid;
}

/* A file may say only at its end which process a thread is in. Live, that would be too late. */
static bool must_wait(fw_etw_kernel *kernel, sample *s) {
    learn_pid(kernel, s);
    return lacks_frames(s) || (s->pid == FW_ETW_NO_ID && !kernel->context->options.is_recorded);
}

/* Frees it. */
static void give(fw_etw_kernel *kernel, sample *s) {
    learn_pid(kernel, s);
    fw_etw_program *program = fw_etw_program_at(kernel, s->pid, s->time_ns);
    uint32_t stack[FW_MAX_STACK_FRAMES];
    size_t depth = 0;
    if (!s->is_wait && (!s->part_count || !s->parts[0]->depth))
        stack[depth++] = fw_etw_symbol(kernel, program, s->address, false, s->time_ns);
    for (size_t i = 0; i < s->part_count; i++) {
        const stack_part *part = s->parts[i];
        for (size_t k = 0; k < part->depth && depth < FW_COUNT(stack); k++, depth++)
            stack[depth] = fw_etw_symbol(kernel, program, part->frames[k], k > 0, s->time_ns);
    }
    kernel->samples->without_frames += lacks_frames(s);
    fw_event event = {FW_EVENT_SAMPLE,         s->time_ns,
                      .thread = s->thread->id, .duration_ns = s->duration_ns,
                      .stack = stack,          .stack_depth = depth};
    if (!is_whole(s) || depth == FW_COUNT(stack))
        event.flags = FW_FLAG_INCOMPLETE;
    fw_sink *sink = kernel->context->sink;
    uint32_t track = fw_thread_track(kernel->context->options.threads, s->thread);
    if (s->is_wait) {
        event.flags |= FW_FLAG_BLOCKED;
        int64_t left_ns = FW_MIN(s->duration_ns, MAX_WAIT_PIECES * FW_MAX_WAIT_SAMPLE_NS);
        for (; left_ns > 0; left_ns -= event.duration_ns) {
            event.time_ns = s->time_ns - left_ns;
            event.duration_ns = FW_MIN(left_ns, FW_MAX_WAIT_SAMPLE_NS);
            fw_sink_event(sink, track, &event);
        }
    } else {
        fw_sink_event(sink, track, &event);
    }
    release(kernel->samples, s);
}

static void give_due(fw_etw_kernel *kernel, int64_t time_ns) {
    samples *all = kernel->samples;
    while (all->fresh.first && all->fresh.first->time_ns < time_ns - LATEST_PART_NS) {
        sample *s = pop_fresh(all);
        if (must_wait(kernel, s))
            push(&all->stalled, s);
        else
            give(kernel, s);
    }
    for (sample *s; all->held_bytes > MAX_HELD_BYTES && (s = pop_oldest(all));)
        give(kernel, s);
}

static uint64_t key_of(int64_t ticks, uint32_t tid) {
    return (uint64_t)ticks ^ tid * 0x9e3779b97f4a7c15U;
}

/* A wait's `time_ns` is its end. */
static sample *hold(fw_etw_kernel *kernel, fw_etw_task *task, int64_t ticks, int64_t time_ns) {
    samples *all = kernel->samples;
    sample *s = fw_alloc(sizeof *s);
    *s = (sample){.key = key_of(ticks, task->tid),
                  .time_ns = time_ns,
                  .thread = fw_etw_task_thread(kernel, task),
                  .pid = task->pid};
    s->thread->holds++;
    all->held_bytes += sizeof *s;
    kernel->has_stacks = true;
    push(&all->fresh, s);
    fw_map_set_pointer(&all->fresh_by_key, s->key, s);
    return s;
}

void fw_etw_on_sample(fw_etw_kernel *kernel, const fw_etw_record *record, fw_reader *in,
                      int64_t time_ns) {
    uint64_t address = fw_read_fixed(in, record->pointer_bytes);
    fw_etw_task *task = fw_etw_task_at(kernel, FW_ETW_NO_ID, fw_etw_read_id(in), time_ns);
    give_due(kernel, time_ns);
    if (!fw_etw_task_is_recorded(kernel, task))
        return;
    sample *s = hold(kernel, task, record->ticks, time_ns);
    s->address = address;
    s->duration_ns = kernel->samples->period_ns;
}

void fw_etw_on_interval(fw_etw_kernel *kernel, const fw_etw_record *record, fw_reader *in,
                        int64_t time_ns) {
    enum { TIMER = 0, UNIT_NS = 100 };
    (void)record, (void)time_ns;
    uint32_t source = fw_etw_read_id(in), interval = fw_etw_read_id(in);
    if (source == TIMER && interval)
        kernel->samples->period_ns = (int64_t)interval * UNIT_NS;
}

/* The sample or the wait that this part belongs to; NULL if its event is of another kind. */
static sample *read_owner(fw_etw_kernel *kernel, fw_reader *in, int64_t time_ns) {
    int64_t ticks = (int64_t)fw_read_fixed(in, 8);
    uint32_t pid = fw_etw_read_id(in), tid = fw_etw_read_id(in);
    give_due(kernel, time_ns);
    if (!tid || !fw_reader_left(in))
        return NULL;
    sample *s = fw_map_pointer(&kernel->samples->fresh_by_key, key_of(ticks, tid));
    if (s && s->pid == FW_ETW_NO_ID) {
        s->pid = pid;
        fw_etw_task_at(kernel, pid, tid, s->time_ns);
    }
    if (s)
        return s->part_count < MAX_PARTS ? s : NULL;
    fw_etw_task *task = fw_map_pointer(&kernel->tasks, tid);
    if (!task || task->resumed_ticks != ticks || task->waited_ns < SHORTEST_WAIT_NS ||
        !fw_etw_task_is_recorded(kernel, task))
        return NULL;
    s = hold(kernel, task, ticks, task->waited_from_ns + task->waited_ns);
    s->is_wait = true;
    s->duration_ns = task->waited_ns;
    if (s->pid == FW_ETW_NO_ID)
        s->pid = pid;
    task->waited_ns = 0;
    return s;
}

static stack_part *add_part(samples *all, sample *s, stack_part *part) {
    if (!part) {
        part = fw_alloc(sizeof *part);
        all->held_bytes += sizeof *part;
    }
    part->users++;
    return s->parts[s->part_count++] = part;
}

static void read_frames(samples *all, stack_part *part, fw_reader *in, size_t width) {
    part->depth = (uint16_t)FW_MIN(fw_reader_left(in) / width, FW_MAX_STACK_FRAMES);
    part->frames = fw_resize(NULL, FW_MAX(part->depth, 1), sizeof *part->frames);
    const uint8_t *bytes = fw_read_bytes(in, part->depth * width);
    for (size_t i = 0; i < part->depth; i++)
        part->frames[i] = width == 8 ? fw_load_le(bytes + 8 * i, 8) : fw_load_le(bytes + 4 * i, 4);
    part->ends_in_kernel = !part->depth || part->frames[part->depth - 1] >> (8 * width - 1);
    all->held_bytes += part->depth * sizeof *part->frames;
}

void fw_etw_on_stack(fw_etw_kernel *kernel, const fw_etw_record *record, fw_reader *in,
                     int64_t time_ns) {
    sample *s = read_owner(kernel, in, time_ns);
    if (s)
        read_frames(kernel->samples, add_part(kernel->samples, s, NULL), in, record->pointer_bytes);
}

void fw_etw_on_stack_key(fw_etw_kernel *kernel, const fw_etw_record *record, fw_reader *in,
                         int64_t time_ns) {
    samples *all = kernel->samples;
    sample *s = read_owner(kernel, in, time_ns);
    uint64_t key = fw_read_fixed(in, record->pointer_bytes);
    if (!s || in->failed)
        return;
    stack_part *part = add_part(all, s, fw_map_pointer(&all->undefined_parts, key));
    part->key = key;
    fw_map_set_pointer(&all->undefined_parts, key, part);
}

/* These are the frames of the key's uses so far. Later uses mean another stack. */
void fw_etw_on_keyed_stack(fw_etw_kernel *kernel, const fw_etw_record *record, fw_reader *in,
                           int64_t time_ns) {
    samples *all = kernel->samples;
    uint64_t key = fw_read_fixed(in, record->pointer_bytes);
    stack_part *part = in->failed ? NULL : fw_map_pointer(&all->undefined_parts, key);
    if (!part)
        return;
    fw_map_remove(&all->undefined_parts, key);
    read_frames(all, part, in, record->pointer_bytes);
    if (all->held_bytes > MAX_HELD_BYTES)
        give_due(kernel, time_ns);
}

int64_t fw_etw_sweep_samples(fw_etw_kernel *kernel, int64_t time_ns) {
    samples *all = kernel->samples;
    give_due(kernel, time_ns);
    queue stalled = all->stalled;
    all->stalled = (queue){0};
    for (sample *s; (s = pop(&stalled));) {
        if (must_wait(kernel, s))
            push(&all->stalled, s);
        else
            give(kernel, s);
    }
    const sample *oldest = all->stalled.first ? all->stalled.first : all->fresh.first;
    return oldest ? FW_MIN(oldest->time_ns, time_ns) : time_ns;
}

void fw_etw_finish_samples(fw_etw_kernel *kernel) {
    samples *all = kernel->samples;
    for (sample *s; (s = pop_oldest(all));)
        give(kernel, s);
    if (all->without_frames)
        fw_board_warn(kernel->context->board,
                      "samples whose stacks are incomplete, because the trace gives their frames "
                      "too late or never (record without stack caching): %llu",
                      (unsigned long long)all->without_frames);
}

void fw_etw_free_samples(fw_etw_kernel *kernel) {
    samples *all = kernel->samples;
    for (sample *s; (s = pop_oldest(all));)
        release(all, s);
    fw_map_free(&all->fresh_by_key);
    fw_map_free(&all->undefined_parts);
    free(all);
}
