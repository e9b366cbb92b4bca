#include "flight/names.h"

#include "wire/definitions.h"

enum { KIND_SHIFT = 56 };

typedef struct {
    fw_piece *piece;
    fw_definition_kind kind;
    uint32_t process, priority;
    uint64_t pid;
    int64_t ended_ns; /* 0 while it lives. */
} name;

static void free_table(fw_map *table) {
    FW_MAP_EACH(slot, table) {
        fw_piece_release(((name *)slot->pointer)->piece);
    }
    fw_map_free_all(table);
}

void fw_ring_names_free(fw_ring_names *names) {
    free_table(&names->lasting);
    free_table(&names->passing);
    fw_buffer_free(&names->scratch);
}

static uint64_t key_of(fw_definition_kind kind, uint64_t id) {
    return (uint64_t)kind << KIND_SHIFT ^ id;
}

/* Sets what `entry` must know of the definition, and returns what a later one would replace. */
static uint64_t identify(const fw_definition *definition, name *entry) {
    switch (definition->kind) {
    case FW_DEFINE_DESCRIPTION:
        return definition->description.id;
    case FW_DEFINE_SYMBOL:
        return definition->symbol.id;
    case FW_DEFINE_PROCESS:
        entry->pid = definition->process.pid;
        return entry->process = definition->process.id;
    case FW_DEFINE_THREAD:
        entry->process = definition->thread.process;
        entry->ended_ns = definition->thread.last_ns;
        return definition->thread.id;
    case FW_DEFINE_TRACK:
        entry->process = definition->track.process;
        entry->priority = definition->track.priority;
        return definition->track.id;
    case FW_DEFINE_META:
        return fw_hash_text(0, definition->meta.key);
    default:
        return fw_hash_text(0, definition->notice.text);
    }
}

void fw_ring_names_set(fw_ring_names *names, const fw_definition *definition) {
    fw_definition kept = *definition;
    if (kept.kind == FW_DEFINE_THREAD)
        kept.thread.cpu_ns = 0; /* It was counted over the whole recording. */
    names->scratch.size = 0;
    fw_put_definition(&names->scratch, &kept);
    name latest = {fw_piece_new(FW_MESSAGE_DEFINITIONS, names->scratch.data, names->scratch.size),
                   kept.kind};
    uint64_t key = key_of(kept.kind, identify(&kept, &latest));
    bool passes = kept.kind == FW_DEFINE_PROCESS || kept.kind == FW_DEFINE_THREAD ||
                  kept.kind == FW_DEFINE_TRACK;
    fw_map *table = passes ? &names->passing : &names->lasting;
    name *entry = fw_map_pointer(table, key);
    if (!entry) {
        entry = fw_alloc(sizeof *entry);
        fw_map_set_pointer(table, key, entry);
    }
    latest.piece->rank = entry->piece ? entry->piece->rank : key_of(kept.kind, ++names->last_rank);
    fw_piece_release(entry->piece);
    *entry = latest;
}

void fw_ring_names_end_track(fw_ring_names *names, uint32_t track, int64_t time_ns) {
    name *entry = fw_map_pointer(&names->passing, key_of(FW_DEFINE_TRACK, track));
    if (entry)
        entry->ended_ns = time_ns;
}

uint32_t fw_ring_names_priority(const fw_ring_names *names, uint32_t track) {
    const name *entry = fw_map_pointer(&names->passing, key_of(FW_DEFINE_TRACK, track));
    return entry ? entry->priority : 0;
}

void fw_ring_names_forget(fw_ring_names *names, int64_t before_ns, const fw_thread_table *table) {
    fw_map kept = {0}, needed_processes = {0};
    FW_MAP_EACH(slot, &names->passing) {
        const name *entry = slot->pointer;
        if (entry->kind != FW_DEFINE_PROCESS)
            fw_map_set_number(&needed_processes, entry->process, 1);
    }
    FW_MAP_EACH(slot, &names->passing) {
        name *entry = slot->pointer;
        bool stays = !entry->ended_ns || entry->ended_ns >= before_ns;
        if (entry->kind == FW_DEFINE_PROCESS)
            stays = !entry->pid || fw_map_number(&needed_processes, entry->process) ||
                    fw_process_find(table, entry->pid) == entry->process;
        if (stays) {
            fw_map_set_pointer(&kept, slot->key, entry);
        } else {
            fw_piece_release(entry->piece);
            free(entry);
        }
    }
    fw_map_free(&needed_processes);
    fw_map_free(&names->passing);
    names->passing = kept;
}

static void share_table(const fw_map *table, fw_pieces *out) {
    FW_MAP_EACH(slot, table) {
        FW_PUSH(*out, fw_piece_hold(((name *)slot->pointer)->piece));
    }
}

void fw_ring_names_share(const fw_ring_names *names, fw_pieces *out) {
    share_table(&names->lasting, out);
    share_table(&names->passing, out);
}
