#include "formats/perfetto/system/kernel_events.h"

#include <stdio.h>

static fw_value text_value(const char *text) {
    return (fw_value){FW_VALUE_TEXT, .text = {text, strlen(text)}};
}

static size_t details_of_generic(const Pfs__Generic *generic, fw_ftrace_detail *details) {
    size_t count = 0;
    for (size_t i = 0; i < generic->n_fields && count < FW_FTRACE_MAX_DETAILS; i++) {
        const Pfs__GenericField *field = generic->fields[i];
        fw_value number = {FW_VALUE_INT, .integer = field->has_number ? (int64_t)field->number
                                                                      : field->signed_number};
        if (field->name)
            details[count++] =
                (fw_ftrace_detail){field->name, field->text ? text_value(field->text) : number};
    }
    return count;
}

/* The kernel's records have every field, so one that a writer left out is 0 or empty. */
static size_t details_of_typed(const ProtobufCMessage *payload, fw_ftrace_detail *details) {
    const ProtobufCMessageDescriptor *type = payload->descriptor;
    for (size_t i = 0; i < type->n_fields; i++) {
        const void *member = (const char *)payload + type->fields[i].offset;
        details[i].name = type->fields[i].name;
        if (type->fields[i].type == PROTOBUF_C_TYPE_STRING) {
            const char *text = *(const char *const *)member;
            details[i].value = text_value(text ? text : "");
        } else {
            details[i].value = (fw_value){FW_VALUE_INT, .integer = *(const int64_t *)member};
        }
    }
    return type->n_fields;
}

static bool interpret(const char *name, const fw_ftrace_detail *details, size_t count,
                      bool has_old_states, fw_ftrace_event *event) {
    const fw_ftrace_type *type = fw_ftrace_type_named(name);
    if (!type)
        return false;
    fw_ftrace_values values;
    values.present = 0;
    values.has_old_states = has_old_states;
    for (size_t i = 0; i < count; i++) {
        const fw_value *value = &details[i].value;
        fw_ftrace_field field = fw_ftrace_field_named(details[i].name, strlen(details[i].name));
        if (field != FW_FIELDS)
            fw_ftrace_set(&values, field,
                          value->kind == FW_VALUE_TEXT
                              ? (fw_ftrace_value){0, value->text.bytes, value->text.size}
                              : (fw_ftrace_value){(uint64_t)value->integer});
    }
    return fw_ftrace_interpret(type, &values, event);
}

static void set_counter(fw_ftrace_event *event, uint64_t gpu, const char *what, uint64_t value) {
    event->kind = FW_FTRACE_COUNTER;
    event->value = (fw_value){FW_VALUE_INT, .integer = (int64_t)value};
    snprintf(event->counter, sizeof event->counter, "GPU %u %s", (unsigned)gpu, what);
}

static void set_memory(fw_ftrace_event *event, const Pfs__GpuMemory *memory) {
    char what[40] = "memory";
    if (memory->pid)
        snprintf(what, sizeof what, "memory of pid %u", (unsigned)memory->pid);
    set_counter(event, memory->gpu_id, what, memory->size);
}

bool fw_perfetto_kernel_event(const Pfs__FtraceEvent *from, bool has_old_states,
                              fw_ftrace_detail *details, fw_ftrace_event *event) {
    const char *name;
    size_t count;
    switch (from->payload_case) {
    case PFS__FTRACE_EVENT__PAYLOAD__NOT_SET:
        return false;
    case PFS__FTRACE_EVENT__PAYLOAD_GPU_FREQUENCY:
        set_counter(event, from->gpu_frequency->gpu_id, "frequency", from->gpu_frequency->state);
        return true;
    case PFS__FTRACE_EVENT__PAYLOAD_GPU_MEM_TOTAL:
        set_memory(event, from->gpu_mem_total);
        return true;
    case PFS__FTRACE_EVENT__PAYLOAD_GENERIC:
        name = from->generic->name ? from->generic->name : "generic";
        count = details_of_generic(from->generic, details);
        break;
    default: /* Each member of the union is a message. */
        name = protobuf_c_message_descriptor_get_field(&pfs__ftrace_event__descriptor,
                                                       from->payload_case)
                   ->name;
        count = details_of_typed((const ProtobufCMessage *)from->print, details);
    }
    if (!interpret(name, details, count, has_old_states, event)) {
        event->kind = FW_FTRACE_OTHER;
        event->value = (fw_value){0};
        event->other.name = name;
        event->other.details = details;
        event->other.detail_count = count;
    } else if (from->payload_case == PFS__FTRACE_EVENT__PAYLOAD_TASK_RENAME &&
               !from->task_rename->has_pid) {
        event->subject.tid = event->current.tid;
    }
    return true;
}
