/* framewake_gpu.h: put your GPU's work on framewake's timeline, whatever the API. C11 and C++11.
 * MIT licence. Vulkan needs none of this: use `framewake record --gpu`.
 *
 *     queue = fw_gpu_queue("Direct", 1e9 / ticks_per_second, 64);              once
 *
 *     if (fw_gpu_recording()) {                                                each frame
 *         fw_gpu_calibrate(queue, read_gpu_counter(), fw_now(), 0);
 *         FW_ZONE("Submit");
 *         frame->submit = fw_gpu_mark();
 *         submit_with_timestamp_queries(frame);
 *     }
 *
 *     fw_gpu_span span = {"Shadows", "pass", ticks[0], ticks[1]};              when they resolve
 *     fw_gpu_spans(queue, frame->submit, &span, 1);
 *
 * It is part of the same library as framewake.h, and all that is said there of building, cost, loss
 * and safety holds here. Nothing waits for the GPU, all text is copied, and ids and marks belong to
 * the copy of the SDK that gave them.
 */
#ifndef FRAMEWAKE_GPU_H
#define FRAMEWAKE_GPU_H

#include "framewake.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef uint32_t fw_gpu_queue_id;

/* A moment at which the CPU asked for GPU work. All zeroes means none. */
typedef struct {
    uint64_t link;
    int64_t time_ns;
    uint32_t thread, recording;
} fw_gpu_call;

typedef struct {
    const char *key;  /* Up to 63 bytes. */
    const char *text; /* Up to 1,023 bytes; NULL if the value is the number. */
    int64_t number;
} fw_gpu_tag;

/* Zero it first: only the name, `begin` and `end` are needed. */
typedef struct {
    const char *name; /* Up to 1,023 bytes. Each distinct text is a row in the statistics. */
    /* Up to 63 bytes, or NULL. The Vulkan layer's are "submit", "command buffer", "pass", "label"
     * and "draw". */
    const char *category;
    uint64_t begin, end; /* In the queue's ticks. */
    /* When the GPU took the work up, if it then had to wait for the work before. */
    uint64_t pre_start;
    int has_pre_start;
    /* 0 is outermost, and 255 the deepest. A span's parent is the nearest one before it, in the
     * same call, with a smaller depth. */
    unsigned depth;
    fw_gpu_call recorded_by; /* Without one, the span is linked to the submit. */
    const fw_gpu_tag *tags;  /* Up to 32, and as many as fit in 4,096 bytes with the name. */
    size_t tag_count;
} fw_gpu_span;

#ifndef FRAMEWAKE_DISABLE

/* A new queue, which gets a track of its own. Its counter wraps after `valid_bits` bits, up to 64.
 * It may be made and renamed before an agent attaches, and lasts as long as the process. */
FW_API_ fw_gpu_queue_id fw_gpu_queue(const char *name, double ns_per_tick, unsigned valid_bits);
FW_API_ void fw_gpu_rename(fw_gpu_queue_id queue, const char *name);

/* 0 while idle, and otherwise different for each recording: calibrate again when it changes. */
FW_API_ uint32_t fw_gpu_recording(void);

/* Says that the queue's counter read `ticks` at `cpu_ns` of fw_now(). Call it before a recording's
 * first spans, and then about once a second or more often, since the clocks drift apart. Set
 * `is_estimate` if the two were not read together; the capture then says so. */
FW_API_ void fw_gpu_calibrate(fw_gpu_queue_id queue, uint64_t ticks, int64_t cpu_ns,
                              int is_estimate);

/* Marks this thread's innermost open zone as asking for GPU work. Call it just before the API's
 * own call, and keep the result for fw_gpu_spans(). All zeroes while idle. */
FW_API_ fw_gpu_call fw_gpu_mark(void);

/* The spans of one submit: from any thread, late, and in any order of submits. `submit` may be all
 * zeroes. No span is shown as starting before its submit, or as lying outside its parent. */
FW_API_ void fw_gpu_spans(fw_gpu_queue_id queue, fw_gpu_call submit, const fw_gpu_span *spans,
                          size_t count);

/* Counts spans that you could not measure, which are shown as a gap on the queue's track. */
FW_API_ void fw_gpu_lost(fw_gpu_queue_id queue, uint64_t count, const char *reason);

/* A warning, such as "queue Copy has no timestamps", for this recording and every later one. It
 * may be given before an agent attaches. The first 64 distinct texts are kept. */
FW_API_ void fw_gpu_note(const char *text);

/* Marks a frame of the set "Presents", which is the main one unless the game uses FW_FRAME(). */
FW_API_ void fw_gpu_present(void);

#else

static inline fw_gpu_queue_id fw_gpu_queue(const char *name, double ns_per_tick,
                                           unsigned valid_bits) {
    (void)name, (void)ns_per_tick, (void)valid_bits;
    return 0;
}

static inline void fw_gpu_rename(fw_gpu_queue_id queue, const char *name) {
    (void)queue, (void)name;
}

static inline uint32_t fw_gpu_recording(void) {
    return 0;
}

static inline void fw_gpu_calibrate(fw_gpu_queue_id queue, uint64_t ticks, int64_t cpu_ns,
                                    int is_estimate) {
    (void)queue, (void)ticks, (void)cpu_ns, (void)is_estimate;
}

static inline fw_gpu_call fw_gpu_mark(void) {
    fw_gpu_call none = {0, 0, 0, 0};
    return none;
}

static inline void fw_gpu_spans(fw_gpu_queue_id queue, fw_gpu_call submit, const fw_gpu_span *spans,
                                size_t count) {
    (void)queue, (void)submit, (void)spans, (void)count;
}

static inline void fw_gpu_lost(fw_gpu_queue_id queue, uint64_t count, const char *reason) {
    (void)queue, (void)count, (void)reason;
}

static inline void fw_gpu_note(const char *text) {
    (void)text;
}

static inline void fw_gpu_present(void) {
}

#endif /* FRAMEWAKE_DISABLE */

#ifdef __cplusplus
}
#endif

#endif /* FRAMEWAKE_GPU_H */
