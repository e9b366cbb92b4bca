/* GPU jobs, put together from the separate events of their lives, which come in time order. A queue
 * runs its jobs one after another, so a job's span begins once it has been handed over and the one
 * before it is done. A job that never ends holds up nothing. */
#pragma once
#include "model/board.h"

enum { FW_MAX_GPU_QUEUES = 4096, FW_MAX_OPEN_GPU_JOBS = 1 << 16, FW_GPU_JOB_KEYS = 3 };

typedef struct {
    char name[128];
    uint64_t device;
    /* Several sets of events may report the same jobs. The first to finish one keeps the queue. */
    unsigned reporter;
    uint32_t track, description; /* 0 until it has a job. */
    int64_t done_ns;
} fw_gpu_queue;

/* The caller fills in what it learns, from `queue` on. */
typedef struct {
    uint64_t keys[FW_GPU_JOB_KEYS], serial;
    unsigned key_count, reporter;
    fw_gpu_queue *queue;
    uint32_t thread; /* Its submitter. */
    bool was_submitted, was_run;
    int64_t submit_ns, run_ns; /* `run_ns` is when it was handed to the hardware's queue. */
} fw_gpu_job;

/* Zeroed but for `board`, it is ready. */
typedef struct {
    fw_board *board;
    fw_map queues, jobs;
    uint64_t last_serial, open, left_out;
} fw_gpu_jobs;

void fw_gpu_jobs_free(fw_gpu_jobs *jobs);
/* After a loss: the open jobs will not be matched. */
void fw_gpu_jobs_abandon(fw_gpu_jobs *jobs);
/* Notes how many jobs were seen only in part. */
void fw_gpu_jobs_finish(fw_gpu_jobs *jobs);

/* `device` may be NULL; it is shown only where two have a queue of one name. NULL past the limit.
 */
fw_gpu_queue *fw_gpu_queue_named(fw_gpu_jobs *jobs, const char *name, const char *device);
void fw_gpu_queue_rename(fw_gpu_jobs *jobs, fw_gpu_queue *queue, const char *name);

/* A job is valid until it is done, or the next one begins. */
fw_gpu_job *fw_gpu_job_find(const fw_gpu_jobs *jobs, uint64_t key);
/* Takes the place of any that has this key. `reporter` is the caller's number, from 1. */
fw_gpu_job *fw_gpu_job_begin(fw_gpu_jobs *jobs, uint64_t key, unsigned reporter);
/* From now on this key finds the job too, and no other. */
void fw_gpu_job_add_key(fw_gpu_jobs *jobs, fw_gpu_job *job, uint64_t key);
/* Writes its span, and forgets it. */
void fw_gpu_job_done(fw_gpu_jobs *jobs, fw_gpu_job *job, int64_t time_ns, const fw_tag *tags,
                     size_t tag_count);
/* Forgets a job that turned out to be another's double. */
void fw_gpu_job_drop(fw_gpu_jobs *jobs, fw_gpu_job *job);
