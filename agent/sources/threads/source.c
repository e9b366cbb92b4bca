/* Threads, their names and their CPU time. It needs no privilege. */
#include "sources/source.h"

#include "base/system.h"
#include "base/units.h"
#include "system/process.h"

#define SAMPLE_NS (200 * FW_MS)
/* With switches to go by, samples only catch a thread that never leaves its CPU. */
#define SAMPLE_BESIDE_KERNEL_NS (2 * FW_SECOND)
/* A desktop has thousands of threads. */
#define SAMPLE_MACHINE_NS FW_SECOND
#define PUBLISH_NS (10 * FW_SECOND)
/* The SDK reports a thread's end a little before the system does. */
#define DYING_NS (100 * FW_MS)

typedef struct {
    fw_thread *thread;
    const fw_target *target;
    uint64_t cpu_before_ns, cpu_ns;
    int64_t seen_ns;
} sampled;

typedef struct {
    fw_scene *scene;
    FW_ARRAY(const fw_target *) targets;
    fw_map others; /* With `system`: a target of our own for each other process, by pid. */
    fw_map by_tid;
    fw_id_list pids, tids;
    fw_buffer text;
    int64_t sampled_ns, published_ns;
} threads_source;

static void *open_source(fw_scene *scene) {
    threads_source *source = fw_alloc(sizeof *source);
    source->scene = scene;
    return source;
}

static void retire(threads_source *source, sampled *entry) {
    fw_thread_set_cpu(&source->scene->threads, entry->thread, entry->cpu_ns);
    entry->thread->holds--;
    fw_map_remove(&source->by_tid, entry->thread->tid);
    free(entry);
}

static void sample_thread(threads_source *source, const fw_target *target, uint32_t tid,
                          bool first) {
    fw_thread_table *table = &source->scene->threads;
    bool owns_table = first || !source->scene->kernel_follows_threads;
    int64_t now_ns = fw_host_ns();
    fw_thread *thread = fw_thread_find(table, tid, now_ns);
    if (!thread && (!owns_table || fw_thread_find(table, tid, now_ns - DYING_NS)))
        return;
    if (owns_table) {
        if (!fw_thread_system_name(target->pid, tid, &source->text))
            return;
        const char *name = fw_buffer_text(&source->text);
        thread = fw_thread_at(table, target->process, tid, now_ns, name);
        fw_thread_rename(table, thread, name, false);
    }
    uint64_t total_ns = fw_thread_cpu_ns(target->pid, tid, &source->text);
    sampled *entry = fw_map_pointer(&source->by_tid, tid);
    if (!entry || entry->thread != thread) {
        if (entry)
            retire(source, entry);
        entry = fw_alloc(sizeof *entry);
        *entry = (sampled){thread, target, first && !target->is_new ? total_ns : 0};
        thread->holds++;
        fw_map_set_pointer(&source->by_tid, tid, entry);
    }
    if (total_ns > entry->cpu_before_ns)
        entry->cpu_ns = total_ns - entry->cpu_before_ns;
    entry->seen_ns = now_ns;
}

static void sample_target(threads_source *source, const fw_target *target, bool first) {
    fw_list_tids(target->pid, &source->tids);
    for (size_t i = 0; i < source->tids.count; i++)
        sample_thread(source, target, source->tids.items[i], first);
}

/* Retires the threads of `target`; or with NULL, those that have not been seen since `time_ns`. */
static void retire_some(threads_source *source, const fw_target *target, int64_t time_ns) {
    FW_ARRAY(sampled *) leaving = {0};
    FW_MAP_EACH(slot, &source->by_tid) {
        sampled *entry = slot->pointer;
        if (target ? entry->target == target : entry->seen_ns < time_ns)
            FW_PUSH(leaving, entry);
    }
    for (size_t i = 0; i < leaving.count; i++) {
        fw_thread *thread = leaving.items[i]->thread;
        if (!target && !thread->last_ns && !source->scene->kernel_follows_threads)
            fw_thread_end(&source->scene->threads, thread, time_ns);
        retire(source, leaving.items[i]);
    }
    free(leaving.items);
}

