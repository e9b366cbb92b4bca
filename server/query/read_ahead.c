#include "query/read_ahead.h"

#include "query/work_ahead.h"

/* Handing over a small block costs more than decoding it, so each run of blocks is judged. */
enum { JUDGED_BLOCKS = 16, LEAST_MEAN_EVENTS = 2048 };

typedef struct {
    fw_stream_entry of;
    fw_block block;
    bool is_decoded;
} job;

struct fw_read_ahead {
    fw_capture *capture;
    fw_entry_source *source;
    void *context;
    fw_work_ahead *work;
    size_t judged_blocks, judged_events;
    size_t current;
    job jobs[FW_JOB_SLOTS];
};

static bool plan(void *context, size_t slot) {
    fw_read_ahead *ahead = context;
    ahead->jobs[slot].is_decoded = false;
    return ahead->source(ahead->context, &ahead->jobs[slot].of);
}

static void decode(void *context, size_t slot, fw_message_file *file, fw_block_codec *codec) {
    job *next = &((fw_read_ahead *)context)->jobs[slot];
    next->is_decoded = fw_try_block(file, codec, &next->of.entry, &next->block);
}

static void judge(fw_read_ahead *ahead, const fw_block *block) {
    ahead->judged_events += block->count;
    if (++ahead->judged_blocks < JUDGED_BLOCKS)
        return;
    fw_work_ahead_share(ahead->work, ahead->judged_events / JUDGED_BLOCKS >= LEAST_MEAN_EVENTS);
    ahead->judged_blocks = ahead->judged_events = 0;
}

const fw_stream_entry *fw_read_ahead_next(fw_read_ahead *ahead) {
    return fw_work_ahead_next(ahead->work, &ahead->current) ? &ahead->jobs[ahead->current].of
                                                            : NULL;
}

bool fw_read_ahead_block(fw_read_ahead *ahead, fw_block *block) {
    fw_work_ahead_settle(ahead->work);
    job *current = &ahead->jobs[ahead->current];
    if (current->is_decoded) {
        fw_block used = *block;
        *block = current->block;
        current->block = used;
    } else if (!fw_capture_block(ahead->capture, current->of.stream, &current->of.entry, block)) {
        return false; /* What a helper could not read is tried again here, to be counted. */
    }
    judge(ahead, block);
    return true;
}

fw_read_ahead *fw_read_ahead_open(fw_capture *capture, fw_entry_source *source, void *context) {
    fw_read_ahead *ahead = fw_alloc(sizeof *ahead);
    *ahead = (fw_read_ahead){capture, source, context,
                             fw_work_ahead_open(capture, (fw_jobs){ahead, plan, decode})};
    return ahead;
}

void fw_read_ahead_close(fw_read_ahead *ahead) {
    fw_work_ahead_close(ahead->work);
    for (size_t i = 0; i < FW_JOB_SLOTS; i++)
        fw_block_free(&ahead->jobs[i].block);
    free(ahead);
}
