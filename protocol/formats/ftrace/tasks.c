#include "formats/ftrace/state.h"

#include <string.h>

enum { MAX_EXPECTED = 1 << 20 };

void fw_ftrace_expect(fw_ftrace_decoder *decoder, const fw_ftrace_task *task) {
    fw_ftrace_task *known = fw_map_pointer(&decoder->expected, task->tid);
    if (!known && decoder->expected.count == MAX_EXPECTED)
        return;
    if (!known)
        fw_map_set_pointer(&decoder->expected, task->tid, known = fw_alloc(sizeof *known));
    if (*task->comm)
        memcpy(known->comm, task->comm, sizeof known->comm);
    if (task->tgid)
        known->tgid = task->tgid;
}

static const fw_ftrace_task *expected(const fw_ftrace_decoder *decoder, uint32_t tid) {
    static const fw_ftrace_task unknown;
    const fw_ftrace_task *task = fw_map_pointer(&decoder->expected, tid);
    return task ? task : &unknown;
}

static void set_process(fw_ftrace_decoder *decoder, fw_followed *task, uint32_t process) {
    task->lacks_process = false;
    fw_thread_set_process(decoder->options.threads, task->thread, process);
}

uint32_t fw_ftrace_process(fw_ftrace_decoder *decoder, uint32_t pid, int64_t time_ns) {
    fw_thread_table *threads = decoder->options.threads;
    uint32_t process = fw_process_find(threads, pid);
    if (process)
        return process;
    fw_followed *leader = fw_map_pointer(&decoder->living, pid);
    const char *name = leader ? leader->thread->name : expected(decoder, pid)->comm;
    process = fw_process_set(threads, &(fw_process_def){0, pid, name, time_ns});
    if (leader && leader->lacks_process)
        set_process(decoder, leader, process);
    return process;
}

static uint32_t stand_in(fw_ftrace_decoder *decoder, const char *name, int64_t time_ns) {
    uint64_t key = fw_hash_text(0, name);
    if (!fw_map_number(&decoder->stand_ins, key))
        fw_map_set_number(&decoder->stand_ins, key,
                          fw_process_add_stand_in(decoder->options.threads, name, time_ns));
    return (uint32_t)fw_map_number(&decoder->stand_ins, key);
}

void fw_ftrace_set_apart(fw_ftrace_decoder *decoder, fw_followed *task) {
    fw_thread *thread = task->thread;
    if (!task->lacks_process || !*thread->name)
        return;
    uint32_t process = stand_in(decoder, thread->name, thread->first_ns);
    if (process != thread->process)
        fw_thread_set_process(decoder->options.threads, thread, process);
}

/* In a file, a process goes by the name of its first thread. */
static void name_process(fw_ftrace_decoder *decoder, const fw_thread *thread) {
    fw_thread_table *threads = decoder->options.threads;
    if (!decoder->options.process_of && *thread->name && thread->process &&
        fw_process_find(threads, thread->tid) == thread->process)
        fw_process_set(threads, &(fw_process_def){0, thread->tid, thread->name, .bystander = true});
}

static void rename_task(fw_ftrace_decoder *decoder, fw_followed *task, const char *name) {
    if (!*name || strcmp(task->thread->name, name) == 0)
        return;
    fw_thread_rename(decoder->options.threads, task->thread, name, false);
    name_process(decoder, task->thread);
}

static fw_followed *start_following(fw_ftrace_decoder *decoder, fw_thread *thread) {
    fw_followed *task = fw_alloc(sizeof *task);
    task->thread = thread;
    thread->holds++;
    fw_map_set_pointer(&decoder->living, thread->tid, task);
    return task;
}

static fw_followed *meet(fw_ftrace_decoder *decoder, const fw_ftrace_task *task, int64_t time_ns) {
    const fw_ftrace_decoder_options *options = &decoder->options;
    fw_thread *thread = fw_thread_find(options->threads, task->tid, time_ns);
    if (thread)
        return start_following(decoder, thread);
    if (options->process_of)
        return start_following(decoder,
                               fw_thread_at(options->threads,
                                            options->process_of(options->context, task, time_ns),
                                            task->tid, time_ns, task->comm));
    const fw_ftrace_task *listed = expected(decoder, task->tid);
    uint32_t pid = task->tgid ? task->tgid : listed->tgid;
    uint32_t process = pid ? fw_ftrace_process(decoder, pid, time_ns)
                           : fw_process_find(options->threads, task->tid);
    thread =
        fw_thread_at(options->threads, process ? process : stand_in(decoder, "(unknown)", time_ns),
                     task->tid, time_ns, *task->comm ? task->comm : listed->comm);
    name_process(decoder, thread);
    fw_followed *followed = start_following(decoder, thread);
    followed->lacks_process = !process;
    return followed;
}

fw_followed *fw_ftrace_follow(fw_ftrace_decoder *decoder, const fw_ftrace_task *task,
                              int64_t time_ns) {
    if (!task->tid)
        return NULL;
    fw_followed *followed = fw_map_pointer(&decoder->living, task->tid);
    if (!followed)
        followed = meet(decoder, task, time_ns);
    if (followed->lacks_process && task->tgid)
        set_process(decoder, followed, fw_ftrace_process(decoder, task->tgid, time_ns));
    if (!*followed->thread->name)
        rename_task(decoder, followed, task->comm);
    return followed;
}

