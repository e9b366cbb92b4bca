#include "formats/perfetto/arena.h"

enum { BLOCK_BYTES = 256 << 10, ALIGNMENT = 8 };

static void *allocate(void *context, size_t size) {
    fw_arena *arena = context;
    if (size > FW_MAX_ARENA_BYTES - arena->total)
        return NULL;
    size = (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    arena->total += size;
    if (size > BLOCK_BYTES / 4) {
        FW_PUSH(arena->full, fw_resize(NULL, size, 1));
        return arena->full.items[arena->full.count - 1];
    }
    if (!arena->block || size > BLOCK_BYTES - arena->used) {
        FW_PUSH(arena->full, arena->block);
        arena->block = fw_resize(NULL, BLOCK_BYTES, 1);
        arena->used = 0;
    }
    arena->used += size;
    return arena->block + arena->used - size;
}

static void keep(void *context, void *pointer) {
    (void)context, (void)pointer;
}

void *fw_arena_unpack(fw_arena *arena, const ProtobufCMessageDescriptor *type,
                      ProtobufCBinaryData bytes) {
    ProtobufCAllocator allocator = {allocate, keep, arena};
    return protobuf_c_message_unpack(type, &allocator, bytes.len, bytes.data);
}

void fw_arena_reset(fw_arena *arena) {
    while (arena->full.count)
        free(arena->full.items[--arena->full.count]);
    arena->used = arena->total = 0;
}

void fw_arena_free(fw_arena *arena) {
    fw_arena_reset(arena);
    free(arena->full.items);
    free(arena->block);
}
