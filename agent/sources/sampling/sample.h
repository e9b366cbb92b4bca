/* What perf's samples hold on this processor, and how to read one. */
#pragma once
#include "symbols/unwind.h"
#include "system/perf.h"

/* Sets what a software event's samples hold. */
struct perf_event_attr fw_sampling_event(uint64_t kind, uint64_t period);

typedef struct {
    uint64_t period;
    /* The registers and the stack, less its padding. Empty for a thread of the kernel. */
    fw_reader state;
} fw_sample;

bool fw_sample_parse(fw_reader body, fw_sample *sample);
/* `stack` borrows the state's bytes. */
bool fw_sample_stack(fw_reader state, fw_stack_copy *stack);
