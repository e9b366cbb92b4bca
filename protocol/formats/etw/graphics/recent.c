#include "formats/etw/graphics/recent.h"

#include "base/memory.h"

typedef struct {
    uint64_t key, last_use;
    uint64_t value[];
} entry;

void fw_recent_free(fw_recent *table) {
    fw_map_free_all(&table->entries);
}

void *fw_recent_value(const fw_map_slot *slot) {
    return ((entry *)slot->pointer)->value;
}

void *fw_recent_find(fw_recent *table, uint64_t key) {
    entry *found = fw_map_pointer(&table->entries, key);
    if (!found)
        return NULL;
    found->last_use = ++table->uses;
    return found->value;
}

void fw_recent_remove(fw_recent *table, uint64_t key) {
    free(fw_map_pointer(&table->entries, key));
    fw_map_remove(&table->entries, key);
}

static int by_last_use(const void *a, const void *b) {
    return FW_ORDER((*(entry *const *)a)->last_use, (*(entry *const *)b)->last_use);
}

static void forget_older_half(fw_recent *table) {
    FW_ARRAY(entry *) all = {0};
    FW_MAP_EACH(slot, &table->entries) {
        FW_PUSH(all, slot->pointer);
    }
    FW_SORT(all, by_last_use);
    for (size_t i = 0; i < all.count / 2; i++)
        fw_recent_remove(table, all.items[i]->key);
    free(all.items);
}

void *fw_recent_get(fw_recent *table, uint64_t key, size_t size) {
    void *value = fw_recent_find(table, key);
    if (value)
        return value;
    if (table->entries.count == FW_MAX_RECENT)
        forget_older_half(table);
    entry *added = fw_alloc(sizeof *added + size);
    added->key = key;
    added->last_use = ++table->uses;
    fw_map_set_pointer(&table->entries, key, added);
    return added->value;
}
