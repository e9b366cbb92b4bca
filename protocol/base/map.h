/* A hash map from 64-bit keys to numbers or pointers. A zeroed map is empty and ready.
 * Zero and NULL mean "absent" and cannot be stored. */
#pragma once
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t key;
    union {
        uint64_t number;
        void *pointer;
    };
} fw_map_slot;

typedef struct {
    fw_map_slot *slots;
    size_t count, capacity;
} fw_map;

void fw_map_free(fw_map *map);
/* Calls free() on each pointer too. */
void fw_map_free_all(fw_map *map);

uint64_t fw_map_number(const fw_map *map, uint64_t key);
void *fw_map_pointer(const fw_map *map, uint64_t key);
void fw_map_set_number(fw_map *map, uint64_t key, uint64_t number);
void fw_map_set_pointer(fw_map *map, uint64_t key, void *pointer);
/* The key's pointer. If it has none, it gets `size` zeroed bytes, for fw_map_free_all(). */
void *fw_map_entry(fw_map *map, uint64_t key, size_t size);
void fw_map_remove(fw_map *map, uint64_t key);

/* The used slot after `slot`, or the first for NULL. The map must not change meanwhile. */
fw_map_slot *fw_map_next(const fw_map *map, fw_map_slot *slot);
#define FW_MAP_EACH(slot, map) for (fw_map_slot * (slot) = NULL; ((slot) = fw_map_next(map, slot));)

/* Keys for content: chain calls by passing the last result as `seed`. */
uint64_t fw_hash_text(uint64_t seed, const char *text);
uint64_t fw_hash_number(uint64_t seed, uint64_t number);
