/* The records on a track. Times are nanoseconds on the host's clock. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Stored in captures: never renumber. */
typedef enum {
    FW_VALUE_NONE = 0,
    FW_VALUE_INT = 1,
    FW_VALUE_FLOAT = 2,
    FW_VALUE_TEXT = 3,
    FW_VALUE_VEC3 = 4,
} fw_value_kind;

typedef struct {
    fw_value_kind kind;
    union {
        int64_t integer;
        double real;
        float vec3[3];
        struct {
            const char *bytes; /* Borrowed; has no NUL at its end. */
            size_t size;
        } text;
    };
} fw_value;

typedef struct {
    uint32_t key; /* A description. */
    fw_value value;
} fw_tag;

/* Stored in captures: never renumber. BEGIN, END, CUT and TAG work on the track's stack of open
 * spans and come in time order. The others stand alone and may come in any order. */
typedef enum {
    FW_EVENT_END = 0,
    FW_EVENT_CUT = 1,     /* Ends a span whose real end was never seen: it is unfinished. */
    FW_EVENT_TAG = 2,     /* `description` is the key of `value`, on the innermost open span. */
    FW_EVENT_INSTANT = 3, /* Named by `description`, or without one by the text in `value`. */
    FW_EVENT_COUNTER = 4,
    FW_EVENT_SPAN = 5,  /* Ends at `time_ns`; may overlap others. */
    FW_EVENT_FRAME = 6, /* Ends at `time_ns`. */
    FW_EVENT_SWITCH = 7,
    FW_EVENT_WAKEUP = 8,
    FW_EVENT_SAMPLE = 9,
    FW_EVENT_LINK = 10,  /* The innermost open span asked for the SPAN that has this `link`. */
    FW_EVENT_FIBER = 11, /* The fiber now runs on `thread`; 0 when it is suspended. */
    /* Ends at `time_ns`: `thread` waited for the lock `description`, which `other_thread` held for
     * most of that time (0 if not known). On the track of the zones that it lies in. */
    FW_EVENT_LOCK_WAIT = 12,
    /* `link` calls in the innermost open span took `value.integer` bytes from the pool
     * `description`, or with FW_FLAG_FREED gave them back, and then the value is not above 0. */
    FW_EVENT_ALLOCATION = 13,
    FW_EVENT_UNKNOWN = 31, /* Of a later release; only readers see it. */
    FW_EVENT_BEGIN = 32,
} fw_event_kind;

/* Why a thread left its CPU. Stored in captures: never renumber. */
typedef enum {
    FW_STATE_RUNNABLE = 0,
    FW_STATE_SLEEPING = 1,
    FW_STATE_IO = 2,
    FW_STATE_STOPPED = 3,
    FW_STATE_DEAD = 4,
} fw_thread_state;

enum {
    FW_FLAG_UNFINISHED = 1, /* SPAN */
    FW_FLAG_LOST_MARKS = 2, /* FRAME: it may really be several frames. */
    FW_FLAG_INTERRUPT = 4,  /* WAKEUP: no thread is to blame. */
    FW_FLAG_INCOMPLETE = 8, /* SAMPLE: the stack does not reach its outermost frame. */
    FW_FLAG_BLOCKED = 16, /* SAMPLE: taken as the thread left its CPU to wait, not by the clock. */
    FW_FLAG_UNSURE = 32,  /* WAKEUP: the waker may only have been interrupted. */
    FW_FLAG_ESTIMATED = 64, /* SPAN: its clock was matched to the host's by an estimate. */
    FW_FLAG_FREED = 128,    /* ALLOCATION: frees, even if their size is not known. */
};

typedef struct {
    fw_event_kind kind;
    int64_t time_ns;
    uint32_t description;
    uint32_t flags;
    /* SPAN: who began or submitted it. SWITCH: who left. WAKEUP: who was woken. SAMPLE, FIBER. */
    uint32_t thread;
    uint32_t other_thread; /* SWITCH: who came. WAKEUP: the waker. 0 is idle, or not known. */
    fw_thread_state state; /* SWITCH */
    /* SPAN, FRAME, LOCK_WAIT: its length. SWITCH: how long `thread` had run; 0 if not known.
     * SAMPLE: the sampling period, or if it is BLOCKED, the time until the thread ran again. */
    int64_t duration_ns;
    int64_t submit_lead_ns, queue_lead_ns; /* SPAN on a GPU: how long before its start. */
    uint64_t link;                         /* SPAN, LINK */
    uint32_t depth;                        /* SPAN: how many others it lies inside. */
    int64_t children_ns; /* SPAN: how much of it those directly inside it cover. */
    fw_value value;
    const fw_tag *tags; /* SPAN, INSTANT */
    size_t tag_count;
    const uint32_t *stack; /* SAMPLE: symbols, innermost first. */
    size_t stack_depth;
} fw_event;

static inline int64_t fw_event_start(const fw_event *event) {
    bool has_length = event->kind == FW_EVENT_SPAN || event->kind == FW_EVENT_FRAME ||
                      event->kind == FW_EVENT_LOCK_WAIT;
    return event->time_ns - (has_length ? event->duration_ns : 0);
}

/* Events were lost here, this many, for this reason. A zone is one event. */
typedef struct {
    uint32_t track; /* 0 if it is not about one track. */
    int64_t begin_ns, end_ns;
    uint64_t count;
    const char *reason;
} fw_gap;
