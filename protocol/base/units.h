/* Times, sizes and counts as people write and read them. */
#pragma once
#include <stdint.h>

#include "base/error.h"

#define FW_US INT64_C(1000)
#define FW_MS INT64_C(1000000)
#define FW_SECOND INT64_C(1000000000)
#define FW_KIB ((size_t)1024)
#define FW_MIB (1024 * FW_KIB)

/* `90s`, `1.5s`, `250ms`, `2m`, `-3us`; a bare number is seconds. Exact to the nanosecond. */
bool fw_parse_time(const char *text, int64_t *ns, fw_error *err);
/* `512K`, `32M`, `1.5G` (powers of 1024; `MB` and `MiB` too); a bare number is bytes. */
bool fw_parse_size(const char *text, uint64_t *bytes, fw_error *err);
/* Decimal digits and nothing else, at most `max`. */
bool fw_parse_count(const char *text, uint64_t max, uint64_t *count);

/* Returned by value, so that `fw_show_time(ns).text` can be an argument. */
typedef struct {
    char text[40];
} fw_shown;

fw_shown fw_show_time(int64_t ns);      /* 16.7 ms */
fw_shown fw_show_size(uint64_t bytes);  /* 3.20 MiB */
fw_shown fw_show_count(uint64_t count); /* 1,234,567 */
fw_shown fw_show_date(int64_t unix_ns); /* 2026-01-31T12:00:00Z */
fw_shown fw_show_double(double value);  /* The fewest digits that read back the same. */
fw_shown fw_show_float(float value);
