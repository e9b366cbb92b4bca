/* An ETW event, from a file or from a live logger. */
#pragma once
#include "base/reader.h"

typedef struct {
    uint32_t a;
    uint16_t b, c;
    uint8_t d[8];
} fw_guid;

static inline bool fw_guid_is(const fw_guid *a, const fw_guid *b) {
    return memcmp(a, b, sizeof *a) == 0;
}

#define FW_ETW_NO_ID UINT32_MAX

/* What the readers point to is borrowed for the call. */
typedef struct {
    fw_guid provider; /* Of a kernel event too, whose group has become its class. */
    fw_guid activity;
    uint16_t id, task;
    uint8_t version, opcode, level;
    uint8_t pointer_bytes; /* 4 or 8. */
    bool is_classic;       /* A kernel or old-style event, which goes by its opcode. */
    bool is_text;          /* Its payload is one UTF-16 string. */
    uint16_t cpu;
    uint32_t pid, tid; /* FW_ETW_NO_ID where its header has none. */
    int64_t ticks;
    uint64_t keywords;
    fw_reader payload;
    fw_reader schema, traits; /* TraceLogging's extended items; empty without them. */
} fw_etw_record;

/* A time is `origin_ns` + floor((ticks - `origin_ticks`) * 10^9 / `ticks_per_second`). */
typedef struct {
    int64_t origin_ticks, origin_ns;
    uint64_t ticks_per_second;
    bool is_qpc; /* So the times inside payloads are on it too. */
} fw_etw_clock;