fw_followed *fw_ftrace_follow_named(fw_ftrace_decoder *decoder, const fw_ftrace_task *task,
                                    int64_t time_ns) {
    fw_followed *followed = fw_ftrace_follow(decoder, task, time_ns);
    if (followed)
        rename_task(decoder, followed, task->comm);
    return followed;
}

bool fw_ftrace_is_bystander(fw_ftrace_decoder *decoder, uint32_t tid, int64_t time_ns) {
    const fw_thread_table *threads = decoder->options.threads;
    fw_followed *task = fw_map_pointer(&decoder->living, tid);
    if (!decoder->options.is_of_one_game || (task && task->is_recorded))
        return false;
    const fw_thread *thread = task ? task->thread : fw_thread_find(threads, tid, time_ns);
    bool is_recorded = thread && fw_process_is_recorded(threads, thread->process);
    if (task)
        task->is_recorded = is_recorded;
    return !is_recorded;
}

uint32_t fw_ftrace_task_track(fw_ftrace_decoder *decoder, fw_followed *task) {
    if (!task->track)
        task->track =
            fw_board_add_track(decoder->board, &(fw_track_def){.kind = FW_TRACK_THREAD,
                                                               .process = task->thread->process,
                                                               .thread = task->thread->id});
    return task->track;
}

void fw_ftrace_cut_zones(fw_ftrace_decoder *decoder, fw_followed *task, int64_t time_ns) {
    decoder->open_zones -= (uint64_t)task->depth + task->waits;
    task->waits = 0;
    for (; task->depth; task->depth--)
        fw_sink_event(decoder->board->sink, task->track, &(fw_event){FW_EVENT_CUT, time_ns});
}

static void let_go(fw_ftrace_decoder *decoder, fw_followed *task, int64_t time_ns) {
    fw_sink *sink = decoder->board->sink;
    fw_ftrace_cut_zones(decoder, task, time_ns);
    if (task->track && !task->has_pairs)
        sink->ops->close_track(sink, task->track);
    task->thread->holds--;
    fw_map_remove(&decoder->living, task->thread->tid);
    free(task);
}

void fw_ftrace_task_died(fw_ftrace_decoder *decoder, fw_followed *task, int64_t time_ns) {
    fw_thread_end(decoder->options.threads, task->thread, time_ns);
    let_go(decoder, task, time_ns);
}

void fw_ftrace_end_bystanders(fw_ftrace_decoder *decoder, uint32_t (*process_of)(uint32_t tid),
                              int64_t time_ns) {
    FW_ARRAY(fw_followed *) gone = {0};
    FW_MAP_EACH(slot, &decoder->living) {
        uint32_t tid = (uint32_t)slot->key;
        if (fw_ftrace_is_bystander(decoder, tid, time_ns) && !process_of(tid))
            FW_PUSH(gone, slot->pointer);
    }
    for (size_t i = 0; i < gone.count; i++)
        fw_ftrace_task_died(decoder, gone.items[i], time_ns);
    free(gone.items);
}

static uint32_t add_process(fw_ftrace_decoder *decoder, const fw_ftrace_task *task,
                            int64_t time_ns) {
    const fw_ftrace_decoder_options *options = &decoder->options;
    /* Another source may have seen a game's new process first. In a file, it is a reused pid. */
    if (!options->process_of)
        fw_process_forget(options->threads, task->tid);
    uint32_t process = fw_process_find(options->threads, task->tid);
    bool is_bystander = options->process_of && !options->record_children;
    return process ? process
                   : fw_process_set(options->threads, &(fw_process_def){0, task->tid, task->comm,
                                                                        time_ns, is_bystander});
}

void fw_ftrace_task_born(fw_ftrace_decoder *decoder, const fw_ftrace_event *event) {
    const fw_ftrace_task *task = &event->subject;
    const fw_followed *creator = fw_ftrace_follow(decoder, &event->current, event->time_ns);
    if (!task->tid)
        return;
    uint32_t process = creator && event->is_thread ? creator->thread->process : 0;
    bool lacks_process = process && creator->lacks_process;
    if (!process)
        process = add_process(decoder, task, event->time_ns);
    fw_followed *earlier = fw_map_pointer(&decoder->living, task->tid);
    if (earlier)
        let_go(decoder, earlier, event->time_ns);
    fw_thread *thread =
        fw_thread_born(decoder->options.threads, process, task->tid, event->time_ns, task->comm);
    start_following(decoder, thread)->lacks_process = lacks_process;
}

void fw_ftrace_free_tasks(fw_ftrace_decoder *decoder) {
    FW_MAP_EACH(slot, &decoder->living) {
        ((fw_followed *)slot->pointer)->thread->holds--;
    }
    fw_map_free_all(&decoder->living);
    fw_map_free_all(&decoder->expected);
    fw_map_free(&decoder->stand_ins);
}
