/* Hardware breakpoints on one thread, through perf. They need no more than the game's own user,
 * change none of its code, fire on entry only (a return probe breaks C++ exceptions), and go away
 * by themselves if the agent is killed. They are never inherited: each thread gets its own. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "base/memory.h"

enum { FW_BREAKPOINTS = 4 }; /* What a thread's debug registers hold. */

typedef struct {
    uint64_t address;
    int64_t time_ns;
    uint64_t lost_before; /* Hits that found the ring full. */
    int64_t watched_since_ns;
    uint32_t tid;
} fw_hit;

typedef FW_ARRAY(fw_hit) fw_hit_list;

typedef struct fw_watch fw_watch;

/* NULL on failure, with the cause in errno. */
fw_watch *fw_watch_open(uint32_t tid);
void fw_watch_close(fw_watch *watch);

/* Sets these, where 0 is none, and clears the rest. One that is set already stays without a break.
 * False, with the cause in errno, if any could not be set. */
bool fw_watch_set(fw_watch *watch, const uint64_t addresses[FW_BREAKPOINTS]);
/* Appends the hits so far. Returns whether the thread has started another meanwhile. */
bool fw_watch_read(fw_watch *watch, fw_hit_list *hits);
