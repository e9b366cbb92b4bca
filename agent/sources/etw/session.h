/* The two loggers of one recording. With two, graphics still work where the kernel's are refused.
 */
#pragma once
#include "base/error.h"
#include "sources/etw/logger.h"

enum { FW_ETW_KERNEL, FW_ETW_GRAPHICS, FW_ETW_LOGGERS };
enum { FW_ETW_MAX_SESSIONS = 4 };

typedef struct {
    uint32_t sample_hz;
    fw_buffer *journal; /* Optional, for the loggers. */

    fw_etw_logger loggers[FW_ETW_LOGGERS];
    void *claim;               /* Tells other agents that the loggers' names are in use. */
    uint32_t earlier_interval; /* Of sampling, to put back; 0 if it was not changed. */
    unsigned leftovers;        /* Loggers of an agent that was killed, now stopped. */
    fw_buffer missing;         /* What cannot be recorded and why, in one line. */
    bool needs_elevation;
} fw_etw_session;

/* False if neither logger runs. Close it either way. */
bool fw_etw_session_open(fw_etw_session *session);
/* Enables the providers and begins to fill the queues. Replaces `missing`. */
void fw_etw_session_start(fw_etw_session *session);
/* False, once, if the logger has stopped giving events, with `err` saying why. */
bool fw_etw_session_flush(fw_etw_session *session, size_t logger, fw_error *err);
void fw_etw_session_stop(fw_etw_session *session);
void fw_etw_session_close(fw_etw_session *session);

uint32_t fw_etw_os_build(void);
/* Records for a moment, and lists each call's result and the kinds of events that came. */
void fw_etw_self_test(fw_buffer *report);
