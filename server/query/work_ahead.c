#include "query/work_ahead.h"

#include <stdatomic.h>
#include <uv.h>

enum { MAX_HELPERS = 3 }; /* In the whole process. */

struct fw_work_ahead {
    fw_capture *capture;
    fw_jobs jobs;
    bool has_ended, is_shared;
    uv_thread_t helpers[MAX_HELPERS];
    size_t helper_count;
    uv_mutex_t lock;
    uv_cond_t has_work, has_done;
    bool is_closing;
    size_t given, claimed, queued; /* Counts of jobs. */
    bool is_busy[FW_JOB_SLOTS];
};

static atomic_uint helpers_in_use;

/* Called with the lock, which it lets go of meanwhile. */
static void do_next(fw_work_ahead *ahead, fw_message_file *file, fw_block_codec *codec) {
    size_t slot = ahead->claimed++ % FW_JOB_SLOTS;
    ahead->is_busy[slot] = true;
    uv_mutex_unlock(&ahead->lock);
    ahead->jobs.work(ahead->jobs.context, slot, file, codec);
    uv_mutex_lock(&ahead->lock);
    ahead->is_busy[slot] = false;
    uv_cond_signal(&ahead->has_done);
}

static void help(void *context) {
    fw_work_ahead *ahead = context;
    const fw_message_file *whole = &ahead->capture->file;
    fw_message_file file = fw_message_file_view(whole, whole->size);
    fw_block_codec *codec = fw_block_codec_new();
    fw_block_codec_trust_payloads(codec, true); /* As the capture's own codec does. */
    uv_mutex_lock(&ahead->lock);
    while (!ahead->is_closing) {
        if (ahead->claimed < ahead->queued)
            do_next(ahead, &file, codec);
        else
            uv_cond_wait(&ahead->has_work, &ahead->lock);
    }
    uv_mutex_unlock(&ahead->lock);
    fw_block_codec_free(codec);
    fw_buffer_free(&file.buffer);
}

static void start_helpers(fw_work_ahead *ahead) {
    unsigned cores = uv_available_parallelism(), most = FW_MIN(cores - 1, MAX_HELPERS);
    while (atomic_fetch_add(&helpers_in_use, 1) < most &&
           uv_thread_create(&ahead->helpers[ahead->helper_count], help, ahead) == 0)
        ahead->helper_count++;
    helpers_in_use--;
}

void fw_work_ahead_share(fw_work_ahead *ahead, bool is_worthwhile) {
    /* A far file is fetched ahead only while it is read in order. */
    if (is_worthwhile && !ahead->helper_count && !ahead->capture->file.far_file)
        start_helpers(ahead);
    ahead->is_shared = is_worthwhile && ahead->helper_count;
}

void fw_work_ahead_settle(fw_work_ahead *ahead) {
    uv_mutex_lock(&ahead->lock);
    while (ahead->is_busy[(ahead->given + FW_JOB_SLOTS - 1) % FW_JOB_SLOTS]) {
        if (ahead->claimed < ahead->queued)
            do_next(ahead, &ahead->capture->file, ahead->capture->codec);
        else
            uv_cond_wait(&ahead->has_done, &ahead->lock);
    }
    uv_mutex_unlock(&ahead->lock);
}

bool fw_work_ahead_next(fw_work_ahead *ahead, size_t *slot) {
    fw_work_ahead_settle(ahead);
    size_t queued = ahead->queued, end = ahead->given + (ahead->is_shared ? FW_JOB_SLOTS : 1);
    while (queued < end && !ahead->has_ended) {
        ahead->has_ended = !ahead->jobs.plan(ahead->jobs.context, queued % FW_JOB_SLOTS);
        queued += !ahead->has_ended;
    }
    if (ahead->given == queued)
        return false;
    uv_mutex_lock(&ahead->lock);
    ahead->queued = queued;
    *slot = ahead->given++ % FW_JOB_SLOTS;
    ahead->claimed = FW_MAX(ahead->claimed, ahead->given);
    /* Waking a helper for one job at a time would cost more than it saves. */
    if (queued - ahead->claimed >= FW_JOB_SLOTS / 2)
        uv_cond_broadcast(&ahead->has_work);
    uv_mutex_unlock(&ahead->lock);
    return true;
}

fw_work_ahead *fw_work_ahead_open(fw_capture *capture, fw_jobs jobs) {
    fw_work_ahead *ahead = fw_alloc(sizeof *ahead);
    *ahead = (fw_work_ahead){capture, jobs};
    uv_mutex_init(&ahead->lock);
    uv_cond_init(&ahead->has_work);
    uv_cond_init(&ahead->has_done);
    return ahead;
}

void fw_work_ahead_close(fw_work_ahead *ahead) {
    uv_mutex_lock(&ahead->lock);
    ahead->is_closing = true;
    uv_cond_broadcast(&ahead->has_work);
    uv_mutex_unlock(&ahead->lock);
    for (size_t i = 0; i < ahead->helper_count; i++, helpers_in_use--)
        uv_thread_join(&ahead->helpers[i]);
    uv_cond_destroy(&ahead->has_work);
    uv_cond_destroy(&ahead->has_done);
    uv_mutex_destroy(&ahead->lock);
    free(ahead);
}
