#include "query/resources.h"

#include <string.h>

/* Sums stop at what JSON's readers take for an integer, whatever a file claims. */
static void add_capped(uint64_t *sum, uint64_t amount) {
    *sum += FW_MIN(amount, (uint64_t)INT64_MAX - *sum);
}

static int64_t bytes_of(const fw_event *allocation) {
    return allocation->value.kind == FW_VALUE_INT ? allocation->value.integer : 0;
}

void fw_allocated_add(fw_allocated *sum, const fw_event *allocation) {
    int64_t bytes = bytes_of(allocation);
    bool frees = bytes < 0 || allocation->flags & FW_FLAG_FREED;
    add_capped(frees ? &sum->frees : &sum->allocations, allocation->link);
    add_capped(frees ? &sum->freed_bytes : &sum->allocated_bytes,
               bytes < 0 ? -(uint64_t)bytes : (uint64_t)bytes);
}

void fw_allocated_write(fw_rows *rows, const fw_allocated *sum) {
    fw_row_count(rows, "allocations", sum->allocations);
    fw_row_count(rows, "allocated_bytes", sum->allocated_bytes);
    fw_row_count(rows, "frees", sum->frees);
    fw_row_count(rows, "freed_bytes", sum->freed_bytes);
}

bool fw_has_lock_waits(const fw_capture *capture) {
    return fw_index_total(&capture->index, FW_TOTAL_LOCK_WAITS) != 0;
}

bool fw_has_allocations(const fw_capture *capture) {
    return fw_index_total(&capture->index, FW_TOTAL_ALLOCATIONS) != 0;
}

static void add_share(fw_largest_share *largest, uint64_t number, uint64_t amount) {
    if (!number || !amount)
        return;
    uint64_t share = fw_map_number(&largest->shares, number);
    add_capped(&share, amount);
    fw_map_set_number(&largest->shares, number, share);
    if (share > largest->share) {
        largest->share = share;
        largest->number = number;
    }
}

static fw_resource_use *use_of(fw_map *uses, const fw_description_row *description) {
    fw_resource_use *use = fw_map_pointer(uses, description->number);
    if (!use) {
        use = fw_alloc(sizeof *use);
        use->description = description;
        fw_map_set_pointer(uses, description->number, use);
    }
    return use;
}

static void add_wait(fw_resource_use *use, uint64_t wait_ns) {
    use->waits++;
    add_capped(&use->wait_ns, wait_ns);
    use->max_wait_ns = FW_MAX(use->max_wait_ns, wait_ns);
}

typedef struct {
    fw_resources *resources;
    fw_query_context *context;
    uint32_t kinds;
    const fw_stream *stream;
    fw_block block;
} loader;

static void add_event(const loader *self, const fw_event *event, uint32_t zone_id) {
    const fw_query_context *context = self->context;
    const fw_tables *tables = &context->capture->tables;
    const fw_id_table *ids = &self->stream->ids;
    int64_t time_ns = fw_capture_time(self->stream, event->time_ns);
    const fw_thread_row *thread = fw_thread_of(tables, ids, event->thread);
    if (time_ns < context->from_ns || time_ns >= context->to_ns ||
        !fw_query_keeps_thread(context, thread))
        return;
    const fw_description_row *name = fw_description_of(tables, ids, event->description);
    fw_resource_use *zone =
        use_of(&self->resources->zones, fw_description_of(tables, ids, zone_id));
    if (event->kind == FW_EVENT_ALLOCATION) {
        fw_resource_use *pool = use_of(&self->resources->pools, name);
        fw_allocated_add(&pool->allocated, event);
        fw_allocated_add(&zone->allocated, event);
        add_share(&pool->zone, zone->description->number, (uint64_t)FW_MAX(bytes_of(event), 0));
        return;
    }
    uint64_t wait_ns = (uint64_t)event->duration_ns;
    fw_resource_use *lock = use_of(&self->resources->locks, name);
    add_wait(lock, wait_ns);
    add_wait(zone, wait_ns);
    add_share(&zone->lock, name->number, wait_ns);
    add_share(&lock->zone, zone->description->number, wait_ns);
    add_share(&lock->waiter, thread->number, wait_ns);
    add_share(&lock->holder, fw_thread_of(tables, ids, event->other_thread)->number, wait_ns);
}

static void add_block(const loader *self) {
    const fw_block *block = &self->block;
    uint32_t open[FW_MAX_DEPTH + 1] = {0}, thread = block->thread;
    size_t depth = 0;
    for (; depth < block->open.count; depth++)
        open[depth + 1] = block->open.items[depth].description;
    fw_block_cursor cursor;
    fw_block_cursor_start(&cursor, block);
    for (size_t i = 0; i < block->count; i++) {
        uint32_t token = block->tokens[i];
        fw_event event;
        if (token >= FW_EVENT_BEGIN) {
            open[++depth] = fw_token_description(token);
        } else if (token <= FW_EVENT_CUT) {
            depth--;
        } else if (fw_block_payload_event(&cursor, i, &event)) {
            thread = event.kind == FW_EVENT_FIBER ? event.thread : thread;
            event.thread = event.thread ? event.thread : thread;
            if (self->kinds >> event.kind & 1)
                add_event(self, &event, open[depth]);
        }
    }
}

