/* The present functions in a file that a process has mapped. */
#pragma once
#include "system/maps.h"

enum { FW_PRESENT_KINDS = 9, FW_PRESENT_VULKAN = 4 };

/* The most telling first. */
extern const char *const fw_present_names[FW_PRESENT_KINDS];

typedef struct {
    uint64_t offsets[FW_PRESENT_KINDS]; /* In the file; 0 for none. */
} fw_exports;

/* The file is read in a child, as the process's user. On failure the cause is in errno. */
bool fw_read_exports(uint32_t pid, const fw_area *area, fw_exports *found);
