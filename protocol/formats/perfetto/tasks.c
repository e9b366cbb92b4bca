/* Processes and threads: what the file says of them, and their rows in the import's table. */
#include "base/text.h"
#include "formats/perfetto/state.h"

static void set_name(fw_map *names, uint64_t id, const char *name) {
    if (!name || !*name)
        return;
    char *kept = fw_map_pointer(names, id);
    if (!kept && names->count == FW_MAX_NAMED_TASKS)
        return;
    char cut[FW_THREAD_NAME_BYTES];
    FW_TEXT_SET(cut, name);
    fw_map_set_pointer(names, id, fw_copy_text(cut));
    free(kept);
}

static void learn_thread(fw_perfetto_tasks *tasks, int32_t pid, uint64_t tid, const char *name) {
    if (pid && tasks->pids.count < FW_MAX_NAMED_TASKS)
        fw_map_set_number(&tasks->pids, tid, (uint32_t)pid);
    set_name(&tasks->thread_names, tid, name);
}

static void learn_descriptors(fw_perfetto_tasks *tasks, const Pf__ProcessDescriptor *process,
                              const Pf__ThreadDescriptor *thread) {
    if (process)
        set_name(&tasks->process_names, (uint32_t)process->pid,
                 process->process_name || !process->n_cmdline ? process->process_name
                                                              : process->cmdline[0]);
    if (thread)
        learn_thread(tasks, thread->pid, (uint64_t)thread->tid, thread->thread_name);
}

void fw_perfetto_learn_tasks(fw_perfetto_tasks *tasks, const Pf__TracePacket *fields) {
    learn_descriptors(tasks, fields->process_descriptor, fields->thread_descriptor);
    if (fields->track_descriptor)
        learn_descriptors(tasks, fields->track_descriptor->process,
                          fields->track_descriptor->thread);
    const Pf__ProcessTree *tree = fields->process_tree;
    for (size_t i = 0; tree && i < tree->n_processes; i++) {
        const Pf__TreeProcess *process = tree->processes[i];
        learn_thread(tasks, process->pid, (uint32_t)process->pid, NULL);
        if (process->n_cmdline)
            set_name(&tasks->process_names, (uint32_t)process->pid, process->cmdline[0]);
    }
    for (size_t i = 0; tree && i < tree->n_threads; i++) {
        const Pf__TreeThread *thread = tree->threads[i];
        learn_thread(tasks, thread->tgid, (uint32_t)thread->tid, thread->name);
    }
}

static const fw_perfetto_tasks *tasks_of(const fw_perfetto *trace) {
    return &((const fw_perfetto_state *)trace)->tasks;
}

const char *fw_perfetto_thread_name(const fw_perfetto *trace, uint64_t tid) {
    return fw_map_pointer(&tasks_of(trace)->thread_names, tid);
}

uint64_t fw_perfetto_pid_of(const fw_perfetto *trace, uint64_t tid) {
    return fw_map_number(&tasks_of(trace)->pids, tid);
}

uint32_t fw_perfetto_process(fw_perfetto *trace, uint64_t pid, int64_t time_ns) {
    fw_perfetto_tasks *tasks = &fw_perfetto_state_of(trace)->tasks;
    fw_thread_table *table = &trace->import->threads;
    if (!pid) {
        if (!tasks->stand_in)
            tasks->stand_in = fw_process_add_stand_in(table, "(unknown)", time_ns);
        return tasks->stand_in;
    }
    uint32_t id = fw_process_find(table, pid);
    const char *name = fw_map_pointer(&tasks->process_names, pid);
    return id ? id : fw_process_set(table, &(fw_process_def){0, pid, name, time_ns});
}

/* The table knows threads by tid alone, but two processes of a trace may use the same one at once.
 * The second is filed under a key that is no tid. */
static fw_thread *namesake(fw_perfetto *trace, uint64_t pid, uint64_t tid, int64_t time_ns) {
    fw_thread_table *table = &trace->import->threads;
    uint32_t process = fw_perfetto_process(trace, pid, time_ns);
    fw_thread *thread =
        fw_thread_at(table, process, fw_hash_number(pid, tid) | UINT64_C(1) << 63, time_ns, "");
    if (thread->tid != tid) {
        thread->tid = tid;
        fw_thread_set_process(table, thread, process);
    }
    return thread;
}

fw_thread *fw_perfetto_thread(fw_perfetto *trace, uint64_t pid, uint64_t tid, int64_t time_ns) {
    fw_map *owners = &fw_perfetto_state_of(trace)->tasks.pid_by_thread;
    fw_thread_table *table = &trace->import->threads;
    fw_thread *thread = fw_thread_find(table, tid, time_ns);
    if (!thread) {
        uint64_t listed = fw_perfetto_pid_of(trace, tid);
        const char *name =
            !pid || !listed || pid == listed ? fw_perfetto_thread_name(trace, tid) : 0;
        thread = fw_thread_at(table, fw_perfetto_process(trace, pid ? pid : listed, time_ns), tid,
                              time_ns, name);
    }
    uint64_t owner = fw_map_number(owners, thread->id);
    if (pid && !owner) {
        fw_map_set_number(owners, thread->id, pid);
        uint32_t process = fw_perfetto_process(trace, pid, time_ns);
        if (process != thread->process)
            fw_thread_set_process(table, thread, process);
    } else if (pid && owner != pid) {
        thread = namesake(trace, pid, tid, time_ns);
    }
    /* Before the drain, times come in any order. */
    if (time_ns < thread->first_ns) {
        thread->first_ns = time_ns;
        fw_thread_set_process(table, thread, thread->process);
    }
    return thread;
}

void fw_perfetto_name_tasks(fw_perfetto *trace) {
    fw_thread_table *table = &trace->import->threads;
    FW_MAP_EACH(slot, &tasks_of(trace)->process_names) {
        if (fw_process_find(table, slot->key))
            fw_process_set(table,
                           &(fw_process_def){0, slot->key, slot->pointer, .bystander = true});
    }
    FW_MAP_EACH(slot, &tasks_of(trace)->thread_names) {
        fw_thread *thread = fw_thread_find(table, slot->key, trace->import->end_ns);
        if (thread && !*thread->name)
            fw_thread_rename(table, thread, slot->pointer, false);
    }
}

void fw_perfetto_tasks_free(fw_perfetto_tasks *tasks) {
    fw_map_free_all(&tasks->process_names);
    fw_map_free_all(&tasks->thread_names);
    fw_map_free(&tasks->pids);
    fw_map_free(&tasks->pid_by_thread);
}
