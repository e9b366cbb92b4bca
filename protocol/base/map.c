#include "base/map.h"

#include <string.h>
#include <xxhash.h>

#include "base/memory.h"

static size_t home_of(const fw_map *map, uint64_t key) {
    key = (key ^ key >> 32) * 0x9e3779b97f4a7c15U;
    return (size_t)(key >> 32) & (map->capacity - 1);
}

/* The key's slot, or the empty one where it belongs. */
static fw_map_slot *probe(const fw_map *map, uint64_t key) {
    size_t i = home_of(map, key);
    while (map->slots[i].number && map->slots[i].key != key)
        i = (i + 1) & (map->capacity - 1);
    return &map->slots[i];
}

static void grow(fw_map *map) {
    fw_map old = *map;
    map->capacity = old.capacity ? old.capacity * 2 : 8;
    map->slots = fw_alloc(map->capacity * sizeof *map->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].number)
            *probe(map, old.slots[i].key) = old.slots[i];
    free(old.slots);
}

static fw_map_slot *claim(fw_map *map, uint64_t key) {
    if (map->count * 4 >= map->capacity * 3)
        grow(map);
    fw_map_slot *slot = probe(map, key);
    map->count += !slot->number;
    *slot = (fw_map_slot){.key = key};
    return slot;
}

void fw_map_free(fw_map *map) {
    free(map->slots);
    *map = (fw_map){0};
}

void fw_map_free_all(fw_map *map) {
    for (size_t i = 0; i < map->capacity; i++)
        free(map->slots[i].pointer);
    fw_map_free(map);
}

uint64_t fw_map_number(const fw_map *map, uint64_t key) {
    return map->count ? probe(map, key)->number : 0;
}

void *fw_map_pointer(const fw_map *map, uint64_t key) {
    return map->count ? probe(map, key)->pointer : NULL;
}

void fw_map_set_number(fw_map *map, uint64_t key, uint64_t number) {
    if (number)
        claim(map, key)->number = number;
    else
        fw_map_remove(map, key);
}

void fw_map_set_pointer(fw_map *map, uint64_t key, void *pointer) {
    claim(map, key)->pointer = pointer;
}

void fw_map_remove(fw_map *map, uint64_t key) {
    if (!fw_map_number(map, key))
        return;
    /* Later slots of the run move back into the hole, so lookups need no tombstones. */
    size_t mask = map->capacity - 1;
    size_t hole = (size_t)(probe(map, key) - map->slots);
    for (size_t i = (hole + 1) & mask; map->slots[i].number; i = (i + 1) & mask) {
        if (((i - home_of(map, map->slots[i].key)) & mask) >= ((i - hole) & mask)) {
            map->slots[hole] = map->slots[i];
            hole = i;
        }
    }
    map->slots[hole] = (fw_map_slot){0};
    map->count--;
}

fw_map_slot *fw_map_next(const fw_map *map, fw_map_slot *slot) {
    for (size_t i = slot ? (size_t)(slot - map->slots) + 1 : 0; i < map->capacity; i++)
        if (map->slots[i].number)
            return &map->slots[i];
    return NULL;
}

uint64_t fw_hash_text(uint64_t seed, const char *text) {
    return XXH3_64bits_withSeed(text ? text : "", text ? strlen(text) : 0, seed);
}

uint64_t fw_hash_number(uint64_t seed, uint64_t number) {
    return XXH3_64bits_withSeed(&number, sizeof number, seed);
}

void *fw_map_entry(fw_map *map, uint64_t key, size_t size) {
    void *entry = fw_map_pointer(map, key);
    if (!entry) {
        entry = fw_alloc(size);
        fw_map_set_pointer(map, key, entry);
    }
    return entry;
}
