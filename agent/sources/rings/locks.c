#include "sources/rings/locks.h"

#include <string.h>

#include "base/memory.h"

enum {
    MAX_CLAIMS = 1 << 14,
    MAX_LOCKS = 2 * MAX_CLAIMS, /* Idle ones included. */
    MAX_CLAIMS_OF_A_LOCK = 512,
    SUSPECTS = 4,
    /* Readers who share a lock overlap without waiting, and taking it is quicker than this. */
    SHORTEST_WAIT_NS = 1000,
    SHORTEST_UNEXPLAINED_WAIT_NS = 100000,
};

typedef struct {
    uint32_t thread;
    int64_t held_ns;
} suspect;

/* A hold, or with a depth of 0 a wait. */
typedef struct {
    uint32_t track, thread;
    uint32_t depth, name;
    int64_t since_ns;
    suspect suspects[SUSPECTS];
} claim;

typedef struct {
    FW_ARRAY(claim) claims; /* Oldest first. */
    uint32_t followed;      /* 1 more than the table's `losses` when it was last taken. */
} lock;

static void free_lock(lock *done) {
    free(done->claims.items);
    free(done);
}

void fw_locks_free(fw_lock_table *table) {
    FW_MAP_EACH(slot, &table->by_id) {
        free_lock(slot->pointer);
    }
    fw_map_free(&table->by_id);
    *table = (fw_lock_table){0};
}

bool fw_locks_make_room(fw_lock_table *table) {
    if (table->claims >= MAX_CLAIMS) {
        fw_locks_free(table);
        return false;
    }
    if (table->by_id.count < MAX_LOCKS)
        return true;
    fw_map busy = {0};
    FW_MAP_EACH(slot, &table->by_id) {
        lock *each = slot->pointer;
        if (each->claims.count)
            fw_map_set_pointer(&busy, slot->key, each);
        else
            free_lock(each);
    }
    fw_map_free(&table->by_id);
    table->by_id = busy;
    return true;
}

static lock *lock_of(fw_lock_table *table, uint64_t id) {
    lock *found = fw_map_pointer(&table->by_id, id);
    if (!found) {
        found = fw_alloc(sizeof *found);
        fw_map_set_pointer(&table->by_id, id, found);
    }
    return found;
}

static claim *claim_of(lock *wanted, uint32_t track) {
    for (size_t i = 0; i < wanted->claims.count; i++)
        if (wanted->claims.items[i].track == track)
            return &wanted->claims.items[i];
    return NULL;
}

static void remove_claim(fw_lock_table *table, lock *from, claim *done) {
    size_t later = --from->claims.count - (size_t)(done - from->claims.items);
    memmove(done, done + 1, later * sizeof *done);
    table->claims--;
}

static claim *add_claim(fw_lock_table *table, lock *to, const fw_lock_call *call) {
    if (to->claims.count == MAX_CLAIMS_OF_A_LOCK)
        remove_claim(table, to, to->claims.items);
    FW_PUSH(to->claims, (claim){call->track, call->thread, .since_ns = call->time_ns});
    table->claims++;
    return &to->claims.items[to->claims.count - 1];
}

/* When there are too many holders to tell apart, the one that held it least gives way. */
static void blame(claim *wait, const claim *hold, int64_t until_ns) {
    int64_t held_ns = until_ns - FW_MAX(hold->since_ns, wait->since_ns);
    suspect *least = wait->suspects;
    for (suspect *each = wait->suspects; each < wait->suspects + SUSPECTS; each++) {
        if (each->thread == hold->thread) {
            each->held_ns += held_ns;
            return;
        }
        least = each->held_ns < least->held_ns ? each : least;
    }
    if (held_ns > least->held_ns)
        *least = (suspect){hold->thread, held_ns};
}

