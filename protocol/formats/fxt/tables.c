/* The records that define things: providers, their tables and tick rates, and objects' names. */
#include <inttypes.h>

#include "base/units.h"
#include "formats/fxt/parts.h"

enum { PROVIDER_INFO = 1, PROVIDER_SECTION, PROVIDER_EVENT, TRACE_INFO };
enum { PROCESS_OBJECT = 1, THREAD_OBJECT };

bool fw_fxt_has_room(fw_fxt *fxt, size_t size) {
    size_t total = fxt->table_bytes + size + FW_FXT_ENTRY_BYTES;
    if (total > FW_FXT_MAX_TABLE_BYTES) {
        fxt->refused++;
        return false;
    }
    fxt->table_bytes = total;
    return true;
}

static void set_text(fw_fxt *fxt, fw_map *table, uint64_t key, const char *text) {
    char *old = fw_map_pointer(table, key);
    if (old) {
        fxt->table_bytes -= strlen(old) + FW_FXT_ENTRY_BYTES;
        fw_map_remove(table, key);
        free(old);
    }
    if (fw_fxt_has_room(fxt, strlen(text)))
        fw_map_set_pointer(table, key, fw_copy_text(text));
}

void fw_fxt_select_provider(fw_fxt *fxt, uint32_t id) {
    fw_fxt_provider *provider = fw_map_pointer(&fxt->providers, id);
    if (!provider) {
        /* Its two maps start with more than one slot. */
        if (!fw_fxt_has_room(fxt, 2 * FW_KIB))
            return;
        provider = fw_alloc(sizeof *provider);
        provider->ticks_per_second = FW_SECOND;
        fw_map_set_pointer(&fxt->providers, id, provider);
    }
    fxt->provider = provider;
}

static void report_full_buffer(fw_fxt *fxt, uint32_t id) {
    const fw_fxt_provider *provider = fw_map_pointer(&fxt->providers, id);
    int64_t time_ns = (provider ? provider : fxt->provider)->latest_ns;
    fw_sink_gap(fxt->import->sink, &(fw_gap){0, time_ns, time_ns, 1, "a provider's buffer filled"});
    fw_board_warn(&fxt->import->board,
                  "the buffer of provider %" PRIu32 " filled, and it lost an unknown number of "
                  "records: trace with a larger buffer",
                  id);
}

void fw_fxt_on_metadata(fw_fxt *fxt) {
    uint32_t kind = fw_fxt_field(fxt, 16, 19), id = fw_fxt_field(fxt, 20, 51);
    if (kind == PROVIDER_INFO || kind == PROVIDER_SECTION)
        fw_fxt_select_provider(fxt, id);
    else if (kind == PROVIDER_EVENT && fw_fxt_field(fxt, 52, 55) == 0)
        report_full_buffer(fxt, id);
    else if (kind != TRACE_INFO)
        fxt->unknown++;
}

void fw_fxt_on_tick_rate(fw_fxt *fxt) {
    uint64_t rate = fw_fxt_word(fxt);
    if (rate)
        fxt->provider->ticks_per_second = rate;
    else
        fxt->in.failed = true;
}

void fw_fxt_on_string(fw_fxt *fxt) {
    uint32_t index = fw_fxt_field(fxt, 16, 30);
    const char *text = fw_fxt_text(fxt, fw_fxt_field(fxt, 32, 46));
    if (index && !fxt->in.failed)
        set_text(fxt, &fxt->provider->strings, index, text);
}

void fw_fxt_on_thread(fw_fxt *fxt) {
    uint32_t index = fw_fxt_field(fxt, 16, 23);
    fw_fxt_koids koids = fw_fxt_koids_of(fxt, 0);
    fw_fxt_koids *slot = fw_map_pointer(&fxt->provider->threads, index);
    if (!index || fxt->in.failed || (!slot && !fw_fxt_has_room(fxt, sizeof *slot)))
        return;
    if (!slot)
        slot = fw_alloc(sizeof *slot);
    *slot = koids;
    fw_map_set_pointer(&fxt->provider->threads, index, slot);
}

