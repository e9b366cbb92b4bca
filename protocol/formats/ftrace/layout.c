#include "formats/ftrace/layout.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"

enum { MAX_SLOTS = 256, MAX_LINE_BYTES = 256, MAX_PLACE = 1 << 24 };

static bool read_number(const char *text, const char *label, uint32_t *number) {
    const char *found = strstr(text, label);
    unsigned long value = found ? strtoul(found + strlen(label), NULL, 10) : 0;
    *number = (uint32_t)value;
    return found && value <= MAX_PLACE;
}

/* field:__data_loc char[] name;  offset:8;  size:4;  signed:0; */
static bool read_slot(char *line, fw_ftrace_slot *slot) {
    char *end = strchr(line, ';');
    if (!end || !read_number(end, "offset:", &slot->offset) ||
        !read_number(end, "size:", &slot->size))
        return false;
    slot->is_signed = strstr(end, "signed:1");
    *end = 0;
    slot->is_relative = strstr(line, "__rel_loc");
    slot->is_dynamic = slot->is_relative || strstr(line, "__data_loc");
    slot->is_array = slot->is_dynamic || strchr(line, '[') || !slot->size || slot->size > 8;
    if (end[-1] == ']' && (end = strrchr(line, '[')))
        *end = 0;
    char *name = line + strlen(line);
    while (name > line && (isalnum((unsigned char)name[-1]) || name[-1] == '_'))
        name--;
    FW_TEXT_SET(slot->name, name);
    slot->known = fw_ftrace_field_named(name, strlen(name));
    *name = 0;
    slot->is_text =
        slot->is_array && strstr(line, "char") && !strstr(line, "unsigned") && !strchr(line, '*');
    return *slot->name && !fw_starts_with(slot->name, "common_");
}

void fw_ftrace_read_layout(fw_ftrace_layout *layout, const char *text) {
    for (size_t size; *text && layout->count < MAX_SLOTS; text += size) {
        text += strspn(text, " \t\n");
        size = strcspn(text, "\n");
        if (size >= MAX_LINE_BYTES || !fw_starts_with(text, "field:"))
            continue;
        char line[MAX_LINE_BYTES];
        memcpy(line, text, size);
        line[size] = 0;
        fw_ftrace_slot slot;
        if (read_slot(line, &slot))
            FW_PUSH(*layout, slot);
    }
}

const fw_ftrace_slot *fw_ftrace_slot_named(const fw_ftrace_layout *layout, const char *name) {
    for (size_t i = 0; i < layout->count; i++)
        if (strcmp(layout->items[i].name, name) == 0)
            return &layout->items[i];
    return NULL;
}
