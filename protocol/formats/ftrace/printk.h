/* trace_printk() records the address of its format, and its arguments packed. */
#pragma once
#include "base/buffer.h"
#include "base/map.h"
#include "base/reader.h"

/* Adds the lines of printk_formats to a map from address to text; fw_map_free_all() frees it. */
void fw_printk_read_formats(fw_map *formats, const char *text);
/* Appends what the kernel would print, as far as the arguments go. */
void fw_printk_put(fw_buffer *out, const char *format, fw_reader arguments, size_t long_bytes,
                   bool is_big_endian);
