/* Finding the functions by which a process might show a frame. */
#pragma once
#include <stdbool.h>

#include "base/map.h"
#include "base/memory.h"

enum { FW_PRESENT_KINDS = 8 };

typedef struct {
    const char *name; /* NULL if the process has no such function. */
    uint64_t address;
} fw_present;

/* One of each kind, the most telling first. */
typedef struct {
    fw_present items[FW_PRESENT_KINDS];
} fw_presents;

/* `cache` remembers what each file holds; free it with fw_map_free_all(). On failure the cause is
 * in errno. */
bool fw_find_presents(uint32_t pid, fw_map *cache, fw_presents *found);