/* Those who still hold it count too: a game may tell of a release just after it has unlocked. */
static fw_event end_wait(const lock *wanted, claim *wait, int64_t time_ns) {
    for (size_t i = 0; i < wanted->claims.count; i++)
        if (wanted->claims.items[i].depth)
            blame(wait, &wanted->claims.items[i], time_ns);
    suspect most = {0};
    for (size_t i = 0; i < SUSPECTS; i++)
        most = wait->suspects[i].held_ns > most.held_ns ? wait->suspects[i] : most;
    return (fw_event){FW_EVENT_LOCK_WAIT,
                      time_ns,
                      wait->name,
                      .thread = wait->thread,
                      .other_thread = most.thread,
                      .duration_ns = time_ns - wait->since_ns};
}

void fw_locks_wait(fw_lock_table *table, const fw_lock_call *call, uint32_t name) {
    lock *wanted = lock_of(table, call->lock);
    claim *own = claim_of(wanted, call->track);
    if (own && own->depth) /* It is recursive. */
        return;
    if (own)
        remove_claim(table, wanted, own);
    add_claim(table, wanted, call)->name = name;
}

void fw_locks_acquire(fw_lock_table *table, const fw_lock_call *call, bool missed_some,
                      fw_sink *sink) {
    lock *taken = lock_of(table, call->lock);
    claim *own = claim_of(taken, call->track);
    if (!own) {
        own = add_claim(table, taken, call);
    } else if (!own->depth && call->time_ns - own->since_ns >= SHORTEST_WAIT_NS) {
        fw_event wait = end_wait(taken, own, call->time_ns);
        /* A slow wait for a lock that is known to be free is only a thread that lost its CPU. */
        bool may_be_held = missed_some && taken->followed != table->losses + 1;
        if (wait.other_thread || (may_be_held && wait.duration_ns >= SHORTEST_UNEXPLAINED_WAIT_NS))
            fw_sink_event(sink, call->track, &wait);
    }
    if (!own->depth++)
        own->since_ns = call->time_ns;
    own->thread = call->thread;
    taken->followed = table->losses + 1;
}

static claim *only_hold(lock *held) {
    claim *found = NULL;
    for (size_t i = 0; i < held->claims.count; i++) {
        if (found && held->claims.items[i].depth)
            return NULL;
        found = held->claims.items[i].depth ? &held->claims.items[i] : found;
    }
    return found;
}

void fw_locks_release(fw_lock_table *table, const fw_lock_call *call) {
    lock *held = fw_map_pointer(&table->by_id, call->lock);
    if (!held)
        return;
    claim *own = claim_of(held, call->track);
    if (own && own->depth > 1) {
        own->depth--;
        return;
    }
    if (own && !own->depth) { /* It has given up waiting. */
        remove_claim(table, held, own);
        return;
    }
    own = own ? own : only_hold(held); /* One thread may release what another took. */
    const claim unseen = {.thread = call->thread, .since_ns = INT64_MIN};
    for (size_t i = 0; i < held->claims.count; i++)
        if (!held->claims.items[i].depth)
            blame(&held->claims.items[i], own ? own : &unseen, call->time_ns);
    if (own)
        remove_claim(table, held, own);
}

void fw_locks_forget_thread(fw_lock_table *table, uint32_t thread) {
    if (!table->claims)
        return;
    FW_MAP_EACH(slot, &table->by_id) {
        lock *each = slot->pointer;
        for (size_t i = each->claims.count; i--;)
            if (each->claims.items[i].thread == thread)
                remove_claim(table, each, &each->claims.items[i]);
    }
}

void fw_locks_cut_waits(fw_lock_table *table, uint32_t thread, int64_t time_ns, fw_sink *sink) {
    if (!table->claims)
        return;
    FW_MAP_EACH(slot, &table->by_id) {
        lock *each = slot->pointer;
        for (size_t i = each->claims.count; i--;) {
            claim *own = &each->claims.items[i];
            if (own->thread != thread || own->depth)
                continue;
            fw_event wait = end_wait(each, own, time_ns);
            wait.flags = FW_FLAG_UNFINISHED;
            if (wait.other_thread && wait.duration_ns >= SHORTEST_WAIT_NS)
                fw_sink_event(sink, own->track, &wait);
            remove_claim(table, each, own);
        }
    }
}