static bool is_target(const threads_source *source, uint32_t pid) {
    for (size_t i = 0; i < source->targets.count; i++)
        if (source->targets.items[i]->pid == pid)
            return true;
    return false;
}

/* Frees `others`. */
static void drop_others(threads_source *source, fw_map *others) {
    FW_MAP_EACH(slot, others) {
        const fw_target *other = slot->pointer;
        retire_some(source, other, 0);
        if (!is_target(source, other->pid))
            fw_process_forget(&source->scene->threads, other->pid);
    }
    fw_map_free_all(others);
}

/* Returns those that have exited. */
static fw_map sample_others(threads_source *source, bool are_new) {
    fw_map gone = source->others;
    source->others = (fw_map){0};
    if (source->scene->options.system)
        fw_list_pids(&source->pids);
    for (size_t i = 0; i < source->pids.count; i++) {
        uint32_t pid = source->pids.items[i];
        fw_process_status status;
        if (is_target(source, pid) || !fw_process_status_of(pid, &status) || status.is_zombie)
            continue;
        char name[FW_THREAD_NAME_BYTES];
        fw_process_name(&status, name);
        fw_target *known = fw_map_pointer(&gone, pid);
        fw_target *other = known ? known : fw_alloc(sizeof *other);
        fw_process_def process = {.pid = pid, .name = name, .first_ns = fw_host_ns()};
        *other = (fw_target){pid, fw_process_set(&source->scene->threads, &process), are_new};
        fw_map_remove(&gone, pid);
        fw_map_set_pointer(&source->others, pid, other);
        sample_target(source, other, !known);
    }
    return gone;
}

/* Retires the threads that have gone, and the other processes. */
static void sample_all(threads_source *source) {
    int64_t now_ns = fw_host_ns();
    for (size_t i = 0; i < source->targets.count; i++)
        sample_target(source, source->targets.items[i], false);
    fw_map gone = sample_others(source, true);
    retire_some(source, NULL, now_ns);
    drop_others(source, &gone);
}

static bool add_target(void *context, fw_target *target, fw_error *err) {
    (void)err;
    threads_source *source = context;
    FW_PUSH(source->targets, target);
    sample_target(source, target, true);
    return true;
}

static void start(void *context) {
    sample_others(context, false);
}

static int64_t period_ns(const fw_scene *scene) {
    if (scene->kernel_follows_threads)
        return SAMPLE_BESIDE_KERNEL_NS;
    return scene->options.system ? SAMPLE_MACHINE_NS : SAMPLE_NS;
}

static void scan(void *context) {
    threads_source *source = context;
    int64_t now_ns = fw_host_ns();
    if (now_ns - source->sampled_ns < period_ns(source->scene))
        return;
    source->sampled_ns = now_ns;
    sample_all(source);
    if (now_ns - source->published_ns < PUBLISH_NS)
        return;
    source->published_ns = now_ns;
    FW_MAP_EACH(slot, &source->by_tid) {
        const sampled *entry = slot->pointer;
        fw_thread_set_cpu(&source->scene->threads, entry->thread, entry->cpu_ns);
    }
}

static void stop(void *context) {
    threads_source *source = context;
    for (size_t i = 0; i < source->targets.count; i++)
        sample_target(source, source->targets.items[i], false);
    fw_map gone = sample_others(source, true);
    drop_others(source, &gone);
}

static void remove_target(void *context, const fw_target *target, int64_t time_ns) {
    threads_source *source = context;
    retire_some(source, target, time_ns);
    FW_REMOVE(source->targets, target);
}

static void close_source(void *context) {
    threads_source *source = context;
    drop_others(source, &source->others);
    free(source->pids.items);
    free(source->targets.items);
    free(source->tids.items);
    fw_map_free(&source->by_tid);
    fw_buffer_free(&source->text);
    free(source);
}

const fw_source fw_threads_source = {.name = "threads",
                                     .gives = "Threads, their names and CPU time",
                                     .open = open_source,
                                     .add_target = add_target,
                                     .start = start,
                                     .scan = scan,
                                     .stop = stop,
                                     .remove_target = remove_target,
                                     .close = close_source};
