/* Sampling by the kernel's profile interrupt. Results are Windows error codes. */
#pragma once
#include "sources/etw/logger.h"

enum { FW_ETW_MAX_SAMPLE_HZ = 8000 };

/* Before a logger that samples is started. */
uint32_t fw_etw_profile_allow(const fw_etw_logger *logger);
/* Asks for stacks, and sets the rate. That is the whole machine's, so `earlier` gets what to put
 * back, or 0. */
uint32_t fw_etw_profile_begin(const fw_etw_logger *logger, uint32_t hz, uint32_t *earlier);
void fw_etw_profile_end(const fw_etw_logger *logger, uint32_t earlier);
