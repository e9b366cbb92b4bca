/* Who held each pid and tid, and when. A bystander is kept here, and enters the thread table only
 * once an event needs it there. */
#include "formats/etw/kernel.h"

enum { MAX_LIVES = 1 << 18 };

static void *life_at(const fw_map *lives, uint32_t id, int64_t time_ns) {
    fw_etw_life *life = fw_map_pointer(lives, id);
    while (life && life->earlier && time_ns < life->first_ns)
        life = life->earlier;
    return life;
}

static void *add_life(fw_etw_kernel *kernel, fw_map *lives, uint32_t id, size_t size,
                      int64_t first_ns) {
    if (kernel->lives == MAX_LIVES) {
        fw_board_warn(kernel->context->board,
                      "more than %d processes and threads at once: the others are left out",
                      MAX_LIVES);
        return NULL;
    }
    kernel->lives++;
    fw_etw_life *life = fw_alloc(size);
    *life = (fw_etw_life){first_ns, .earlier = fw_map_pointer(lives, id)};
    fw_map_set_pointer(lives, id, life);
    return life;
}

static fw_etw_program *add_program(fw_etw_kernel *kernel, uint32_t pid, int64_t first_ns) {
    fw_etw_program *program = add_life(kernel, &kernel->programs, pid, sizeof *program, first_ns);
    if (program)
        program->pid = pid;
    return program;
}

fw_etw_program *fw_etw_program_at(fw_etw_kernel *kernel, uint32_t pid, int64_t time_ns) {
    fw_etw_program *program = life_at(&kernel->programs, pid, time_ns);
    return program ? program : add_program(kernel, pid, FW_MIN(kernel->first_ns, time_ns));
}

static void free_pid(const fw_etw_kernel *kernel, const fw_etw_program *program) {
    fw_thread_table *table = kernel->context->options.threads;
    if (program->is_ours && fw_process_find(table, program->pid) == program->id)
        fw_process_forget(table, program->pid);
}

fw_etw_program *fw_etw_program_born(fw_etw_kernel *kernel, uint32_t pid, int64_t time_ns) {
    fw_etw_program *holder = fw_map_pointer(&kernel->programs, pid);
    if (!holder)
        return add_program(kernel, pid, time_ns);
    /* Two providers tell of one start, and other events may come before either. */
    fw_etw_life *life = &holder->life;
    if (life->has_ended ? life->ended_ns > time_ns
                        : !life->is_listed || time_ns - life->first_ns < FW_SECOND)
        return fw_etw_program_at(kernel, pid, time_ns);
    life->has_ended = true;
    life->ended_ns = time_ns;
    free_pid(kernel, holder);
    return add_program(kernel, pid, time_ns);
}

bool fw_etw_is_recorded(const fw_etw_context *context, uint32_t pid) {
    const fw_etw_options *options = &context->options;
    return !options->is_recorded || options->is_recorded(options->context, pid);
}

uint32_t fw_etw_process(fw_etw_context *context, uint32_t pid, int64_t time_ns) {
    fw_etw_kernel *kernel = context->kernel;
    fw_thread_table *table = context->options.threads;
    fw_etw_program *program = pid == FW_ETW_NO_ID ? NULL : fw_etw_program_at(kernel, pid, time_ns);
    if (!program) {
        if (!kernel->stand_in)
            kernel->stand_in = fw_process_add_stand_in(table, "(unknown)", time_ns);
        return kernel->stand_in;
    }
    /* The table has only a pid's latest holder, and a game that has exited no longer. */
    uint32_t id = fw_process_find(table, pid);
    if (program->id && (!id || program->life.has_ended))
        return program->id;
    if (id && id != program->id)
        program->is_ours = false;
    if (!id) {
        id = fw_process_set(table,
                            &(fw_process_def){0, pid, program->life.name, program->life.first_ns,
                                              !fw_etw_is_recorded(context, pid)});
        program->is_ours = true;
    }
    return program->id = id;
}

