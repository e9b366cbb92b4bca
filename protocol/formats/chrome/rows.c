#include "formats/chrome/trace.h"

#include "base/text.h"

/* A pid or tid that is a name gets a number from here up. */
#define NAMED_IDS UINT64_C(1000000000)

static uint64_t id_of(const char *text, bool *is_name) {
    char *end;
    uint64_t id = strtoull(text, &end, fw_starts_with(text, "0x") ? 16 : 10);
    *is_name = *end && strcmp(end, ".0") != 0;
    if (*is_name)
        return NAMED_IDS + fw_hash_text(0, text) % NAMED_IDS;
    return *text == '-' ? (uint32_t)id : id;
}

uint32_t fw_chrome_process(fw_chrome_trace *trace, const char *pid, const char *name) {
    fw_thread_table *table = &trace->import->threads;
    bool is_name;
    fw_process_def def = {.pid = id_of(pid, &is_name)};
    uint32_t id = fw_process_find(table, def.pid);
    if (id ? !name : table->processes.count >= FW_CHROME_MAX_THREADS)
        return id;
    def.name = name ? name : is_name ? pid : "";
    return fw_process_set(table, &def);
}

static void define(const fw_chrome_trace *trace, const fw_thread *thread) {
    fw_thread_def def = {thread->id, thread->process, thread->tid, thread->name, thread->first_ns};
    fw_sink_define(trace->import->sink, &(fw_definition){FW_DEFINE_THREAD, .thread = def});
}

/* The table knows a thread by its tid alone, but here each process may have its own tid 1. */
static void add_thread(fw_chrome_trace *trace, fw_chrome_row *row, const char *tid) {
    fw_thread_table *table = &trace->import->threads;
    bool is_name;
    uint64_t number = id_of(tid, &is_name);
    row->owns_thread = fw_thread_find(table, number, 0) != NULL;
    if (row->owns_thread) {
        row->thread = fw_alloc(sizeof *row->thread);
        *row->thread = (fw_thread){++table->last_thread, row->process, number};
        define(trace, row->thread);
    } else {
        row->thread = fw_thread_at(table, row->process, number, 0, "");
        row->thread->holds++;
    }
    fw_thread_rename(table, row->thread, is_name ? tid : "", true);
}

static uint64_t key_of(const char *pid, const char *tid) {
    bool is_name;
    return fw_hash_number(id_of(pid, &is_name), id_of(tid, &is_name));
}

static fw_chrome_row *add_row(fw_chrome_trace *trace, const char *pid, uint64_t key) {
    if (trace->rows.count >= FW_CHROME_MAX_THREADS) {
        trace->past_limits++;
        return NULL;
    }
    fw_chrome_row *row = fw_alloc(sizeof *row);
    row->process = pid ? fw_chrome_process(trace, pid, NULL) : 0;
    row->first_ns = INT64_MAX;
    fw_map_set_pointer(&trace->rows, key, row);
    return row;
}

fw_chrome_row *fw_chrome_row_of(fw_chrome_trace *trace, const char *pid, const char *tid) {
    tid = *tid ? tid : pid;
    uint64_t key = key_of(pid, tid);
    fw_chrome_row *row = fw_map_pointer(&trace->rows, key);
    if (!row && (row = add_row(trace, pid, key)))
        add_thread(trace, row, tid);
    return row;
}

uint32_t fw_chrome_row_track(fw_chrome_trace *trace, fw_chrome_row *row) {
    if (!row->track)
        row->track = fw_thread_track(&trace->import->threads, row->thread);
    return row->track;
}

uint32_t fw_chrome_named_track(fw_chrome_trace *trace, fw_track_kind kind, uint32_t process,
                               const char *name) {
    fw_board *board = &trace->import->board;
    uint64_t key = fw_hash_text((uint64_t)kind << 32 | process, name);
    uint32_t track = (uint32_t)fw_map_number(&trace->own_tracks, key);
    if (!track && trace->own_tracks.count < FW_CHROME_MAX_TRACKS &&
        (track = fw_board_named_track(board, &(fw_track_def){0, kind, name, process})))
        fw_map_set_number(&trace->own_tracks, key, track);
    trace->past_limits += !track;
    return track;
}

static uint32_t number_in(const fw_chrome_record *record, fw_chrome_field field) {
    return (uint32_t)strtoul(fw_chrome_text(record, field), NULL, 10);
}

static void add_lane(fw_chrome_trace *trace, const char *pid, uint64_t key, const char *name) {
    const fw_chrome_record *record = &trace->record;
    uint32_t kind = number_in(record, FW_CHROME_OWN_KIND);
    fw_chrome_row *owner =
        record->fields[FW_CHROME_OWN_TID]
            ? fw_chrome_row_of(trace, pid, fw_chrome_text(record, FW_CHROME_OWN_TID))
            : NULL;
    if (kind > FW_TRACK_CUSTOM || (kind == FW_TRACK_THREAD && !owner) ||
        fw_map_pointer(&trace->rows, key))
        return;
    fw_chrome_row *row = add_row(trace, strcmp(pid, "0") != 0 ? pid : NULL, key);
    if (!row)
        return;
    row->kind = (fw_track_kind)kind;
    row->thread = owner ? owner->thread : NULL;
    uint64_t track_key = fw_hash_text(UINT64_MAX, fw_chrome_text(record, FW_CHROME_OWN_TRACK));
    row->track = kind == FW_TRACK_THREAD ? fw_chrome_row_track(trace, owner)
                                         : (uint32_t)fw_map_number(&trace->own_tracks, track_key);
    if (!row->track) {
        fw_track_def def = {0,
                            row->kind,
                            name,
                            row->process,
                            row->thread ? row->thread->id : 0,
                            number_in(record, FW_CHROME_OWN_PRIORITY)};
        row->track = fw_board_add_track(&trace->import->board, &def);
        fw_map_set_number(&trace->own_tracks, track_key, row->track);
    }
}

void fw_chrome_name_row(fw_chrome_trace *trace, const char *name) {
    const char *pid = fw_chrome_text(&trace->record, FW_CHROME_PID);
    const char *tid = fw_chrome_text(&trace->record, FW_CHROME_TID);
    if (trace->record.fields[FW_CHROME_OWN_TRACK]) {
        add_lane(trace, pid, key_of(pid, tid), name);
        return;
    }
    const fw_chrome_row *row = fw_chrome_row_of(trace, pid, tid);
    if (row && row->thread)
        fw_thread_rename(&trace->import->threads, row->thread, name, true);
}

void fw_chrome_settle_rows(fw_chrome_trace *trace) {
    FW_MAP_EACH(slot, &trace->rows) {
        const fw_chrome_row *row = slot->pointer;
        if (!row->thread || row->first_ns == INT64_MAX || trace->has_system_events ||
            (row->thread->first_ns && row->thread->first_ns < row->first_ns))
            continue;
        row->thread->first_ns = row->first_ns;
        define(trace, row->thread);
    }
}

void fw_chrome_free_rows(fw_chrome_trace *trace) {
    FW_MAP_EACH(slot, &trace->rows) {
        fw_chrome_row *row = slot->pointer;
        if (row->owns_thread)
            free(row->thread);
    }
    fw_map_free_all(&trace->rows);
    fw_map_free(&trace->own_tracks);
}
