#include "formats/common/gpu_jobs.h"

#include <stdio.h>

#include "base/text.h"
#include "base/units.h"

static fw_gpu_queue *queue_of(fw_gpu_jobs *jobs, const char *name) {
    uint64_t key = fw_hash_text(0, name);
    fw_gpu_queue *queue = fw_map_pointer(&jobs->queues, key);
    if (queue)
        return queue;
    if (jobs->queues.count == FW_MAX_GPU_QUEUES) {
        fw_board_warn(jobs->board, "more than %d GPU queues: the jobs of later ones are left out",
                      FW_MAX_GPU_QUEUES);
        return NULL;
    }
    queue = fw_alloc(sizeof *queue);
    FW_TEXT_SET(queue->name, name);
    fw_map_set_pointer(&jobs->queues, key, queue);
    return queue;
}

fw_gpu_queue *fw_gpu_queue_named(fw_gpu_jobs *jobs, const char *name, const char *device) {
    fw_gpu_queue *queue = queue_of(jobs, name);
    if (!queue || !device || !*device)
        return queue;
    uint64_t key = fw_hash_text(0, device);
    if (!queue->device)
        queue->device = key;
    if (queue->device == key)
        return queue;
    char longer[sizeof queue->name];
    snprintf(longer, sizeof longer, "%.70s (%.50s)", name, device);
    return queue_of(jobs, longer);
}

static uint32_t describe(fw_gpu_jobs *jobs, const fw_gpu_queue *queue) {
    return fw_board_describe(jobs->board, &(fw_description_def){0, queue->name, NULL, "GPU"});
}

void fw_gpu_queue_rename(fw_gpu_jobs *jobs, fw_gpu_queue *queue, const char *name) {
    FW_TEXT_SET(queue->name, name);
    if (!queue->track)
        return;
    fw_track_def track = {queue->track, FW_TRACK_GPU_QUEUE, queue->name};
    fw_sink_define(jobs->board->sink, &(fw_definition){FW_DEFINE_TRACK, .track = track});
    queue->description = describe(jobs, queue);
}

fw_gpu_job *fw_gpu_job_find(const fw_gpu_jobs *jobs, uint64_t key) {
    return fw_map_pointer(&jobs->jobs, key);
}

void fw_gpu_job_drop(fw_gpu_jobs *jobs, fw_gpu_job *job) {
    for (unsigned i = 0; i < job->key_count; i++)
        if (fw_gpu_job_find(jobs, job->keys[i]) == job)
            fw_map_remove(&jobs->jobs, job->keys[i]);
    jobs->open--;
    free(job);
}

static bool is_double(const fw_gpu_job *job) {
    return job->queue && job->queue->reporter && job->queue->reporter != job->reporter;
}

static void leave_out(fw_gpu_jobs *jobs, fw_gpu_job *job) {
    jobs->left_out += job->was_run && !is_double(job);
    fw_gpu_job_drop(jobs, job);
}

static void leave_out_up_to(fw_gpu_jobs *jobs, uint64_t serial) {
    FW_ARRAY(fw_gpu_job *) old = {0};
    FW_MAP_EACH(slot, &jobs->jobs) {
        fw_gpu_job *job = slot->pointer;
        if (slot->key == job->keys[0] && job->serial <= serial)
            FW_PUSH(old, job);
    }
    for (size_t i = 0; i < old.count; i++)
        leave_out(jobs, old.items[i]);
    free(old.items);
}

void fw_gpu_job_add_key(fw_gpu_jobs *jobs, fw_gpu_job *job, uint64_t key) {
    fw_gpu_job *holder = fw_gpu_job_find(jobs, key);
    if (holder == job || job->key_count == FW_GPU_JOB_KEYS)
        return;
    if (holder && holder->keys[0] == key)
        (holder->reporter == job->reporter ? leave_out : fw_gpu_job_drop)(jobs, holder);
    job->keys[job->key_count++] = key;
    fw_map_set_pointer(&jobs->jobs, key, job);
}

fw_gpu_job *fw_gpu_job_begin(fw_gpu_jobs *jobs, uint64_t key, unsigned reporter) {
    if (jobs->open == FW_MAX_OPEN_GPU_JOBS)
        leave_out_up_to(jobs, jobs->last_serial - FW_MAX_OPEN_GPU_JOBS / 2);
    fw_gpu_job *job = fw_alloc(sizeof *job);
    *job = (fw_gpu_job){.serial = ++jobs->last_serial, .reporter = reporter};
    jobs->open++;
    fw_gpu_job_add_key(jobs, job, key);
    return job;
}

void fw_gpu_job_done(fw_gpu_jobs *jobs, fw_gpu_job *job, int64_t time_ns, const fw_tag *tags,
                     size_t tag_count) {
    fw_gpu_queue *queue = job->queue;
    if (!queue || !job->was_run || is_double(job)) {
        jobs->left_out += !is_double(job);
        fw_gpu_job_drop(jobs, job);
        return;
    }
    if (!queue->description) {
        queue->reporter = job->reporter;
        queue->done_ns = job->run_ns;
        queue->track =
            fw_board_add_track(jobs->board, &(fw_track_def){0, FW_TRACK_GPU_QUEUE, queue->name});
        queue->description = describe(jobs, queue);
    }
    int64_t start_ns = FW_MIN(FW_MAX(job->run_ns, queue->done_ns), time_ns);
    queue->done_ns = time_ns;
    fw_event span = {FW_EVENT_SPAN,
                     time_ns,
                     queue->description,
                     .thread = job->thread,
                     .duration_ns = time_ns - start_ns,
                     .submit_lead_ns =
                         job->was_submitted ? FW_MAX(start_ns - job->submit_ns, 0) : 0,
                     .queue_lead_ns = FW_MAX(start_ns - job->run_ns, 0),
                     .tags = tags,
                     .tag_count = tag_count};
    fw_sink_event(jobs->board->sink, queue->track, &span);
    fw_gpu_job_drop(jobs, job);
}

void fw_gpu_jobs_abandon(fw_gpu_jobs *jobs) {
    leave_out_up_to(jobs, UINT64_MAX);
}

void fw_gpu_jobs_finish(fw_gpu_jobs *jobs) {
    fw_gpu_jobs_abandon(jobs);
    if (jobs->left_out)
        fw_board_note(jobs->board, "%s GPU %s left out: the trace lacks the start or the end",
                      fw_show_count(jobs->left_out).text,
                      jobs->left_out == 1 ? "job is" : "jobs are");
}

void fw_gpu_jobs_free(fw_gpu_jobs *jobs) {
    fw_gpu_jobs_abandon(jobs);
    fw_map_free(&jobs->jobs);
    fw_map_free_all(&jobs->queues);
}