void fw_etw_task_end(fw_etw_kernel *kernel, fw_etw_task *task, int64_t time_ns) {
    task->life.has_ended = true;
    task->life.ended_ns = time_ns;
    if (task->thread)
        fw_thread_end(kernel->context->options.threads, task->thread, time_ns);
}

static fw_etw_task *add_task(fw_etw_kernel *kernel, uint32_t pid, uint32_t tid, int64_t first_ns) {
    fw_etw_task *holder = fw_map_pointer(&kernel->tasks, tid);
    if (holder && !holder->life.has_ended)
        fw_etw_task_end(kernel, holder, first_ns - 1);
    fw_etw_task *task = add_life(kernel, &kernel->tasks, tid, sizeof *task, first_ns);
    if (task) {
        task->pid = pid;
        task->tid = tid;
    }
    return task;
}

/* False if it is of another process. */
static bool claim(fw_etw_kernel *kernel, fw_etw_task *task, uint32_t pid, int64_t time_ns) {
    if (task->pid != FW_ETW_NO_ID || pid == FW_ETW_NO_ID)
        return pid == FW_ETW_NO_ID || pid == task->pid;
    task->pid = pid;
    if (task->thread && task->thread->process == kernel->stand_in)
        fw_thread_set_process(kernel->context->options.threads, task->thread,
                              fw_etw_process(kernel->context, pid, time_ns));
    return true;
}

/* Without the kernel's events, only another source can tell that a thread has ended. */
static void learn_end(fw_etw_task *task) {
    if (!task->life.is_listed && !task->life.has_ended && task->thread && task->thread->last_ns) {
        task->life.has_ended = true;
        task->life.ended_ns = task->thread->last_ns;
    }
}

fw_etw_task *fw_etw_task_at(fw_etw_kernel *kernel, uint32_t pid, uint32_t tid, int64_t time_ns) {
    if (!tid || tid == FW_ETW_NO_ID)
        return NULL;
    fw_etw_task *task = life_at(&kernel->tasks, tid, time_ns);
    if (!task)
        return add_task(kernel, pid, tid, FW_MIN(kernel->first_ns, time_ns));
    learn_end(task);
    bool is_long_gone = task->life.has_ended && time_ns - FW_ETW_LINGER_NS > task->life.ended_ns;
    if (!is_long_gone && claim(kernel, task, pid, time_ns))
        return task;
    fw_etw_task *latest = fw_map_pointer(&kernel->tasks, tid);
    return latest != task && claim(kernel, latest, pid, time_ns)
               ? latest
               : add_task(kernel, pid, tid, time_ns);
}

fw_etw_task *fw_etw_task_born(fw_etw_kernel *kernel, uint32_t pid, uint32_t tid, int64_t time_ns) {
    if (!tid || tid == FW_ETW_NO_ID)
        return NULL;
    fw_etw_task *holder = fw_map_pointer(&kernel->tasks, tid);
    if (!holder || holder->life.has_ended || !claim(kernel, holder, pid, time_ns))
        return add_task(kernel, pid, tid, time_ns);
    holder->life.first_ns = FW_MIN(holder->life.first_ns, time_ns);
    return holder;
}

fw_thread *fw_etw_task_thread(fw_etw_kernel *kernel, fw_etw_task *task) {
    if (!task || task->pid == FW_ETW_IDLE_PID)
        return NULL;
    if (task->thread)
        return task->thread;
    fw_thread_table *table = kernel->context->options.threads;
    const fw_etw_task *earlier = (const fw_etw_task *)task->life.earlier;
    int64_t first_ns = task->life.first_ns;
    if (earlier && earlier->thread)
        first_ns = FW_MAX(first_ns, earlier->thread->last_ns + 1);
    /* The process is the one that has the pid while the thread lives, if its start is not known. */
    int64_t alive_ns = task->life.has_ended ? task->life.ended_ns : kernel->last_ns;
    fw_thread *thread = fw_thread_find(table, task->tid, first_ns);
    if (!thread || task->pid != FW_ETW_NO_ID) {
        uint32_t process = fw_etw_process(kernel->context, task->pid, FW_MAX(first_ns, alive_ns));
        if (!thread || thread->process != process)
            thread = fw_thread_born(table, process, task->tid, first_ns, task->life.name);
    }
    fw_thread_rename(table, thread, task->life.name, false);
    if (task->life.has_ended)
        fw_thread_end(table, thread, task->life.ended_ns);
    thread->holds++;
    return task->thread = thread;
}

