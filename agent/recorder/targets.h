/* The processes of a recording: the one that was asked for and, if we launched it, its
 * descendants. Tells the sources as they come and go. */
#pragma once
#include "sources/source.h"
#include "system/process.h"

typedef struct {
    fw_target target;
    int pidfd;
    bool exited;
} fw_tracked;

typedef struct {
    fw_scene *scene;
    void *sources[FW_SOURCES];      /* NULL for one that is not open. */
    FW_ARRAY(fw_tracked *) tracked; /* The first is the one that was asked for. */
    fw_map seen_pids;
    fw_id_list pids;
} fw_targets;

/* Calls a member of each open source that has it. */
#define FW_EACH_SOURCE(targets, member, i)                                                         \
    for (size_t i = 0; (i) < FW_SOURCES; (i)++)                                                    \
        if ((targets)->sources[i] && fw_sources[i]->member)

bool fw_targets_add(fw_targets *targets, uint32_t pid, const char *name, fw_error *err);
/* Adds new descendants, notes exits, and renames processes that have run another program. */
void fw_targets_scan(fw_targets *targets);
/* Removes the descendants that had exited by the last scan. */
void fw_targets_remove_exited(fw_targets *targets, int64_t time_ns);
/* Removes all, and closes the sources. */
void fw_targets_close(fw_targets *targets, int64_t time_ns);
