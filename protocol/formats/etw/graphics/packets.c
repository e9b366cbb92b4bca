/* GPU jobs. A queue packet is what a thread submits. Windows hands it to an engine as a DMA packet,
 * and as another after each preemption: each of those is a job. With hardware scheduling there are
 * no DMA packets, and the queue packet is the job. */
#include "formats/etw/graphics/state.h"

enum { RENDER, DEFERRED, SYSTEM, FLIP, WAIT, SIGNAL, DEVICE, SOFTWARE, PAGING };
enum { CAUSE_COMPLETED = 1, CAUSE_PREEMPTED = 2 };
enum { REPORTER = 1 };

static uint64_t packet_key(uint64_t handle, uint32_t sequence) {
    return fw_hash_number(handle, sequence);
}

static uint64_t dma_key(uint64_t handle, uint64_t submission) {
    return fw_hash_number(~handle, submission);
}

void fw_gfx_on_submitted(fw_gfx *gfx, fw_gfx_event *event) {
    uint64_t handle = fw_gfx_pointer(event);
    uint32_t type = fw_gfx_u32(event);
    uint32_t sequence = fw_gfx_u32(event);
    fw_gfx_skip(event, 16);
    bool is_present = fw_gfx_u32(event);
    if (event->fields.failed)
        return;
    if (is_present || type == FLIP || type == SOFTWARE)
        fw_gfx_present_packet(gfx, event, handle, sequence, type == FLIP);
    if (type > SYSTEM && type != PAGING)
        return;
    fw_gpu_job *packet = fw_gpu_job_begin(&gfx->jobs, packet_key(handle, sequence), REPORTER);
    packet->thread = fw_gfx_submitter_of(gfx, event).thread;
    packet->was_submitted = true;
    packet->submit_ns = event->time_ns;
}

void fw_gfx_on_dma_queued(fw_gfx *gfx, fw_gfx_event *event) {
    uint64_t handle = fw_gfx_pointer(event);
    fw_gfx_pointer(event);
    fw_gfx_skip(event, 4);
    uint64_t submission = fw_gfx_u64(event);
    uint32_t sequence = fw_gfx_u32(event);
    if (event->fields.failed || !sequence) /* Without one, it asks for a preemption. */
        return;
    fw_gfx_gpu_context_of(gfx, handle)->has_dma = true;
    fw_gpu_job *job = fw_gpu_job_begin(&gfx->jobs, dma_key(handle, submission), REPORTER);
    job->was_run = true;
    job->run_ns = event->time_ns;
    const fw_gpu_job *packet = fw_gpu_job_find(&gfx->jobs, packet_key(handle, sequence));
    if (!packet)
        return;
    job->thread = packet->thread;
    job->was_submitted = true;
    job->submit_ns = packet->submit_ns;
}

/* `outcome` is NULL for a job that completed. */
static void end_job(fw_gfx *gfx, fw_gpu_job *job, const fw_gfx_event *event, uint64_t handle,
                    uint32_t sequence, const char *outcome) {
    fw_tag tags[2] = {fw_gfx_tag(gfx, "sequence", sequence)};
    if (outcome)
        tags[1] = fw_gfx_tag(gfx, outcome, 1);
    job->queue = fw_gfx_queue_of(gfx, handle);
    fw_gpu_job_done(&gfx->jobs, job, event->time_ns, tags, outcome ? 2 : 1);
}

void fw_gfx_on_dma_interrupt(fw_gfx *gfx, fw_gfx_event *event) {
    uint64_t handle = fw_gfx_pointer(event);
    fw_gfx_skip(event, 4);
    uint64_t submission = fw_gfx_u64(event);
    uint32_t sequence = fw_gfx_u32(event);
    uint32_t cause = fw_gfx_u32(event);
    if (event->fields.failed || !sequence)
        return;
    fw_gpu_job *job = fw_gpu_job_find(&gfx->jobs, dma_key(handle, submission));
    const char *outcome = cause == CAUSE_PREEMPTED ? "preempted" : "faulted";
    if (job)
        end_job(gfx, job, event, handle, sequence, cause == CAUSE_COMPLETED ? NULL : outcome);
    else
        gfx->jobs.left_out++;
}

/* A wait holds up the packets after it, but is no work. Waits may retire out of order. */
static int64_t unblocked_at(const fw_gfx_gpu_context *context, uint32_t sequence,
                            int64_t submit_ns) {
    int64_t time_ns = submit_ns;
    for (unsigned i = 0; i < FW_MIN(context->wait_count, FW_GFX_REMEMBERED_WAITS); i++)
        if (sequence - context->waits[i].sequence <= INT32_MAX)
            time_ns = FW_MAX(time_ns, context->waits[i].end_ns);
    return time_ns;
}

void fw_gfx_on_retired(fw_gfx *gfx, fw_gfx_event *event) {
    uint64_t handle = fw_gfx_pointer(event);
    uint32_t type = fw_gfx_u32(event);
    uint32_t sequence = fw_gfx_u32(event);
    fw_gfx_skip(event, 4);
    bool timed_out = fw_gfx_u32(event);
    if (event->fields.failed)
        return;
    fw_gfx_gpu_context *context = fw_gfx_gpu_context_of(gfx, handle);
    if (type == WAIT) {
        unsigned place = context->wait_count++ % FW_GFX_REMEMBERED_WAITS;
        context->waits[place].sequence = sequence;
        context->waits[place].end_ns = event->time_ns;
        return;
    }
    fw_gpu_job *packet = fw_gpu_job_find(&gfx->jobs, packet_key(handle, sequence));
    if (!packet)
        return;
    /* A log without a rundown does not list its hardware queues. */
    if (context->has_dma || (!context->parent && type != RENDER)) {
        fw_gpu_job_drop(&gfx->jobs, packet);
        return;
    }
    packet->was_run = true;
    packet->run_ns = unblocked_at(context, sequence, packet->submit_ns);
    end_job(gfx, packet, event, handle, sequence, timed_out ? "timed_out" : NULL);
}
