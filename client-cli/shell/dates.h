/* Dates in this machine's time zone. */
#pragma once
#include "base/units.h"

/* 2026-01-31T12:00:00Z as 2026-01-31 13:00:00; empty if it is no such date. */
fw_shown fw_local_date(const char *utc);
/* Now, as 20260131-130000. */
fw_shown fw_local_stamp(void);
