/* To the kernel, a wait for the GPU or for a vblank is a sleep like any other. These tell them
 * apart by what the device did meanwhile, and give such suspects their kind. */
#pragma once
#include "explain/suspects.h"

/* `game` may be NULL. */
void fw_blame_gpu(const fw_baseline *baseline, const fw_process_row *game, fw_suspects *suspects);
void fw_blame_vblanks(const fw_baseline *baseline, fw_suspects *suspects);

/* A wait that nothing else in the capture explains. */
static inline bool fw_may_await_device(const fw_suspect *suspect) {
    const fw_share *share = &suspect->share;
    if (suspect->kind == FW_HITCH_BLOCKED)
        return !share->lock && !(share->by.zone && share->by.kind == FW_SHARE_WORK);
    return suspect->kind == FW_HITCH_SLEEP || suspect->kind == FW_HITCH_IO;
}

/* Time in which the capture cannot tell a wait from work. */
static inline bool fw_may_be_waiting(const fw_suspect *suspect) {
    return suspect->kind == FW_HITCH_WORK ? suspect->share.is_unsure
                                          : suspect->kind == FW_HITCH_UNKNOWN &&
                                                suspect->share.unknown == FW_UNKNOWN_NO_EVIDENCE;
}
