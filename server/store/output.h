/* Where a long result goes, piece by piece. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    /* May block until there is room. False if the reader has gone, which ends the work. */
    bool (*write)(void *context, const void *bytes, size_t size);
    /* Optional. Called now and then during long work, before or between writes. False ends it. */
    bool (*progress)(void *context, uint64_t done, uint64_t total);
    /* Optional. Something that the reader should know beside the result; before the first write. */
    void (*warn)(void *context, const char *text);
    void *context;
} fw_output;
