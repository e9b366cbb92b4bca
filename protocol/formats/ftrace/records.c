#include "formats/ftrace/records.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "formats/ftrace/layout.h"
#include "formats/ftrace/printk.h"

enum {
    COMMON_BYTES = 8,                     /* u16 id, u8 flags, u8 preemption count, i32 tid */
    INTERRUPT_FLAGS = 0x08 | 0x10 | 0x40, /* Hard, soft, non-maskable. */
};

typedef struct {
    char name[2 * FW_FTRACE_NAME_BYTES];
    char *text; /* Until it is first needed: a file has thousands, and uses a few. */
    fw_ftrace_layout layout;
    const fw_ftrace_type *type;
    const fw_ftrace_slot *printk_format, *printk_arguments;
    bool has_old_states;
} event_format;

fw_ftrace_formats *fw_ftrace_formats_new(const char *header_page, fw_error *err) {
    fw_ftrace_layout layout = {0};
    fw_ftrace_read_layout(&layout, header_page);
    const fw_ftrace_slot *commit = fw_ftrace_slot_named(&layout, "commit");
    const fw_ftrace_slot *data = fw_ftrace_slot_named(&layout, "data");
    fw_ftrace_formats *formats = NULL;
    if (commit && data && (commit->size == 4 || commit->size == 8) && data->size &&
        data->offset + data->size <= FW_FTRACE_MAX_PAGE_BYTES) {
        formats = fw_alloc(sizeof *formats);
        *formats = (fw_ftrace_formats){commit->size, data->offset + data->size};
    } else {
        fw_error_set(err, "ftrace's header_page is not in a known form");
    }
    free(layout.items);
    return formats;
}

static void free_format(event_format *format) {
    if (!format)
        return;
    free(format->text);
    free(format->layout.items);
    free(format);
}

void fw_ftrace_formats_free(fw_ftrace_formats *formats) {
    if (!formats)
        return;
    FW_MAP_EACH(slot, &formats->by_id) {
        free_format(slot->pointer);
    }
    fw_map_free(&formats->by_id);
    fw_map_free_all(&formats->printk);
    free(formats);
}

static event_format *new_format(const char *text, uint64_t *id) {
    static const char name_label[] = "name: ", id_label[] = "\nID: ";
    if (!fw_starts_with(text, name_label))
        return NULL;
    const char *name = text + strlen(name_label), *end = name + strcspn(name, "\n");
    if (!fw_starts_with(end, id_label) ||
        (*id = strtoull(end + strlen(id_label), NULL, 10)) > UINT16_MAX)
        return NULL;
    event_format *format = fw_alloc(sizeof *format);
    memcpy(format->name, name, FW_MIN((size_t)(end - name), sizeof format->name - 1));
    format->text = fw_copy_text(end);
    return format;
}

static void prepare(event_format *format) {
    fw_ftrace_layout *layout = &format->layout;
    fw_ftrace_read_layout(layout, format->text);
    format->type = fw_ftrace_type_named(format->name);
    format->has_old_states = strstr(format->text, "\"x\"");
    if (strcmp(format->name, "bputs") == 0)
        format->printk_format = fw_ftrace_slot_named(layout, "str");
    else if (strcmp(format->name, "bprint") == 0 &&
             (format->printk_arguments = fw_ftrace_slot_named(layout, "buf")))
        format->printk_format = fw_ftrace_slot_named(layout, "fmt");
    free(format->text);
    format->text = NULL;
}

static void keep(fw_ftrace_formats *formats, uint64_t id, event_format *format) {
    free_format(fw_map_pointer(&formats->by_id, id));
    fw_map_set_pointer(&formats->by_id, id, format);
}

bool fw_ftrace_formats_add(fw_ftrace_formats *formats, const char *text) {
    uint64_t id;
    event_format *format = new_format(text, &id);
    if (format)
        keep(formats, id, format);
    return format != NULL;
}

bool fw_ftrace_formats_add_known(fw_ftrace_formats *formats, const char *text, fw_error *err) {
    uint64_t id, present = 0;
    event_format *format = new_format(text, &id);
    if (!format)
        return fw_fail(err, "an event's format is not in a known form");
    prepare(format);
    for (size_t i = 0; i < format->layout.count; i++)
        present |= UINT64_C(1) << format->layout.items[i].known;
    if (format->type && !(format->type->needs & ~present)) {
        keep(formats, id, format);
        return true;
    }
    fw_error_set(err, "%s lacks a field that it should have", format->name);
    free_format(format);
    return false;
}

