#include "formats/perfetto/sequence.h"

#include "base/units.h"
#include "model/limits.h"

enum { CPU_CLOCK = 1, TASK_CLOCK = 3, MAP_BYTES_EACH = 48 };

static size_t cost_of(size_t size, size_t count) {
    return sizeof(fw_interned) + MAP_BYTES_EACH + count * sizeof(uint64_t) + size;
}

static void give_back(fw_perfetto_sequence *sequence, size_t bytes) {
    sequence->interned_bytes -= bytes;
    *sequence->all_interned_bytes -= bytes;
}

void fw_sequence_clear(fw_perfetto_sequence *sequence) {
    fw_map_free_all(&sequence->interned);
    sequence->interned = (fw_map){0};
    give_back(sequence, sequence->interned_bytes);
    sequence->defaults = (fw_sequence_defaults){0};
    sequence->has_state = true;
}

void fw_sequence_free(fw_perfetto_sequence *sequence) {
    fw_sequence_clear(sequence);
    free(sequence->clocks.items);
    free(sequence);
}

static void set_extras(fw_extra_counters *extras, const uint64_t *uuids, size_t count) {
    for (; extras->count < FW_MIN(count, FW_MAX_EXTRA_COUNTERS); extras->count++)
        extras->uuids[extras->count] = uuids[extras->count];
}

void fw_sequence_set_defaults(fw_perfetto_sequence *sequence, const Pf__PacketDefaults *defaults) {
    fw_sequence_defaults *own = &sequence->defaults;
    *own = (fw_sequence_defaults){defaults->timestamp_clock_id};
    const Pf__TrackEventDefaults *events = defaults->track_event_defaults;
    if (events) {
        own->track = events->track_uuid;
        set_extras(&own->integers, events->extra_counter_track_uuids,
                   events->n_extra_counter_track_uuids);
        set_extras(&own->reals, events->extra_double_counter_track_uuids,
                   events->n_extra_double_counter_track_uuids);
    }
    const Pf__Timebase *base =
        defaults->perf_sample_defaults ? defaults->perf_sample_defaults->timebase : NULL;
    if (base && base->frequency)
        own->sample_period_ns = (int64_t)((uint64_t)FW_SECOND / base->frequency);
    else if (base && (base->counter <= CPU_CLOCK || base->counter == TASK_CLOCK))
        own->sample_period_ns = (int64_t)FW_MIN(base->period, (uint64_t)FW_SECOND);
}

static uint64_t key_of(unsigned table, uint64_t iid) {
    return fw_hash_number(table, iid);
}

fw_interned *fw_sequence_find(const fw_perfetto_sequence *sequence, unsigned table, uint64_t iid) {
    return fw_map_pointer(&sequence->interned, key_of(table, iid));
}

const char *fw_sequence_text(const fw_perfetto_sequence *sequence, unsigned table, uint64_t iid) {
    const fw_interned *entry = iid ? fw_sequence_find(sequence, table, iid) : NULL;
    return entry ? entry->bytes : NULL;
}

ProtobufCBinaryData fw_perfetto_interned(const fw_perfetto_packet *packet, fw_perfetto_table table,
                                         uint64_t iid) {
    const fw_interned *entry = fw_sequence_find(packet->sequence, table, iid);
    return entry ? (ProtobufCBinaryData){entry->size, (uint8_t *)entry->bytes}
                 : (ProtobufCBinaryData){0};
}

static void add(fw_perfetto_sequence *sequence, unsigned table, uint64_t iid, const void *bytes,
                size_t size, const uint64_t *numbers, size_t count) {
    uint64_t key = key_of(table, iid);
    fw_interned *entry = fw_map_pointer(&sequence->interned, key);
    if (entry) {
        give_back(sequence, cost_of(entry->size, entry->count));
        fw_map_remove(&sequence->interned, key);
        free(entry);
    }
    size_t cost = cost_of(size, count);
    if (*sequence->all_interned_bytes + cost > FW_MAX_INTERNED_BYTES) {
        sequence->refused++;
        return;
    }
    sequence->interned_bytes += cost;
    *sequence->all_interned_bytes += cost;
    entry = fw_alloc(sizeof *entry + count * sizeof *numbers + size + 1);
    entry->bytes = (char *)(entry->numbers + count);
    entry->size = size;
    entry->count = count;
    if (size)
        memcpy(entry->bytes, bytes, size);
    if (count)
        memcpy(entry->numbers, numbers, count * sizeof *numbers);
    fw_map_set_pointer(&sequence->interned, key, entry);
}