void fw_resources_load(fw_resources *resources, fw_query_context *context, uint32_t kinds) {
    fw_capture *capture = context->capture;
    *resources = (fw_resources){0};
    if (!fw_has_lock_waits(capture) && !fw_has_allocations(capture))
        return;
    loader self = {resources, context, kinds};
    fw_walk walk = {0};
    for (size_t i = 0; i < capture->streams.count; i++) {
        self.stream = &capture->streams.items[i];
        fw_walk_start(&walk, capture, self.stream, fw_query_filter(context, kinds));
        for (const fw_entry *entry;
             (entry = fw_walk_next(&walk)) && fw_query_reached(context, entry);)
            if (fw_query_keeps_track(context, self.stream, entry->track) &&
                fw_capture_block(capture, self.stream, entry, &self.block))
                add_block(&self);
    }
    fw_walk_free(&walk);
    fw_block_free(&self.block);
}

static void free_uses(fw_map *uses) {
    FW_MAP_EACH(slot, uses) {
        fw_resource_use *use = slot->pointer;
        fw_map_free(&use->lock.shares);
        fw_map_free(&use->zone.shares);
        fw_map_free(&use->waiter.shares);
        fw_map_free(&use->holder.shares);
    }
    fw_map_free_all(uses);
}

void fw_resources_free(fw_resources *resources) {
    free_uses(&resources->locks);
    free_uses(&resources->pools);
    free_uses(&resources->zones);
}

static int heaviest_first(const void *first, const void *second) {
    const fw_resource_use *a = first, *b = second;
    if (a->wait_ns != b->wait_ns)
        return FW_ORDER(b->wait_ns, a->wait_ns);
    if (a->allocated.allocated_bytes != b->allocated.allocated_bytes)
        return FW_ORDER(b->allocated.allocated_bytes, a->allocated.allocated_bytes);
    return FW_ORDER(a->description->number, b->description->number);
}

static void write_thread(fw_rows *rows, const char *key, const fw_tables *tables, uint64_t number) {
    if (number)
        fw_row_text(rows, key, tables->threads.items[number]->name);
    else
        fw_row_null(rows, key);
}

static void write_use(fw_rows *rows, const fw_tables *tables, const fw_resource_use *use) {
    fw_row_begin(rows);
    fw_row_text(rows, "name", use->description->name);
    if (use->waits) {
        fw_row_count(rows, "waits", use->waits);
        fw_row_count(rows, "total_ns", use->wait_ns);
        fw_row_count(rows, "mean_ns", use->wait_ns / use->waits);
        fw_row_count(rows, "max_ns", use->max_wait_ns);
        write_thread(rows, "waiter", tables, use->waiter.number);
        write_thread(rows, "holder", tables, use->holder.number);
    } else {
        fw_allocated_write(rows, &use->allocated);
    }
    if (use->zone.number)
        fw_row_text(rows, "zone", tables->descriptions.items[use->zone.number]->name);
    else
        fw_row_null(rows, "zone");
    fw_row_end(rows);
}

static void write_uses(fw_query_context *context, fw_event_kind kind, const char *const *columns) {
    fw_resources resources;
    fw_resources_load(&resources, context, 1U << kind);
    FW_ARRAY(fw_resource_use) found = {0};
    FW_MAP_EACH(slot, kind == FW_EVENT_LOCK_WAIT ? &resources.locks : &resources.pools) {
        const fw_resource_use *use = slot->pointer;
        if (fw_query_keeps_name(context, use->description->name, strlen(use->description->name)))
            FW_PUSH(found, *use);
    }
    FW_SORT(found, heaviest_first);
    uint64_t limit = context->options->limit ? context->options->limit : UINT64_MAX;
    fw_rows *rows = fw_query_begin(context, columns);
    fw_rows_list(rows, NULL);
    for (size_t i = 0; i < found.count && i < limit && fw_query_flush(context); i++)
        write_use(rows, &context->capture->tables, &found.items[i]);
    fw_rows_end(rows);
    free(found.items);
    fw_resources_free(&resources);
}

void fw_write_locks(fw_query_context *context) {
    static const char *const columns[] = {"name",   "waits",  "total_ns", "mean_ns", "max_ns",
                                          "waiter", "holder", "zone",     NULL};
    write_uses(context, FW_EVENT_LOCK_WAIT, columns);
}

void fw_write_pools(fw_query_context *context) {
    static const char *const columns[] = {"name", FW_ALLOCATED_COLUMNS, "zone", NULL};
    write_uses(context, FW_EVENT_ALLOCATION, columns);
}
