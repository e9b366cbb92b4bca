/* TraceLogging's self-describing events: a schema, and a payload read by it as tags. */
#pragma once
#include "base/buffer.h"
#include "formats/etw/record.h"
#include "model/board.h"
#include "model/limits.h"

enum { FW_TRACELOGGING_MAX_FIELDS = 256, FW_TRACELOGGING_MAX_DEPTH = 16 };

typedef struct {
    uint8_t type, shape, hint;
    uint16_t count; /* Of a fixed array. */
    uint16_t end;   /* The index after it and its members. */
    uint32_t key;   /* 0 for a plain struct, whose members have keys, and inside an array. */
    const char *name;
} fw_tracelogging_field;

typedef struct {
    char *provider;
    uint32_t description; /* 0 if it has no name. */
    bool is_whole;        /* False if it has more fields than could be understood. */
    FW_ARRAY(fw_tracelogging_field) fields;
    char bytes[]; /* What the names point into. */
} fw_tracelogging_schema;

typedef struct {
    fw_tag items[FW_MAX_EVENT_TAGS];
    size_t count;
    fw_buffer text; /* Of its values, one after another. */
} fw_tracelogging_tags;

fw_tracelogging_schema *fw_tracelogging_schema_new(fw_board *board, const fw_etw_record *record);
void fw_tracelogging_schema_free(fw_tracelogging_schema *schema);
/* Replaces the tags. False if some fields are not among them. */
bool fw_tracelogging_read(const fw_tracelogging_schema *schema, fw_reader payload,
                          fw_tracelogging_tags *tags);
