/* One real-time ETW logger, and the thread that reads it. Results are Windows error codes. */
#pragma once
#include "formats/etw/providers.h"
#include "sources/etw/queue.h"

/* Running totals. */
typedef struct {
    uint32_t events, buffers;
} fw_etw_losses;

typedef struct {
    char name[32];
    uint32_t kernel_flags; /* EVENT_TRACE_FLAG_; 0 for a logger of providers. */
    fw_buffer *journal;    /* Optional: gets a line for each call to ETW. */

    uint64_t handle; /* 0 unless it runs. */
    uint64_t consumer;
    bool is_open, has_thread;
    bool was_unreadable; /* It started, but could not be connected to. */
    uv_thread_t thread;
    _Atomic uint32_t reader_result; /* Of ProcessTrace(), once that has returned. */
    fw_etw_queue queue;             /* While `is_open`. */
    uint64_t ticks_per_second;
    fw_etw_losses losses;
    FW_ARRAY(const fw_etw_provider *) providers;
} fw_etw_logger;

/* Stops the logger of this name, whoever started it. Returns whether there was one. */
bool fw_etw_logger_remove(fw_etw_logger *logger);
/* Starts it and connects to it. Events wait in ETW's buffers until fw_etw_logger_read(). */
uint32_t fw_etw_logger_open(fw_etw_logger *logger);
uint32_t fw_etw_logger_enable(fw_etw_logger *logger, const fw_etw_provider *provider);
bool fw_etw_logger_read(fw_etw_logger *logger);
/* Has ETW hand over buffers that are not full, and updates `losses`. */
uint32_t fw_etw_logger_flush(fw_etw_logger *logger);
/* Returns once its last event is in the queue. */
void fw_etw_logger_stop(fw_etw_logger *logger);
void fw_etw_logger_close(fw_etw_logger *logger);

/* Notes a call in the journal, and returns its result. */
uint32_t fw_etw_logger_called(const fw_etw_logger *logger, const char *call, uint32_t result);