uint32_t fw_fxt_process(fw_fxt *fxt, uint64_t pid) {
    fw_thread_table *table = &fxt->import->threads;
    uint32_t id = fw_process_find(table, pid);
    if (id || !fw_fxt_has_room(fxt, sizeof(fw_thread)))
        return id;
    return fw_process_set(table, &(fw_process_def){.pid = pid});
}

fw_thread *fw_fxt_thread(fw_fxt *fxt, const uint64_t *pid, uint64_t tid, int64_t time_ns) {
    fw_thread_table *table = &fxt->import->threads;
    fw_thread *thread = fw_thread_find(table, tid, time_ns);
    if (!thread) {
        if (!fw_fxt_has_room(fxt, sizeof *thread))
            return NULL;
        if (!pid && !fxt->unknown_process)
            fxt->unknown_process = fw_process_add_stand_in(table, "(unknown)", time_ns);
        uint32_t process = pid ? fw_fxt_process(fxt, *pid) : fxt->unknown_process;
        return process ? fw_thread_at(table, process, tid, time_ns, "") : NULL;
    }
    uint32_t process =
        pid && thread->process == fxt->unknown_process ? fw_fxt_process(fxt, *pid) : 0;
    if (process)
        fw_thread_set_process(table, thread, process);
    thread->first_ns = FW_MIN(thread->first_ns, time_ns);
    return thread;
}

/* Only now is each thread's first time known. One that has just a name was there all along. */
void fw_fxt_finish_threads(fw_fxt *fxt) {
    fw_thread_table *table = &fxt->import->threads;
    FW_MAP_EACH(slot, &table->by_tid) {
        fw_thread *thread = slot->pointer;
        if (thread->first_ns == FW_MAX_TIME_NS)
            thread->first_ns = fxt->import->origin_ns;
        fw_thread_set_process(table, thread, thread->process);
    }
}

void fw_fxt_on_userspace_object(fw_fxt *fxt) {
    uint32_t thread = fw_fxt_field(fxt, 16, 23);
    uint64_t address = fw_fxt_word(fxt);
    uint64_t pid = thread ? fw_fxt_koids_of(fxt, thread).pid : fw_fxt_word(fxt);
    const char *name = fw_fxt_string(fxt, fw_fxt_field(fxt, 24, 39));
    if (!fxt->in.failed)
        set_text(fxt, &fxt->labels, fw_hash_number(pid, address), name);
}

void fw_fxt_on_kernel_object(fw_fxt *fxt) {
    fw_thread_table *table = &fxt->import->threads;
    uint32_t kind = fw_fxt_field(fxt, 16, 23);
    uint64_t koid = fw_fxt_word(fxt);
    const char *name = fw_fxt_string(fxt, fw_fxt_field(fxt, 24, 39));
    fw_fxt_arguments arguments;
    fw_fxt_read_arguments(fxt, fw_fxt_field(fxt, 40, 43), 0, &arguments);
    if (fxt->in.failed)
        return;
    if (kind == PROCESS_OBJECT && fw_fxt_process(fxt, koid)) {
        fw_process_set(table, &(fw_process_def){.pid = koid, .name = name});
    } else if (kind == THREAD_OBJECT) {
        const uint64_t *pid = fw_fxt_argument(&arguments, "process");
        fw_thread *thread = fw_fxt_thread(fxt, pid, koid, FW_MAX_TIME_NS);
        if (thread)
            fw_thread_rename(table, thread, name, false);
    }
}

void fw_fxt_free_tables(fw_fxt *fxt) {
    FW_MAP_EACH(slot, &fxt->providers) {
        fw_fxt_provider *provider = slot->pointer;
        fw_map_free_all(&provider->strings);
        fw_map_free_all(&provider->threads);
    }
    fw_map_free_all(&fxt->providers);
    fw_map_free_all(&fxt->labels);
    fw_map_free(&fxt->async_tracks);
}
