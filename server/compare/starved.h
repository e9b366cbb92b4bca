/* How much a busy machine held a game up. */
#pragma once
#include "query/context.h"

/* The most that one thread of the process waited for a CPU in the stretch, leaving out short waits
 * and those behind its own threads. With NULL, of any recorded process. 0 without scheduling. */
uint64_t fw_starved_ns(fw_query_context *context, const fw_process_row *process, int64_t from_ns,
                       int64_t to_ns);
