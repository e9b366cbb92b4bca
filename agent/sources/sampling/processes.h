/* The processes that are sampled: whose they are, what code they have mapped, and how much of that
 * their unwinder has been told. One that is never sampled costs no reading of its files. */
#pragma once
#include "recorder/scene.h"
#include "system/perf.h"

/* Set `scene`, and zero the rest. */
typedef struct {
    fw_scene *scene;
    fw_map by_pid, workers;
    bool missed_records; /* Set it when some were lost: they may have told of new code. */
} fw_sampled_processes;

/* Takes note of MMAP2, of COMM for a new program, and of FORK. */
void fw_sampled_note(fw_sampled_processes *processes, const fw_perf_record *record);
/* Has the stack unwound, and then gives `event` to the sink. `state` is a fw_sample's. */
void fw_sampled_unwind(fw_sampled_processes *processes, uint32_t pid, fw_thread *thread,
                       const fw_event *event, bool in_kernel, fw_reader state);

/* A few times a second. */
void fw_sampled_scan(fw_sampled_processes *processes);
/* Returns whether it needs the next call soon. */
bool fw_sampled_poll(fw_sampled_processes *processes, bool flush);
/* Waits for the last stacks, and frees everything. */
void fw_sampled_finish(fw_sampled_processes *processes);
