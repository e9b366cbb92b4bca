/* The drivers' events as steps in a job's life. One job may be reported by its driver, by the
 * common scheduler and by its fences; it is shown once. */
#include "formats/ftrace/state.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* dma_fence_signaled has only the low halves. */
static uint64_t fence_key(const fw_ftrace_gpu *gpu) {
    return fw_hash_number(FW_GPU_FENCE, gpu->context << 32 | (uint32_t)gpu->seqno);
}

static uint64_t engine_key(const fw_ftrace_gpu *gpu, uint64_t number) {
    return fw_hash_text(fw_hash_text(number, gpu->device), gpu->queue);
}

static uint64_t key_of(const fw_ftrace_gpu *gpu) {
    if (gpu->family == FW_GPU_AMDGPU || gpu->family == FW_GPU_FENCE)
        return fence_key(gpu);
    if (gpu->family == FW_GPU_I915)
        return engine_key(gpu, gpu->step == FW_GPU_NOTIFY ? gpu->global_seqno : fence_key(gpu));
    return fw_hash_number(fw_hash_number(gpu->family, gpu->context), gpu->seqno);
}

static fw_gpu_queue *queue_of(fw_gpu_jobs *jobs, const fw_ftrace_gpu *gpu) {
    if (gpu->family == FW_GPU_FENCE) {
        char name[2 * FW_FTRACE_NAME_BYTES], context[32];
        snprintf(name, sizeof name, "%s %s", gpu->device, gpu->queue);
        snprintf(context, sizeof context, "context %" PRIu64, gpu->context);
        return fw_gpu_queue_named(jobs, name, context);
    }
    if (gpu->family == FW_GPU_MSM) { /* The scheduler calls "msm ring0" "ring0". */
        const char *space = strchr(gpu->queue, ' ');
        fw_gpu_queue *same = space ? fw_gpu_queue_named(jobs, space + 1, NULL) : NULL;
        if (same)
            same->reporter = FW_GPU_MSM;
    }
    return fw_gpu_queue_named(jobs, gpu->queue, gpu->device);
}

/* Not one that only the CPU signals, nor the hardware's fence of a job that is known already. */
static bool is_own_job(const fw_ftrace_gpu *gpu, const fw_gpu_job *job, const fw_followed *maker) {
    static const char *const of_software[] = {"drm_sched", "amd_sched", "stub", "sw_sync"};
    for (size_t i = 0; i < FW_COUNT(of_software); i++)
        if (strcmp(gpu->device, of_software[i]) == 0)
            return false;
    return strcmp(gpu->queue, "unbound") != 0 && !(job && job->reporter != FW_GPU_FENCE) &&
           !(maker && maker->runs_gpu_jobs);
}

static void on_done(fw_ftrace_decoder *decoder, fw_gpu_job *job, const fw_ftrace_event *event) {
    const fw_ftrace_gpu *gpu = &event->gpu;
    const struct {
        bool is_known;
        const char *key;
        uint64_t number;
    } facts[] = {{gpu->has_context, "context", gpu->context},
                 {gpu->has_context, "seqno", gpu->seqno},
                 {gpu->family == FW_GPU_MSM, "id", gpu->seqno},
                 {gpu->elapsed_ns != 0, "elapsed_ns", gpu->elapsed_ns}};
    fw_tag tags[FW_COUNT(facts)];
    size_t count = 0;
    for (size_t i = 0; i < FW_COUNT(facts); i++)
        if (facts[i].is_known)
            tags[count++] = (fw_tag){fw_board_key(decoder->board, facts[i].key),
                                     {FW_VALUE_INT, .integer = (int64_t)facts[i].number}};
    fw_gpu_job_done(&decoder->jobs, job, event->time_ns, tags, count);
}

static void on_progress(fw_ftrace_decoder *decoder, fw_gpu_job *job, const fw_ftrace_event *event) {
    const fw_ftrace_gpu *gpu = &event->gpu;
    fw_gpu_jobs *jobs = &decoder->jobs;
    fw_followed *task =
        event->in_interrupt ? NULL : fw_ftrace_follow(decoder, &event->current, event->time_ns);
    if (gpu->family == FW_GPU_FENCE && !is_own_job(gpu, job, task))
        return;
    if (!job || job->reporter != gpu->family || gpu->step == FW_GPU_SUBMIT)
        job = fw_gpu_job_begin(jobs, key_of(gpu), gpu->family);
    job->queue = queue_of(jobs, gpu);
    if (gpu->step != FW_GPU_RUN && !job->was_submitted) {
        job->was_submitted = true;
        job->submit_ns = event->time_ns;
        job->thread = fw_ftrace_thread_id(task);
        if (task)
            fw_ftrace_set_apart(decoder, task);
    }
    /* Most drivers say no more of a bare fence than that it was made. */
    if (gpu->step != FW_GPU_SUBMIT || gpu->family == FW_GPU_FENCE) {
        job->was_run = true;
        job->run_ns = event->time_ns;
    }
    if (gpu->family == FW_GPU_I915) {
        fw_gpu_job_add_key(jobs, job, fence_key(gpu));
        if (gpu->global_seqno)
            fw_gpu_job_add_key(jobs, job, engine_key(gpu, gpu->global_seqno));
    } else if (task && gpu->step == FW_GPU_RUN) {
        task->runs_gpu_jobs = true;
    }
}

void fw_ftrace_on_gpu(fw_ftrace_decoder *decoder, const fw_ftrace_event *event) {
    fw_gpu_job *job = fw_gpu_job_find(&decoder->jobs, key_of(&event->gpu));
    if (event->gpu.step < FW_GPU_PAUSE)
        on_progress(decoder, job, event);
    else if (event->gpu.step > FW_GPU_PAUSE && job)
        on_done(decoder, job, event);
}

/* A driver's wait may lie inside the fence's, and is the same wait. */
void fw_ftrace_on_wait(fw_ftrace_decoder *decoder, const fw_ftrace_event *event) {
    if (!event->current.tid || fw_ftrace_is_bystander(decoder, event->current.tid, event->time_ns))
        return;
    fw_followed *task = fw_ftrace_follow(decoder, &event->current, event->time_ns);
    if (event->kind == FW_FTRACE_WAIT_BEGIN) {
        if (!task->waits++)
            task->waiting_since_ns = event->time_ns;
        decoder->open_zones++;
        return;
    }
    if (!task->waits)
        return;
    decoder->open_zones--;
    if (--task->waits)
        return;
    fw_description_def name = {.name = "Wait for a GPU fence", .category = "Wait"};
    fw_sink_event(decoder->board->sink, fw_ftrace_task_track(decoder, task),
                  &(fw_event){FW_EVENT_SPAN, event->time_ns,
                              fw_board_describe(decoder->board, &name), .thread = task->thread->id,
                              .duration_ns = event->time_ns - task->waiting_since_ns});
}
