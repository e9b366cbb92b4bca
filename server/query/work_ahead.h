/* A query's jobs, in its own order, of which other threads may do the next few. The caller keeps
 * the jobs, in a ring of slots. A job that nobody else took is left to the caller. */
#pragma once
#include "store/contents.h"

enum { FW_JOB_SLOTS = 6 };

typedef struct {
    void *context;
    /* Puts the next job in a slot, or gives false at the end. Called on the query's thread. */
    bool (*plan)(void *context, size_t slot);
    /* Called on any thread, with a file and a codec that are that thread's own. */
    void (*work)(void *context, size_t slot, fw_message_file *file, fw_block_codec *codec);
} fw_jobs;

typedef struct fw_work_ahead fw_work_ahead;

fw_work_ahead *fw_work_ahead_open(fw_capture *capture, fw_jobs jobs);
/* Close it before freeing the jobs. */
void fw_work_ahead_close(fw_work_ahead *ahead);
/* Whether the jobs are now large enough to be worth handing over. At first they are not. */
void fw_work_ahead_share(fw_work_ahead *ahead, bool is_worthwhile);
/* Gives the next job's slot, and takes back the one before. False at the end. */
bool fw_work_ahead_next(fw_work_ahead *ahead, size_t *slot);
/* Waits until no other thread has the job that was given last, and does later ones meanwhile. */
void fw_work_ahead_settle(fw_work_ahead *ahead);
