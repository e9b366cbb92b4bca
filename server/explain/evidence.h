/* All but zones that a stretch holds about each thread: its states, waits for locks, samples and
 * gaps, and who had each CPU. Every list is in order of time. */
#pragma once
#include "query/gap_map.h"
#include "query/schedule.h"

enum { FW_MAX_EVIDENCE = 1 << 21 }; /* Items in all. */

typedef struct {
    int64_t begin_ns, end_ns;
    fw_run_state state;
    fw_cause_kind cause;
    const fw_thread_row *other; /* Of the cause. */
    const fw_track_row *cpu;
} fw_state_span;

typedef struct {
    int64_t begin_ns, end_ns;
    const fw_description_row *lock;
    const fw_thread_row *holder; /* NULL if it is not known. */
} fw_lock_span;

/* The sampling period from a sample on, or the wait that began with this stack. One function has
 * one symbol here. */
typedef struct {
    int64_t begin_ns, end_ns;
    const fw_symbol_row *function, *own_function;
} fw_stack_span;

typedef struct {
    FW_ARRAY(fw_state_span) states;
    FW_ARRAY(fw_lock_span) locks;
    FW_ARRAY(fw_stack_span) samples, wait_stacks;
    fw_gap_map gaps;
    uint64_t visit; /* For those who follow waits. */
} fw_thread_evidence;

typedef struct {
    fw_map threads, cpus;
    fw_gap_map gaps;     /* Of no one track. */
    fw_gap_map cpu_gaps; /* With those. */
    size_t count;
    int64_t cut_ns; /* From when there was no room for all; else INT64_MAX. */
} fw_evidence;

void fw_evidence_load(fw_evidence *evidence, fw_query_context *context, int64_t from_ns,
                      int64_t to_ns);
void fw_evidence_free(fw_evidence *evidence);

/* Never NULL. */
fw_thread_evidence *fw_evidence_of(fw_evidence *evidence, const fw_thread_row *thread);
/* NULL if it was idle, or that is not known. Lowers `until_ns` to when that changes. */
const fw_thread_row *fw_evidence_on_cpu(const fw_evidence *evidence, const fw_track_row *cpu,
                                        int64_t time_ns, int64_t *until_ns);