double fw_sequence_accumulate(fw_perfetto_sequence *sequence, uint64_t uuid, double step) {
    fw_interned *entry = fw_sequence_find(sequence, FW_INTERNED_TOTALS, uuid);
    if (!entry) {
        add(sequence, FW_INTERNED_TOTALS, uuid, &step, sizeof step, NULL, 0);
        return step;
    }
    double total;
    memcpy(&total, entry->bytes, sizeof total);
    total += step;
    memcpy(entry->bytes, &total, sizeof total);
    return total;
}

static size_t length_of(const char *text) {
    return text ? strnlen(text, FW_MAX_TEXT_BYTES) : 0;
}

static void add_texts(fw_perfetto_sequence *sequence, unsigned table, Pf__InternedText **texts,
                      size_t count) {
    for (size_t i = 0; i < count; i++)
        add(sequence, table, texts[i]->iid, texts[i]->text, length_of(texts[i]->text), NULL, 0);
}

static void add_packed(fw_perfetto *trace, fw_perfetto_sequence *sequence, unsigned table,
                       const ProtobufCBinaryData *entries, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const Pf__InternedId *id =
            fw_perfetto_unpack(trace, &pf__interned_id__descriptor, entries[i]);
        if (id)
            add(sequence, table, id->iid, entries[i].data, entries[i].len, NULL, 0);
    }
}

static void add_stacks(fw_perfetto_sequence *sequence, const Pf__InternedData *data) {
    add_texts(sequence, FW_INTERNED_FUNCTIONS, data->function_names, data->n_function_names);
    add_texts(sequence, FW_INTERNED_PATHS, data->mapping_paths, data->n_mapping_paths);
    for (size_t i = 0; i < data->n_build_ids; i++) {
        const Pf__InternedBytes *id = data->build_ids[i];
        add(sequence, FW_INTERNED_BUILD_IDS, id->iid, id->value.data, id->value.len, NULL, 0);
    }
    for (size_t i = 0; i < data->n_mappings; i++) {
        const Pf__Mapping *mapping = data->mappings[i];
        add(sequence, FW_INTERNED_MAPPINGS, mapping->iid, &mapping->build_id,
            sizeof mapping->build_id, mapping->path_string_ids, mapping->n_path_string_ids);
    }
    for (size_t i = 0; i < data->n_frames; i++) {
        const Pf__Frame *frame = data->frames[i];
        uint64_t numbers[] = {frame->function_name_id, frame->mapping_id, frame->rel_pc};
        add(sequence, FW_INTERNED_FRAMES, frame->iid, NULL, 0, numbers, FW_COUNT(numbers));
    }
    for (size_t i = 0; i < data->n_callstacks; i++) {
        const Pf__Callstack *stack = data->callstacks[i];
        add(sequence, FW_INTERNED_STACKS, stack->iid, NULL, 0, stack->frame_ids,
            stack->n_frame_ids);
    }
}

void fw_sequence_intern(fw_perfetto *trace, fw_perfetto_sequence *sequence,
                        const Pf__InternedData *data) {
    add_texts(sequence, FW_INTERNED_CATEGORIES, data->event_categories, data->n_event_categories);
    add_texts(sequence, FW_INTERNED_NAMES, data->event_names, data->n_event_names);
    add_texts(sequence, FW_INTERNED_LOGS, data->log_message_body, data->n_log_message_body);
    add_texts(sequence, FW_INTERNED_TAG_NAMES, data->debug_annotation_names,
              data->n_debug_annotation_names);
    add_texts(sequence, FW_INTERNED_TAG_TEXTS, data->debug_annotation_string_values,
              data->n_debug_annotation_string_values);
    for (size_t i = 0; i < data->n_source_locations; i++) {
        const Pf__SourceLocation *place = data->source_locations[i];
        add(sequence, FW_INTERNED_LOCATIONS, place->iid, place->file_name,
            length_of(place->file_name), &(uint64_t){place->line_number}, 1);
    }
    add_stacks(sequence, data);
    add_packed(trace, sequence, FW_PERFETTO_GRAPHICS_CONTEXTS, data->graphics_contexts,
               data->n_graphics_contexts);
    add_packed(trace, sequence, FW_PERFETTO_GPU_SPECIFICATIONS, data->gpu_specifications,
               data->n_gpu_specifications);
    add_packed(trace, sequence, FW_PERFETTO_GPU_COUNTER_DESCRIPTORS, data->gpu_counter_descriptors,
               data->n_gpu_counter_descriptors);
}
