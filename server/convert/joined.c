#include "convert/joined.h"

static void add_facts(fw_export *export, const fw_capture *capture) {
    static const Fw__StreamStart unknown = FW__STREAM_START__INIT;
    const fw_stream_index *first = capture->streams.count ? capture->streams.items[0].index : NULL;
    const Fw__StreamStart *start = first && first->start ? first->start : &unknown;
    fw_overview overview;
    fw_capture_overview(capture, &overview);
    export->info = (fw_stream_info){start->host,
                                    start->os,
                                    start->format,
                                    start->subject,
                                    start->cpus,
                                    fw_index_origin(&capture->index),
                                    overview.started_unix_ns};
    export->end_ns = fw_time_add(export->info.origin_ns, overview.duration_ns);
}

static void add_shared_tables(fw_export *export, const fw_tables *tables) {
    int64_t origin_ns = export->info.origin_ns;
    for (uint32_t i = 0; i < tables->descriptions.count; i++) {
        const fw_description_row *row = tables->descriptions.items[i];
        FW_PUSH(export->descriptions, (fw_description_def){i, row->name, row->file, row->category,
                                                           row->line, row->color, row->flags});
    }
    for (uint32_t i = 0; i < tables->processes.count; i++) {
        const fw_process_row *row = tables->processes.items[i];
        FW_PUSH(export->processes,
                (fw_process_def){i, row->pid, row->name, origin_ns, row->bystander});
    }
    for (uint32_t i = 0; i < tables->threads.count; i++) {
        const fw_thread_row *row = tables->threads.items[i];
        int64_t last_ns = row->last_ns == INT64_MAX ? 0 : fw_time_add(origin_ns, row->last_ns);
        FW_PUSH(export->threads,
                (fw_thread_def){i, (uint32_t)row->process->number, row->tid, row->name,
                                fw_time_add(origin_ns, row->first_ns), last_ns, row->cpu_ns});
    }
    for (size_t i = 0; i < tables->meta.count; i++)
        FW_PUSH(export->meta,
                (fw_meta_def){tables->meta.items[i].key, tables->meta.items[i].value});
}

typedef FW_ARRAY(uint32_t) id_list;

static int by_id(const void *a, const void *b) {
    return FW_ORDER(*(const uint32_t *)a, *(const uint32_t *)b);
}

static void list_ids(const fw_map *table, id_list *ids) {
    ids->count = 0;
    FW_MAP_EACH(slot, table) {
        FW_PUSH(*ids, (uint32_t)slot->key);
    }
    FW_SORT(*ids, by_id);
}

static void add_stream_tables(fw_export *export, const fw_tables *tables, const fw_id_table *own,
                              fw_joined_ids *joined) {
    id_list ids = {0};
    list_ids(&own->tracks, &ids);
    for (size_t i = 0; i < ids.count; i++) {
        const fw_track_row *row = fw_track_of(own, ids.items[i]);
        uint32_t id = (uint32_t) export->tracks.count;
        const fw_thread_row *thread = fw_thread_of(tables, own, row->thread);
        const fw_process_row *process =
            thread->number ? thread->process : fw_process_of(tables, own, row->process);
        FW_PUSH(export->tracks,
                (fw_track_def){id, row->kind,
                               row->kind == FW_TRACK_THREAD ? thread->name : row->name,
                               (uint32_t)process->number, (uint32_t)thread->number, row->priority});
        fw_map_set_number(&joined->tracks, ids.items[i], id);
    }
    list_ids(&own->symbols, &ids);
    for (size_t i = 0; i < ids.count; i++) {
        const fw_symbol_row *row = fw_symbol_of(own, ids.items[i]);
        uint32_t id = (uint32_t) export->symbols.count;
        FW_PUSH(export->symbols,
                (fw_symbol_def){id, row->function, row->module, row->build_id, row->offset});
        fw_map_set_number(&joined->symbols, ids.items[i], id);
    }
    free(ids.items);
}

fw_joined_ids *fw_join_tables(fw_export *export, const fw_capture *capture) {
    fw_joined_ids *ids = fw_alloc((capture->streams.count + 1) * sizeof *ids);
    add_facts(export, capture);
    add_shared_tables(export, &capture->tables);
    FW_PUSH(export->tracks, (fw_track_def){.kind = FW_TRACK_CUSTOM, .name = ""});
    FW_PUSH(export->symbols, (fw_symbol_def){0, "", "", ""});
    for (size_t i = 0; i < capture->streams.count; i++)
        add_stream_tables(export, &capture->tables, &capture->streams.items[i].ids, &ids[i]);
    size_t stream;
    const fw_frame_count *frames = fw_index_default_frames(&capture->index, &stream);
    if (frames)
        export->default_frames = (uint32_t)fw_map_number(&ids[stream].tracks, frames->track);
    return ids;
}

void fw_joined_free(fw_export *export, const fw_capture *capture, fw_joined_ids *ids) {
    for (size_t i = 0; i < capture->streams.count; i++) {
        fw_map_free(&ids[i].tracks);
        fw_map_free(&ids[i].symbols);
    }
    free(ids);
    free(export->descriptions.items);
    free(export->processes.items);
    free(export->threads.items);
    free(export->tracks.items);
    free(export->symbols.items);
    free(export->meta.items);
}
