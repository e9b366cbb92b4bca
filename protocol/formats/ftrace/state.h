/* The decoder from inside: what its files share. */
#pragma once
#include "base/buffer.h"
#include "formats/common/displays.h"
#include "formats/common/gpu_jobs.h"
#include "formats/common/marker_pairs.h"
#include "formats/ftrace/decoder.h"

/* A thread's last switch comes after other sources have seen it end, so tids are followed here,
 * from creation to that switch, rather than looked up each time. */
typedef struct {
    fw_thread *thread;
    bool lacks_process, is_recorded;
    /* Not the thread's own: the SDK writes there, at another pace. 0 until it is needed. */
    uint32_t track;
    uint32_t depth;
    bool has_pairs; /* Their spans may be written after it has gone. */
    bool runs_gpu_jobs;
    uint32_t waits;
    int64_t waiting_since_ns;
} fw_followed;

struct fw_ftrace_decoder {
    fw_ftrace_decoder_options options;
    fw_board *board;
    fw_map cpus;
    bool has_waking, has_unsure_waker;
    int64_t first_ns;
    /* When the last CPU began, of those that were silent while a marker's end went missing. */
    int64_t late_cpu_ns;

    fw_map living, expected, stand_ins;
    fw_marker_pairs pairs;
    uint64_t open_zones; /* And waits. */
    fw_buffer text;

    fw_gpu_jobs jobs;
    fw_displays displays;
};

/* tasks.c. The idle task is NULL. */
fw_followed *fw_ftrace_follow(fw_ftrace_decoder *decoder, const fw_ftrace_task *task,
                              int64_t time_ns);
/* The same for an event that has the task's true name of that moment. */
fw_followed *fw_ftrace_follow_named(fw_ftrace_decoder *decoder, const fw_ftrace_task *task,
                                    int64_t time_ns);
/* For one that submits GPU work, which is shown by process. */
void fw_ftrace_set_apart(fw_ftrace_decoder *decoder, fw_followed *task);
void fw_ftrace_task_born(fw_ftrace_decoder *decoder, const fw_ftrace_event *event);
void fw_ftrace_task_died(fw_ftrace_decoder *decoder, fw_followed *task, int64_t time_ns);
void fw_ftrace_free_tasks(fw_ftrace_decoder *decoder);
bool fw_ftrace_is_bystander(fw_ftrace_decoder *decoder, uint32_t tid, int64_t time_ns);
uint32_t fw_ftrace_process(fw_ftrace_decoder *decoder, uint32_t pid, int64_t time_ns);
uint32_t fw_ftrace_task_track(fw_ftrace_decoder *decoder, fw_followed *task);
void fw_ftrace_cut_zones(fw_ftrace_decoder *decoder, fw_followed *task, int64_t time_ns);

static inline uint32_t fw_ftrace_thread_id(const fw_followed *task) {
    return task ? task->thread->id : 0;
}

/* atrace.c and markers.c, which may change `text`. False if it is not in one of atrace's forms. */
bool fw_ftrace_on_atrace(fw_ftrace_decoder *decoder, const fw_ftrace_event *event, char *text);
void fw_ftrace_on_marker(fw_ftrace_decoder *decoder, const fw_ftrace_event *event,
                         uint32_t cpu_track);
void fw_ftrace_count(fw_ftrace_decoder *decoder, uint32_t process, const char *name,
                     int64_t time_ns, fw_value value);

/* gpu.c */
void fw_ftrace_on_gpu(fw_ftrace_decoder *decoder, const fw_ftrace_event *event);
void fw_ftrace_on_wait(fw_ftrace_decoder *decoder, const fw_ftrace_event *event);
