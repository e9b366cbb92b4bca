/* Who holds each of a process's locks and who waits for it, from which come its contended waits.
 * Calls come in time order across threads. A zeroed table is empty and ready. */
#pragma once
#include "base/map.h"
#include "model/sink.h"

typedef struct {
    fw_map by_id;
    size_t claims;   /* Holds and waits, of all locks. */
    uint32_t losses; /* How often events were lost. */
} fw_lock_table;

typedef struct {
    uint64_t lock;
    uint32_t track; /* Of the thread, or of the fiber that it runs: locks follow fibers. */
    uint32_t thread;
    int64_t time_ns;
} fw_lock_call;

/* False if the table was full and has been emptied. */
bool fw_locks_make_room(fw_lock_table *table);
void fw_locks_wait(fw_lock_table *table, const fw_lock_call *call, uint32_t name);
/* `missed_some` is whether the process may have taken locks unseen. */
void fw_locks_acquire(fw_lock_table *table, const fw_lock_call *call, bool missed_some,
                      fw_sink *sink);
void fw_locks_release(fw_lock_table *table, const fw_lock_call *call);

/* The thread has exited, or some of its events were lost. */
void fw_locks_forget_thread(fw_lock_table *table, uint32_t thread);
/* The recording leaves the thread: its waits so far, such as a deadlock's, become unfinished. */
void fw_locks_cut_waits(fw_lock_table *table, uint32_t thread, int64_t time_ns, fw_sink *sink);
void fw_locks_free(fw_lock_table *table);
