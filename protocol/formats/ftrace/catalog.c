#include "formats/ftrace/catalog.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "model/limits.h"

#define F FW_FIELD_BIT
#define TASK (F(PID) | F(COMM))
#define FENCE_ID (F(CONTEXT) | F(SEQNO))
#define GPU(name, needs, family, step)                                                             \
    { name, FW_FTRACE_GPU, FW_TRACE_MACHINE, needs, FW_GPU_##family, FW_GPU_##step }

static const fw_ftrace_type types[] = {
    {"sched_switch", FW_FTRACE_SWITCH, FW_TRACE_GAME,
     F(PREV_COMM) | F(PREV_STATE) | F(NEXT_COMM) | F(NEXT_PID)},
    {"sched_waking", FW_FTRACE_WAKING, FW_TRACE_GAME, TASK},
    {"sched_wakeup", FW_FTRACE_WAKEUP, FW_TRACE_NOBODY, TASK},
    {"sched_wakeup_new", FW_FTRACE_FIRST_WAKEUP, FW_TRACE_GAME, TASK},
    {"task_newtask", FW_FTRACE_NEW_TASK, FW_TRACE_GAME, TASK | F(CLONE_FLAGS)},
    {"task_rename", FW_FTRACE_RENAME, FW_TRACE_GAME, F(NEW_COMM)},
    {"print", FW_FTRACE_MARKER, FW_TRACE_NOBODY, F(BUF)},
    {"cpu_idle", FW_FTRACE_COUNTER, FW_TRACE_NOBODY, F(STATE) | F(CPU_ID)},
    {"cpu_frequency", FW_FTRACE_COUNTER, FW_TRACE_NOBODY, F(STATE) | F(CPU_ID)},
    {"clock_set_rate", FW_FTRACE_COUNTER, FW_TRACE_NOBODY, F(STATE) | F(NAME)},
    {"drm_vblank_event", FW_FTRACE_VBLANK, FW_TRACE_MACHINE, F(CRTC) | F(SEQ)},
    {"dma_fence_wait_start", FW_FTRACE_WAIT_BEGIN, FW_TRACE_MACHINE},
    {"dma_fence_wait_end", FW_FTRACE_WAIT_END, FW_TRACE_MACHINE},
    {"i915_request_wait_begin", FW_FTRACE_WAIT_BEGIN, FW_TRACE_MACHINE},
    {"i915_request_wait_end", FW_FTRACE_WAIT_END, FW_TRACE_MACHINE},
    {"i915_gem_request_wait_begin", FW_FTRACE_WAIT_BEGIN},
    {"i915_gem_request_wait_end", FW_FTRACE_WAIT_END},
    GPU("dma_fence_init", FENCE_ID | F(TIMELINE), FENCE, SUBMIT),
    GPU("dma_fence_emit", FENCE_ID | F(TIMELINE), FENCE, ADD),
    GPU("dma_fence_signaled", FENCE_ID, FENCE, DONE),
    GPU("fence_init", FENCE_ID | F(TIMELINE), FENCE, SUBMIT),
    GPU("fence_emit", FENCE_ID | F(TIMELINE), FENCE, ADD),
    GPU("fence_signaled", FENCE_ID, FENCE, DONE),
    GPU("amdgpu_cs_ioctl", FENCE_ID | F(TIMELINE), AMDGPU, SUBMIT),
    GPU("amdgpu_sched_run_job", FENCE_ID | F(TIMELINE), AMDGPU, RUN),
    GPU("drm_sched_job", 0, SCHEDULER, SUBMIT),
    GPU("drm_run_job", 0, SCHEDULER, RUN),
    GPU("drm_sched_process_job", 0, SCHEDULER, DONE),
    GPU("drm_sched_job_queue", FENCE_ID, SCHEDULER, SUBMIT),
    GPU("drm_sched_job_run", FENCE_ID, SCHEDULER, RUN),
    GPU("drm_sched_job_done", FENCE_ID, SCHEDULER, DONE),
    GPU("i915_request_queue", FENCE_ID, I915, SUBMIT),
    GPU("i915_request_add", FENCE_ID, I915, ADD),
    GPU("i915_request_in", FENCE_ID, I915, RUN),
    GPU("i915_request_out", FENCE_ID, I915, DONE),
    GPU("i915_gem_request_queue", FENCE_ID, I915, SUBMIT),
    GPU("i915_gem_request_add", FENCE_ID, I915, ADD),
    GPU("i915_gem_request_in", FENCE_ID, I915, RUN),
    GPU("i915_gem_request_out", FENCE_ID, I915, DONE),
    GPU("intel_engine_notify", F(SEQNO), I915, NOTIFY),
    GPU("msm_gpu_submit", F(ID) | F(RING), MSM, SUBMIT),
    GPU("msm_gpu_submit_flush", F(ID) | F(RING), MSM, RUN),
    GPU("msm_gpu_submit_retired", F(ID) | F(RING), MSM, DONE),
};

#define NAMED(name, field)                                                                         \
    { name, sizeof(name) - 1, FW_FIELD_##field }

/* clang-format off */
static const struct {
    const char *name;
    size_t size;
    fw_ftrace_field field;
} field_names[] = {
    NAMED("prev_comm", PREV_COMM), NAMED("prev_pid", PREV_PID), NAMED("prev_state", PREV_STATE),
    NAMED("next_comm", NEXT_COMM), NAMED("next_pid", NEXT_PID), NAMED("next_prio", NEXT_PRIO),
    NAMED("comm", COMM), NAMED("pid", PID), NAMED("clone_flags", CLONE_FLAGS),
    NAMED("oldcomm", OLD_COMM), NAMED("newcomm", NEW_COMM), NAMED("oom_score_adj", OOM_SCORE),
    NAMED("buf", BUF), NAMED("name", NAME), NAMED("state", STATE), NAMED("cpu_id", CPU_ID),
    NAMED("crtc", CRTC), NAMED("seq", SEQ), NAMED("time", TIME),
    NAMED("high_prec", HIGH_PREC), NAMED("high-prec", HIGH_PREC),
    NAMED("driver", DRIVER), NAMED("dev", DEV), NAMED("timeline", TIMELINE),
    NAMED("context", CONTEXT), NAMED("ctx", CONTEXT), NAMED("fence_context", CONTEXT),
    NAMED("seqno", SEQNO), NAMED("fence_seqno", SEQNO), NAMED("fence", FENCE), NAMED("id", ID),
    NAMED("ring", RING), NAMED("ringid", RING),
    NAMED("class", CLASS), NAMED("engine", CLASS), NAMED("instance", INSTANCE),
    NAMED("global_seqno", GLOBAL_SEQNO), NAMED("global", GLOBAL_SEQNO),
    NAMED("completed", COMPLETED), NAMED("completed?", COMPLETED), NAMED("elapsed", ELAPSED),
};
/* clang-format on */

const fw_ftrace_type *fw_ftrace_type_named(const char *name) {
    for (size_t i = 0; i < FW_COUNT(types); i++)
        if (*name == *types[i].name && strcmp(name, types[i].name) == 0)
            return &types[i];
    return NULL;
}

fw_ftrace_field fw_ftrace_field_named(const char *name, size_t size) {
    for (size_t i = 0; i < FW_COUNT(field_names); i++)
        if (size == field_names[i].size && memcmp(name, field_names[i].name, size) == 0)
            return field_names[i].field;
    return FW_FIELDS;
}

static bool has(const fw_ftrace_values *values, fw_ftrace_field field) {
    return values->present >> field & 1;
}

static uint64_t number_of(const fw_ftrace_values *values, fw_ftrace_field field) {
    return has(values, field) ? values->of[field].number : 0;
}

static void copy_text(char *out, size_t capacity, const fw_ftrace_values *values,
                      fw_ftrace_field field) {
    const fw_ftrace_value *value = &values->of[field];
    if (!has(values, field)) {
        *out = 0;
    } else if (!value->text) {
        snprintf(out, capacity, "%" PRIu64, value->number);
    } else {
        size_t size = FW_MIN(value->size, capacity - 1);
        memcpy(out, value->text, size);
        out[size] = 0;
    }
}

#define COPY_TEXT(array, field) copy_text(array, sizeof(array), values, FW_FIELD_##field)
#define NUMBER(field) number_of(values, FW_FIELD_##field)
#define HAS(field) has(values, FW_FIELD_##field)

fw_thread_state fw_ftrace_state_of_bits(uint64_t bits, bool is_old) {
    enum { S = 1, D = 2, T = 4 | 8, X = 16 | 32, PARKED_OR_IDLE = 64 | 128 };
    enum { OLD_DEAD = 64, OLD_PARKED = 512, OLD_NO_LOAD = 1024 };
    if (bits & (is_old ? X | OLD_DEAD : X))
        return FW_STATE_DEAD;
    if (bits & T)
        return FW_STATE_STOPPED;
    if (bits & D)
        return is_old && (bits & OLD_NO_LOAD) ? FW_STATE_SLEEPING : FW_STATE_IO;
    return bits & (S | (is_old ? OLD_PARKED : PARKED_OR_IDLE)) ? FW_STATE_SLEEPING
                                                               : FW_STATE_RUNNABLE;
}

static fw_thread_state state_of(const fw_ftrace_values *values) {
    const fw_ftrace_value *state = &values->of[FW_FIELD_PREV_STATE];
    if (!state->text || !state->size || *state->text <= '9')
        return fw_ftrace_state_of_bits(state->number, values->has_old_states);
    switch (*state->text) {
    case 'R':
        return FW_STATE_RUNNABLE;
    case 'D':
        return memchr(state->text, 'N', state->size) ? FW_STATE_SLEEPING : FW_STATE_IO;
    case 'T':
    case 't':
        return FW_STATE_STOPPED;
    case 'X':
    case 'Z':
    case 'x':
        return FW_STATE_DEAD;
    default:
        return FW_STATE_SLEEPING;
    }
}

static void fill_switch(const fw_ftrace_values *values, fw_ftrace_event *event) {
    if (HAS(PREV_PID))
        event->current.tid = (uint32_t)NUMBER(PREV_PID);
    COPY_TEXT(event->current.comm, PREV_COMM);
    event->subject.tid = (uint32_t)NUMBER(NEXT_PID);
    COPY_TEXT(event->subject.comm, NEXT_COMM);
    event->state = state_of(values);
    if (HAS(NEXT_PRIO))
        event->value = (fw_value){FW_VALUE_INT, .integer = (int32_t)NUMBER(NEXT_PRIO)};
}

static void fill_counter(const fw_ftrace_type *type, const fw_ftrace_values *values,
                         fw_ftrace_event *event) {
    char name[FW_FTRACE_NAME_BYTES];
    if (type->needs & F(NAME))
        COPY_TEXT(name, NAME);
    else
        snprintf(name, sizeof name, "CPU %u", (unsigned)NUMBER(CPU_ID));
    snprintf(event->counter, sizeof event->counter, "%s %s", name,
             strcmp(type->name, "cpu_idle") == 0 ? "idle state" : "frequency");
    event->value = (fw_value){FW_VALUE_INT, .integer = (int64_t)NUMBER(STATE)};
}

static void name_queue(const fw_ftrace_values *values, fw_ftrace_gpu *gpu) {
    unsigned ring = (unsigned)NUMBER(RING);
    if (gpu->family == FW_GPU_MSM)
        snprintf(gpu->queue, sizeof gpu->queue, "msm ring%u", ring);
    else if (gpu->family == FW_GPU_I915 && HAS(CLASS))
        snprintf(gpu->queue, sizeof gpu->queue, "i915 %u:%u", (unsigned)NUMBER(CLASS),
                 (unsigned)NUMBER(INSTANCE));
    else if (gpu->family == FW_GPU_I915)
        snprintf(gpu->queue, sizeof gpu->queue, "i915 ring%u", ring);
    else if (gpu->family != FW_GPU_SCHEDULER)
        COPY_TEXT(gpu->queue, TIMELINE);
    else
        copy_text(gpu->queue, sizeof gpu->queue, values, HAS(NAME) ? FW_FIELD_NAME : FW_FIELD_RING);
}

static bool fill_gpu(const fw_ftrace_type *type, const fw_ftrace_values *values,
                     fw_ftrace_gpu *gpu) {
    *gpu = (fw_ftrace_gpu){type->family,   type->step,   NUMBER(CONTEXT),
                           NUMBER(SEQNO),  HAS(CONTEXT), (uint32_t)NUMBER(GLOBAL_SEQNO),
                           NUMBER(ELAPSED)};
    if (type->family == FW_GPU_MSM)
        gpu->seqno = NUMBER(ID);
    else if (type->step == FW_GPU_NOTIFY)
        gpu->global_seqno = (uint32_t)gpu->seqno;
    else if (!gpu->has_context)
        gpu->seqno = NUMBER(FENCE);
    if (HAS(COMPLETED) && !NUMBER(COMPLETED))
        gpu->step = FW_GPU_PAUSE;
    name_queue(values, gpu);
    copy_text(gpu->device, sizeof gpu->device, values,
              type->family == FW_GPU_FENCE ? FW_FIELD_DRIVER : FW_FIELD_DEV);
    return type->needs || gpu->has_context || HAS(FENCE);
}

bool fw_ftrace_interpret(const fw_ftrace_type *type, const fw_ftrace_values *values,
                         fw_ftrace_event *event) {
    enum { CLONE_THREAD_FLAG = 0x10000 };
    if (type->needs & ~values->present)
        return false;
    event->kind = type->kind;
    switch (type->kind) {
    case FW_FTRACE_SWITCH:
        fill_switch(values, event);
        break;
    case FW_FTRACE_WAKING:
    case FW_FTRACE_WAKEUP:
    case FW_FTRACE_FIRST_WAKEUP:
    case FW_FTRACE_NEW_TASK:
        event->subject.tid = (uint32_t)NUMBER(PID);
        COPY_TEXT(event->subject.comm, COMM);
        event->is_thread = NUMBER(CLONE_FLAGS) & CLONE_THREAD_FLAG;
        break;
    case FW_FTRACE_RENAME: /* Some kernels leave out the tid of a task that renames itself. */
        event->subject.tid = HAS(PID) ? (uint32_t)NUMBER(PID) : event->current.tid;
        COPY_TEXT(event->subject.comm, NEW_COMM);
        break;
    case FW_FTRACE_MARKER:
        event->value = (fw_value){
            FW_VALUE_TEXT, .text = {values->of[FW_FIELD_BUF].text, values->of[FW_FIELD_BUF].size}};
        return event->value.text.bytes != NULL;
    case FW_FTRACE_COUNTER:
        fill_counter(type, values, event);
        break;
    case FW_FTRACE_VBLANK:
        event->vblank.crtc = (uint32_t)NUMBER(CRTC);
        event->vblank.count = (uint32_t)NUMBER(SEQ);
        event->vblank.precise_ns = NUMBER(HIGH_PREC) ? fw_time_clamp((int64_t)NUMBER(TIME)) : 0;
        break;
    case FW_FTRACE_GPU:
        return fill_gpu(type, values, &event->gpu);
    default:
        break;
    }
    return true;
}
