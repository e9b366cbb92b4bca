/* A call or a piece of GPU work: PREFIX NAME(ARGUMENTS) = RESULT [PRE-START] START END SAMPLE */
#pragma once
#include <stdbool.h>

#include "base/buffer.h"

/* Begins the name of a span that is no API call. The rest has %XX for what a name cannot hold. */
#define FW_CODEXL_MARKER "Marker_"
#define FW_CODEXL_VULKAN "Vulkan_"

enum { FW_CODEXL_MAX_PREFIX = 5 };

typedef struct {
    const char *prefix[FW_CODEXL_MAX_PREFIX];
    size_t prefix_count;
    char *name;
    const char *arguments, *result;
    bool has_pre_start;
    int64_t pre_start_ns, start_ns, end_ns;
    uint64_t sample;
} fw_codexl_line;

/* Cuts `text` up, and points into it. */
bool fw_codexl_parse(char *text, fw_codexl_line *line);

void fw_codexl_put_time(fw_buffer *out, int64_t ns);
void fw_codexl_put_marker(fw_buffer *out, const char *name);
/* Undoes that in place. Other names stay as they are. */
void fw_codexl_restore_marker(char *name);
