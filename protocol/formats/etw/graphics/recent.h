/* What is known of objects whose end may never be told. When the table is full, it forgets the half
 * that was used longest ago. */
#pragma once
#include "base/map.h"

enum { FW_MAX_RECENT = 1 << 13 };

/* Zeroed, it is ready; and again after it is freed. */
typedef struct {
    fw_map entries;
    uint64_t uses;
} fw_recent;

void fw_recent_free(fw_recent *table);
/* An entry is valid until it is removed, or another is added. NULL if there is none. */
void *fw_recent_find(fw_recent *table, uint64_t key);
/* Adds it, zeroed, if there is none. */
void *fw_recent_get(fw_recent *table, uint64_t key, size_t size);
void fw_recent_remove(fw_recent *table, uint64_t key);
/* Of a slot of `entries`. */
void *fw_recent_value(const fw_map_slot *slot);
