/* The fields that one of ftrace's format files declares. libtraceevent's parser is not used for
 * this: it leaks and crashes on malformed files, and works on global variables. */
#pragma once
#include "base/memory.h"
#include "formats/ftrace/catalog.h"

typedef struct {
    char name[FW_FTRACE_NAME_BYTES];
    fw_ftrace_field known;
    uint32_t offset, size; /* Size 0 is the rest of the record. */
    bool is_signed, is_array, is_text;
    bool is_dynamic, is_relative; /* It holds the place and size of its bytes. */
} fw_ftrace_slot;

/* Free `items`. */
typedef FW_ARRAY(fw_ftrace_slot) fw_ftrace_layout;

/* Leaves out the fields that all events have, and lines that it does not understand. */
void fw_ftrace_read_layout(fw_ftrace_layout *layout, const char *text);
/* NULL if it has none of this name. */
const fw_ftrace_slot *fw_ftrace_slot_named(const fw_ftrace_layout *layout, const char *name);
