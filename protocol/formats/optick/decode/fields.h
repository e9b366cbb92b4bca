/* Reads a record's payload field by field, straight from the input: one record can hold all the
 * switches of a capture. An overrun sets `failed` for good and reads as zero. */
#pragma once
#include "formats/common/input.h"
#include "formats/optick/wire.h"
#include "model/limits.h"

#define FW_OPTICK_NO_TIME INT64_MIN

typedef struct {
    int64_t frequency;
    int64_t origin; /* Above 0, times are 32 bits, to be shifted and added to it. */
    uint32_t shift;
    /* While `seeks_offset`, the next time that is read becomes `target_ns`. */
    bool seeks_offset;
    int64_t target_ns, offset_ns;
} fw_optick_clock;

typedef struct {
    fw_input *input;
    uint64_t left;
    bool failed;
    uint32_t version;
    bool has_fibers; /* Other applications than the stock one leave them out. */
    fw_optick_clock *clock;
} fw_optick_fields;

typedef struct {
    int64_t start_ns, end_ns;
} fw_optick_span;

typedef char fw_optick_text[FW_MAX_TEXT_BYTES + 1];

/* Valid until the next read; NULL if fewer remain. */
const uint8_t *fw_optick_bytes(fw_optick_fields *in, size_t count);
void fw_optick_skip(fw_optick_fields *in, uint64_t count);
uint64_t fw_optick_number(fw_optick_fields *in, size_t width);
float fw_optick_float(fw_optick_fields *in);
/* Of a list whose items have at least this size each. */
uint32_t fw_optick_count(fw_optick_fields *in, size_t item_bytes);
/* These keep what fits, and return `out`. */
const char *fw_optick_string(fw_optick_fields *in, fw_optick_text out);
const char *fw_optick_wide_string(fw_optick_fields *in, fw_optick_text out);

/* FW_OPTICK_NO_TIME for one that was never set. */
int64_t fw_optick_long_time(fw_optick_fields *in);
int64_t fw_optick_time(fw_optick_fields *in);
fw_optick_span fw_optick_times(fw_optick_fields *in);

static inline uint32_t fw_optick_u32(fw_optick_fields *in) {
    return (uint32_t)fw_optick_number(in, 4);
}

static inline size_t fw_optick_time_bytes(const fw_optick_fields *in) {
    return in->clock->origin > 0 ? 4 : 8;
}

static inline bool fw_optick_is_span(fw_optick_span span) {
    return span.start_ns != FW_OPTICK_NO_TIME && span.start_ns <= span.end_ns;
}
