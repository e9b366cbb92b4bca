/* One of Perfetto's kernel events as an event for ftrace's decoder. */
#pragma once
#include "formats/ftrace/catalog.h"
#include "formats/ftrace/records.h"
#include "formats/perfetto/system.pb-c.h"

/* Adds to an event that has its time, CPU and current task. `details` is room for
 * FW_FTRACE_MAX_DETAILS, which it then points to. False if its kind is not in system.proto. */
bool fw_perfetto_kernel_event(const Pfs__FtraceEvent *from, bool has_old_states,
                              fw_ftrace_detail *details, fw_ftrace_event *event);
