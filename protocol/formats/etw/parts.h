/* What the parts of the decoder share. Each part is some providers' events. */
#pragma once
#include "base/buffer.h"
#include "base/text.h"
#include "formats/etw/decoder.h"

typedef struct {
    fw_etw_options options;
    fw_board *board;
    fw_sink *sink;
    uint64_t frames;
    uint64_t malformed, newer_than_known; /* Events, told in notices at the end. */
    fw_etw_decoder *decoder;
    struct fw_etw_kernel *kernel; /* It knows the processes and threads. */
} fw_etw_context;

typedef struct {
    void *(*open)(fw_etw_context *context);
    /* False if the event is not this part's. */
    bool (*take)(void *part, const fw_etw_record *record, int64_t time_ns);
    void (*lost)(void *part, int64_t time_ns);   /* May be NULL. */
    void (*finish)(void *part, int64_t time_ns); /* May be NULL. */
    void (*close)(void *part);
} fw_etw_part;

extern const fw_etw_part fw_etw_kernel_part;
extern const fw_etw_part fw_etw_graphics_part;
extern const fw_etw_part fw_etw_tracelogging_part;

/* The thread of these ids now, added if it is new. `pid` may be FW_ETW_NO_ID. NULL for idle. */
fw_thread *fw_etw_thread(fw_etw_context *context, uint32_t pid, uint32_t tid, int64_t time_ns);
/* Its id in the thread table, added if it is new. */
uint32_t fw_etw_process(fw_etw_context *context, uint32_t pid, int64_t time_ns);
bool fw_etw_is_recorded(const fw_etw_context *context, uint32_t pid);

/* In fields.c. */
int64_t fw_etw_time(const fw_etw_clock *clock, int64_t ticks);
fw_guid fw_read_guid(fw_reader *r);
/* Each consumes text and the zero that ends it, or the rest, and gives the text alone. */
fw_reader fw_read_wide_text(fw_reader *r);
fw_reader fw_read_narrow_text(fw_reader *r);