bool fw_etw_task_is_recorded(const fw_etw_kernel *kernel, const fw_etw_task *task) {
    return task && task->pid != FW_ETW_IDLE_PID && fw_etw_is_recorded(kernel->context, task->pid);
}

fw_thread *fw_etw_thread(fw_etw_context *context, uint32_t pid, uint32_t tid, int64_t time_ns) {
    if (pid == FW_ETW_IDLE_PID)
        return NULL;
    return fw_etw_task_thread(context->kernel, fw_etw_task_at(context->kernel, pid, tid, time_ns));
}

/* Each frees the life and gives true if it is to go. */
typedef bool life_sweeper(fw_etw_kernel *kernel, fw_etw_life *life, int64_t before_ns);

static bool is_over(const fw_etw_life *life, int64_t before_ns) {
    return before_ns == INT64_MAX || (life->has_ended && life->ended_ns < before_ns);
}

static bool sweep_task(fw_etw_kernel *kernel, fw_etw_life *life, int64_t before_ns) {
    (void)kernel;
    fw_etw_task *task = (fw_etw_task *)life;
    learn_end(task);
    if (!is_over(life, before_ns))
        return false;
    if (task->thread)
        task->thread->holds--;
    free(task);
    return true;
}

static bool sweep_program(fw_etw_kernel *kernel, fw_etw_life *life, int64_t before_ns) {
    fw_etw_program *program = (fw_etw_program *)life;
    if (before_ns != INT64_MAX)
        fw_etw_space_sweep(kernel, &program->space, before_ns);
    if (!is_over(life, before_ns))
        return false;
    if (life->has_ended)
        free_pid(kernel, program);
    fw_etw_space_free(&program->space);
    free(program);
    return true;
}

static void sweep_lives(fw_etw_kernel *kernel, fw_map *lives, life_sweeper *sweep,
                        int64_t before_ns) {
    FW_ARRAY(fw_map_slot) changed = {0};
    FW_MAP_EACH(slot, lives) {
        fw_etw_life *latest = slot->pointer;
        for (fw_etw_life **link = &latest; *link;) {
            fw_etw_life *earlier = (*link)->earlier;
            if (sweep(kernel, *link, before_ns)) {
                *link = earlier;
                kernel->lives--;
            } else {
                link = &(*link)->earlier;
            }
        }
        if (latest != slot->pointer)
            FW_PUSH(changed, (fw_map_slot){slot->key, .pointer = latest});
    }
    for (size_t i = 0; i < changed.count; i++) {
        if (changed.items[i].pointer)
            fw_map_set_pointer(lives, changed.items[i].key, changed.items[i].pointer);
        else
            fw_map_remove(lives, changed.items[i].key);
    }
    free(changed.items);
}

void fw_etw_forget_lives(fw_etw_kernel *kernel, int64_t before_ns) {
    sweep_lives(kernel, &kernel->tasks, sweep_task, before_ns);
    sweep_lives(kernel, &kernel->programs, sweep_program, before_ns);
    if (before_ns != INT64_MAX)
        fw_etw_space_sweep(kernel, &kernel->system_space, before_ns);
}

void fw_etw_free_lives(fw_etw_kernel *kernel) {
    fw_etw_forget_lives(kernel, INT64_MAX);
    fw_map_free(&kernel->tasks);
    fw_map_free(&kernel->programs);
}
