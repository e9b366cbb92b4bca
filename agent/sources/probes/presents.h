/* Finding the functions by which a process might show a frame. */
#pragma once
#include "base/map.h"
#include "recorder/scene.h"

enum { FW_MAX_PRESENTS = 16 };

typedef struct {
    const char *name;
    uint64_t address;
    char file[64]; /* The name of the one that holds it. */
} fw_present;

/* The most telling first. */
typedef struct {
    fw_present items[FW_MAX_PRESENTS];
    size_t count;
} fw_presents;

/* `cache` remembers what each file holds; free it with fw_map_free_all(). Tells the scene of what
 * it could not look into. On failure the cause is in errno. */
bool fw_find_presents(fw_scene *scene, uint32_t pid, fw_map *cache, fw_presents *found);
