/* A process's address space, from /proc/PID/maps. */
#pragma once
#include <stdbool.h>

#include "base/buffer.h"

typedef struct {
    uint64_t start, end, offset, inode;
    bool is_code, is_private_data;
    const char *path; /* Begins with a slash for a file. */
} fw_area;

typedef struct {
    fw_buffer text;
    FW_ARRAY(fw_area) areas; /* By address. */
} fw_maps;

/* `maps` is zeroed, and is to be freed whatever the result. On failure the cause is in errno. */
bool fw_maps_read(uint32_t pid, fw_maps *maps);
/* Fills `areas` from `text`, which it takes apart. */
void fw_maps_parse(fw_maps *maps);
void fw_maps_free(fw_maps *maps);

/* NULL if nothing is mapped there. */
const fw_area *fw_maps_find(const fw_maps *maps, uint64_t address);

/* An O_PATH descriptor of the very file that is mapped, even after an update replaced it. It
 * follows no path of the game's, and opens nothing. It needs root; -1 on failure. */
int fw_area_place(uint32_t pid, const fw_area *area);
/* Takes over an O_PATH descriptor, or -1, and opens it for reading if it is a plain file: a game's
 * path may lead to a device or a pipe. -1 on failure. */
int fw_open_place(int place);
