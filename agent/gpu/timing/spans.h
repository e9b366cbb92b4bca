/* Turns a flight's results into nested spans, and hands them to the SDK. */
#pragma once
#include "flight.h"

enum { FW_MAX_SPAN_DEPTH = 128 };

typedef struct {
    size_t span;
    fw_span_kind kind;
    bool has_ended; /* A label that ended inside a later pass lasts until the pass ends. */
} fw_open_span;

/* One for each queue. A zeroed one is ready. */
typedef struct {
    fw_names carried; /* The labels that the last flight left open, outermost first. */
    uint64_t last_serial;
    uint32_t last_recording;

    /* For the flight in hand. */
    FW_ARRAY(fw_gpu_span) spans;
    FW_ARRAY(fw_gpu_tag) tags;
    FW_ARRAY(const char *) labels; /* Open between two command buffers. */
    fw_open_span open[FW_MAX_SPAN_DEPTH];
    size_t depth;
    size_t too_deep[FW_SPAN_DRAW + 1]; /* Open spans of each kind that did not fit. */
    uint64_t ticks, lost;
    const char *loss_reason;
} fw_span_builder;

void fw_spans_report(fw_span_builder *builder, fw_gpu_queue_id track, const fw_flight *flight);
void fw_span_builder_free(fw_span_builder *builder);
