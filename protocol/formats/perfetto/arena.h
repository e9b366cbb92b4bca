/* Memory for unpacked messages, all given back at once. A zeroed arena is ready. */
#pragma once
#include <protobuf-c/protobuf-c.h>

#include "base/memory.h"

enum { FW_MAX_ARENA_BYTES = 64 << 20 };

typedef struct {
    uint8_t *block;
    size_t used, total;
    FW_ARRAY(void *) full;
} fw_arena;

/* NULL if the message is damaged, or the arena would pass its limit. */
void *fw_arena_unpack(fw_arena *arena, const ProtobufCMessageDescriptor *type,
                      ProtobufCBinaryData bytes);
void fw_arena_reset(fw_arena *arena);
void fw_arena_free(fw_arena *arena);
