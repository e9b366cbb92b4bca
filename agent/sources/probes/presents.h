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

/* What earlier searches of a process have learnt. Free `files` with fw_map_free_all(). */
typedef struct {
    fw_map files;
    int timeouts;
} fw_presents_cache;

/* Tells the scene of what it could not look into. On failure the cause is in errno. */
bool fw_find_presents(fw_scene *scene, uint32_t pid, fw_presents_cache *cache, fw_presents *found);