/* It has failed if they are not all in the record. */
static fw_reader bytes_of(fw_reader record, const fw_ftrace_slot *slot, bool is_big_endian) {
    size_t offset = slot->offset, size = slot->size;
    if (slot->is_dynamic) {
        fw_reader place = record;
        fw_read_bytes(&place, offset);
        uint64_t location = fw_read_ordered(&place, 4, is_big_endian);
        offset = (location & 0xffff) + (slot->is_relative ? place.pos : 0);
        size = location >> 16;
        record.failed = place.failed;
    } else if (!size) {
        size = record.size - FW_MIN(offset, record.size);
    }
    if (record.failed || offset > record.size || size > record.size - offset)
        return (fw_reader){record.data, .failed = true};
    return (fw_reader){record.data + offset, size};
}

static bool read_value(fw_reader record, const fw_ftrace_slot *slot, bool is_big_endian,
                       fw_ftrace_value *value) {
    fw_reader bytes = bytes_of(record, slot, is_big_endian);
    if (bytes.failed || slot->is_array != slot->is_text)
        return false;
    const char *text = (const char *)bytes.data;
    if (slot->is_text) {
        *value = (fw_ftrace_value){0, text, strnlen(text, bytes.size)};
        return true;
    }
    uint64_t sign = slot->is_signed && bytes.size ? UINT64_C(1) << (8 * bytes.size - 1) : 0;
    *value = (fw_ftrace_value){(fw_load(bytes.data, bytes.size, is_big_endian) ^ sign) - sign};
    return true;
}

static bool read_known(const event_format *format, fw_reader record, bool is_big_endian,
                       fw_ftrace_event *event) {
    fw_ftrace_values values;
    values.present = 0;
    values.has_old_states = format->has_old_states;
    for (size_t i = 0; i < format->layout.count; i++) {
        const fw_ftrace_slot *slot = &format->layout.items[i];
        if (slot->known != FW_FIELDS &&
            read_value(record, slot, is_big_endian, &values.of[slot->known]))
            values.present |= UINT64_C(1) << slot->known;
    }
    return fw_ftrace_interpret(format->type, &values, event);
}

static bool read_printk(const fw_ftrace_formats *formats, const event_format *format,
                        fw_reader record, fw_buffer *out, fw_ftrace_event *event) {
    bool is_big_endian = formats->is_big_endian;
    fw_ftrace_value address;
    const char *text = read_value(record, format->printk_format, is_big_endian, &address)
                           ? fw_map_pointer(&formats->printk, address.number)
                           : NULL;
    if (!text)
        return false;
    if (format->printk_arguments) {
        out->size = 0;
        fw_printk_put(out, text, bytes_of(record, format->printk_arguments, is_big_endian),
                      formats->long_bytes, is_big_endian);
        text = fw_buffer_text(out);
    }
    event->kind = FW_FTRACE_MARKER;
    event->value = (fw_value){FW_VALUE_TEXT, .text = {text, strlen(text)}};
    return true;
}

static void read_other(const event_format *format, fw_reader record, bool is_big_endian,
                       fw_ftrace_scratch *scratch, fw_ftrace_event *event) {
    size_t count = 0;
    for (size_t i = 0; i < format->layout.count && count < FW_FTRACE_MAX_DETAILS; i++) {
        const fw_ftrace_slot *slot = &format->layout.items[i];
        fw_ftrace_value value;
        if (!read_value(record, slot, is_big_endian, &value))
            continue;
        bool is_address = !slot->is_signed && value.number > INT64_MAX;
        if (is_address) {
            value.text = scratch->addresses[count];
            value.size = (size_t)snprintf(scratch->addresses[count], sizeof *scratch->addresses,
                                          "0x%" PRIx64, value.number);
        }
        fw_ftrace_detail *detail = &scratch->details[count++];
        *detail = (fw_ftrace_detail){slot->name, {FW_VALUE_INT, .integer = (int64_t)value.number}};
        if (is_address || slot->is_text)
            detail->value = (fw_value){FW_VALUE_TEXT, .text = {value.text, value.size}};
    }
    event->kind = FW_FTRACE_OTHER;
    event->value = (fw_value){0};
    event->other.name = format->name;
    event->other.details = scratch->details;
    event->other.detail_count = count;
}

bool fw_ftrace_read_record(fw_ftrace_formats *formats, fw_reader record, fw_ftrace_scratch *scratch,
                           fw_ftrace_event *event) {
    bool is_big_endian = formats->is_big_endian;
    event_format *format =
        record.size < COMMON_BYTES
            ? NULL
            : fw_map_pointer(&formats->by_id, fw_load(record.data, 2, is_big_endian));
    if (!format)
        return false;
    if (format->text)
        prepare(format);
    event->in_interrupt = record.data[2] & INTERRUPT_FLAGS;
    event->current.tid = (uint32_t)fw_load(record.data + 4, 4, is_big_endian);
    if (!(format->type && read_known(format, record, is_big_endian, event)) &&
        !(format->printk_format && read_printk(formats, format, record, &scratch->text, event)))
        read_other(format, record, is_big_endian, scratch, event);
    return true;
}
