/* The events that mean something here, and their fields. The binary and the text reader each find
 * the fields' values, and this makes the same event of them. */
#pragma once
#include "formats/ftrace/event.h"

typedef enum {
    /* In text, these may hold spaces. */
    FW_FIELD_COMM,
    FW_FIELD_PREV_COMM,
    FW_FIELD_NEXT_COMM,
    FW_FIELD_OLD_COMM,
    FW_FIELD_NEW_COMM,
    FW_FIELD_TIMELINE,

    FW_FIELD_PID,
    FW_FIELD_PREV_PID,
    FW_FIELD_PREV_STATE,
    FW_FIELD_NEXT_PID,
    FW_FIELD_NEXT_PRIO,
    FW_FIELD_CLONE_FLAGS,
    FW_FIELD_OOM_SCORE,
    FW_FIELD_BUF,
    FW_FIELD_NAME,
    FW_FIELD_STATE,
    FW_FIELD_CPU_ID,
    FW_FIELD_CRTC,
    FW_FIELD_SEQ,
    FW_FIELD_TIME,
    FW_FIELD_HIGH_PREC,
    FW_FIELD_DRIVER,
    FW_FIELD_DEV,
    FW_FIELD_CONTEXT,
    FW_FIELD_SEQNO,
    FW_FIELD_FENCE,
    FW_FIELD_ID,
    FW_FIELD_RING,
    FW_FIELD_CLASS,
    FW_FIELD_INSTANCE,
    FW_FIELD_GLOBAL_SEQNO,
    FW_FIELD_COMPLETED,
    FW_FIELD_ELAPSED,
    FW_FIELDS
} fw_ftrace_field;

#define FW_FIELD_BIT(name) (UINT64_C(1) << FW_FIELD_##name)

typedef struct {
    uint64_t number;
    const char *text; /* NULL for a number in binary. It has no NUL at its end. */
    size_t size;
} fw_ftrace_value;

typedef struct {
    uint64_t present; /* A bit for each field; the others are not initialised. */
    fw_ftrace_value of[FW_FIELDS];
    bool has_old_states; /* The bits of `prev_state` are those before Linux 4.14. */
} fw_ftrace_values;

static inline void fw_ftrace_set(fw_ftrace_values *values, fw_ftrace_field field,
                                 fw_ftrace_value value) {
    values->present |= UINT64_C(1) << field;
    values->of[field] = value;
}

/* Whose events of a type a live recording wants. */
typedef enum { FW_TRACE_NOBODY, FW_TRACE_GAME, FW_TRACE_MACHINE } fw_ftrace_scope;

typedef struct {
    const char *name;
    fw_ftrace_kind kind;
    fw_ftrace_scope scope;
    uint64_t needs; /* Fields. */
    fw_ftrace_gpu_family family;
    fw_ftrace_gpu_step step;
} fw_ftrace_type;

/* NULL for any other event. */
const fw_ftrace_type *fw_ftrace_type_named(const char *name);
/* By its name in binary or in text; FW_FIELDS for any other. */
fw_ftrace_field fw_ftrace_field_named(const char *name, size_t size);

/* From the bits of `prev_state`; `is_old` for a kernel before Linux 4.14. */
fw_thread_state fw_ftrace_state_of_bits(uint64_t bits, bool is_old);

/* Adds to an event that has its time, CPU and current task. False if a field is missing. */
bool fw_ftrace_interpret(const fw_ftrace_type *type, const fw_ftrace_values *values,
                         fw_ftrace_event *event);
