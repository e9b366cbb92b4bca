/* Turns positions in a board's tables into the stream's ids, which last from capture to capture. */
#include <inttypes.h>
#include <stdio.h>

#include "formats/optick/decode/state.h"

typedef struct {
    fw_thread *thread; /* Held. */
    uint32_t capture;  /* The last one in which a row stood for it. */
} tid_holder;

static const char *text_at(const fw_optick_decoder *self, uint32_t offset) {
    return fw_optick_board_text(&self->capture.board, offset);
}

static int64_t capture_start(const fw_optick_decoder *self) {
    fw_optick_span extent = self->capture.extent;
    return fw_optick_is_span(extent) ? extent.start_ns : 0;
}

static uint32_t stand_in(fw_optick_decoder *self, uint32_t *id, const char *name) {
    if (!*id)
        *id = fw_process_add_stand_in(&self->import->threads, name, capture_start(self));
    return *id;
}

/* `name` is for one that is not known yet. */
static uint32_t process_of(fw_optick_decoder *self, uint32_t pid, const char *name) {
    fw_thread_table *table = &self->import->threads;
    uint32_t id = fw_process_find(table, pid);
    return id ? id : fw_process_set(table, &(fw_process_def){0, pid, name, capture_start(self)});
}

void fw_optick_add_processes(fw_optick_decoder *self) {
    static const char game[] = "Optick game";
    const fw_optick_board *board = &self->capture.board;
    for (size_t i = 0; i < board->processes.count; i++) {
        const fw_optick_row *row = &board->processes.items[i];
        fw_process_def process = {0, row->pid, text_at(self, row->name), capture_start(self)};
        if (process.pid && *process.name)
            fw_process_set(&self->import->threads, &process);
    }
    self->capture.process =
        board->pid ? process_of(self, board->pid, game) : stand_in(self, &self->unnamed_game, game);
}

static bool is_storage(const fw_optick_row *row) {
    return row->id == FW_OPTICK_NO_THREAD || row->id == UINT32_MAX ||
           row->mask & FW_OPTICK_THREAD_GPU;
}

/* Before version 24 only its name says so. The wait for a vertical sync is no work of the GPU's. */
static bool is_gpu_queue(const fw_optick_row *storage, const char *name) {
    return strstr(name, " [Graphics]") || strstr(name, " [Compute]") ||
           strstr(name, " [Transfer]") ||
           (storage->mask & FW_OPTICK_THREAD_GPU && !strstr(name, " [VSync]"));
}

static uint32_t process_of_row(fw_optick_decoder *self, const fw_optick_row *row) {
    return row->pid && row->pid != UINT32_MAX ? process_of(self, row->pid, "")
                                              : self->capture.process;
}

static tid_holder *hold(fw_optick_decoder *self, fw_thread *thread) {
    tid_holder *holder = fw_map_pointer(&self->threads, thread->tid);
    if (holder)
        holder->thread->holds--;
    else
        fw_map_set_pointer(&self->threads, thread->tid, holder = fw_alloc(sizeof *holder));
    thread->holds++;
    holder->thread = thread;
    return holder;
}

void fw_optick_release_threads(fw_optick_decoder *self) {
    FW_MAP_EACH(slot, &self->threads) {
        ((tid_holder *)slot->pointer)->thread->holds--;
    }
    fw_map_free_all(&self->threads);
}

/* A row is the thread of an earlier capture if it has its id, process and name. Otherwise, and if
 * another row of this capture is that thread already, the id was reused. */
static fw_thread *thread_of_row(fw_optick_decoder *self, const fw_optick_row *row,
                                int64_t time_ns) {
    fw_thread_table *table = &self->import->threads;
    const char *name = text_at(self, row->name);
    uint32_t process = process_of_row(self, row);
    const tid_holder *holder = fw_map_pointer(&self->threads, row->id);
    fw_thread *thread = holder ? holder->thread : NULL;
    if (!thread) {
        thread = fw_thread_at(table, process, row->id, FW_MIN(time_ns, capture_start(self)), name);
    } else if (holder->capture == self->captures || thread->process != process ||
               (thread->named_by_game &&
                strncmp(thread->name, name, sizeof thread->name - 1) != 0)) {
        fw_thread_end(table, thread, FW_MAX(fw_time_add(time_ns, -1), thread->first_ns));
        thread = fw_thread_at(table, process, row->id, thread->last_ns + 1, name);
    }
    fw_thread_rename(table, thread, name, true);
    hold(self, thread)->capture = self->captures;
    return thread;
}

/* Names repeat, so the second "I/O" of one capture is the second "I/O" of the next. */
static uint32_t lasting_track(fw_optick_decoder *self, const fw_track_def *track) {
    uint64_t key = fw_hash_text(fw_hash_number(track->process, track->kind), track->name);
    uint64_t namesakes = fw_map_number(&self->capture.namesakes, key) + 1;
    fw_map_set_number(&self->capture.namesakes, key, namesakes);
    key = fw_hash_number(key, namesakes);
    uint32_t id = (uint32_t)fw_map_number(&self->tracks, key);
    if (!id && (id = fw_board_add_track(&self->import->board, track)))
        fw_map_set_number(&self->tracks, key, id);
    return id;
}

fw_optick_row *fw_optick_fiber_row(fw_optick_decoder *self, fw_optick_fields *in,
                                   uint32_t position) {
    fw_optick_rows *fibers = &self->capture.board.fibers;
    in->failed |= position >= fibers->count;
    fw_optick_row *row = in->failed ? NULL : &fibers->items[position];
    if (!row || row->track)
        return row;
    char numbered[32];
    snprintf(numbered, sizeof numbered, "Fiber 0x%" PRIx64, row->id);
    const char *name = *text_at(self, row->name) ? text_at(self, row->name) : numbered;
    row->track =
        lasting_track(self, &(fw_track_def){0, FW_TRACK_FIBER, name, self->capture.process});
    fw_ordering_nest(self->ordering, row->track);
    return row;
}

fw_optick_row *fw_optick_thread_row(fw_optick_decoder *self, fw_optick_fields *in,
                                    uint32_t position, int64_t time_ns) {
    fw_optick_rows *threads = &self->capture.board.threads;
    /* Before fibers had an index of their own, they continued the threads' numbering. */
    if (position >= threads->count && in->version < 12)
        return fw_optick_fiber_row(self, in, position - (uint32_t)threads->count);
    in->failed |= position >= threads->count;
    fw_optick_row *row = in->failed ? NULL : &threads->items[position];
    if (!row || row->track)
        return row;
    if (is_storage(row)) {
        const char *name = text_at(self, row->name);
        row->is_gpu = is_gpu_queue(row, name);
        fw_track_kind kind = row->is_gpu ? FW_TRACK_GPU_QUEUE : FW_TRACK_CUSTOM;
        row->track = lasting_track(self, &(fw_track_def){0, kind, name, process_of_row(self, row)});
    } else {
        time_ns = time_ns == FW_OPTICK_NO_TIME ? capture_start(self) : time_ns;
        row->track = fw_thread_track(&self->import->threads, thread_of_row(self, row, time_ns));
    }
    if (!row->is_gpu)
        fw_ordering_nest(self->ordering, row->track);
    return row;
}

void fw_optick_add_quiet_threads(fw_optick_decoder *self) {
    const fw_optick_board *board = &self->capture.board;
    const fw_optick_rows *lists[] = {&board->threads, &board->other_threads};
    for (size_t list = 0; list < FW_COUNT(lists); list++) {
        for (size_t i = 0; i < lists[list]->count; i++) {
            const fw_optick_row *row = &lists[list]->items[i];
            if (row->id && !is_storage(row) && !fw_map_pointer(&self->threads, row->id))
                thread_of_row(self, row, capture_start(self))->named_by_game = list == 0;
        }
    }
}

fw_thread *fw_optick_thread_at(fw_optick_decoder *self, uint64_t tid, int64_t time_ns) {
    fw_thread_table *table = &self->import->threads;
    if (!tid || tid == FW_OPTICK_NO_THREAD)
        return NULL;
    fw_thread *thread = fw_thread_find(table, tid, time_ns);
    if (thread)
        return thread;
    thread =
        fw_thread_at(table, stand_in(self, &self->unknown_process, "(unknown)"), tid, time_ns, "");
    return hold(self, thread)->thread;
}

static const char *category_of(uint32_t mask) {
    static const char *const names[] = {
        "",          "AI",          "Animation",    "Audio",      "Debug",
        "Camera",    "Cloth",       "GameLogic",    "Input",      "Navigation",
        "Network",   "Physics",     "Rendering",    "Scene",      "Script",
        "Streaming", "UI",          "VFX",          "Visibility", "Wait",
        "IO",        "GPU_Cloth",   "GPU_Lighting", "GPU_PostFX", "GPU_Reflections",
        "GPU_Scene", "GPU_Shadows", "GPU_UI",       "GPU_VFX",    "GPU_Water"};
    for (size_t bit = 1; bit < FW_COUNT(names); bit++)
        if (mask >> bit & 1)
            return names[bit];
    return "";
}

static fw_optick_description *description_at(fw_optick_decoder *self, fw_optick_fields *in,
                                             uint32_t position) {
    in->failed |= position >= self->capture.board.descriptions.count;
    return in->failed ? NULL : &self->capture.board.descriptions.items[position];
}

uint32_t fw_optick_read_name(fw_optick_decoder *self, fw_optick_fields *in) {
    uint32_t position = fw_optick_u32(in);
    fw_optick_description *entry =
        position == UINT32_MAX ? NULL : description_at(self, in, position);
    if (entry && !entry->as_zone) {
        fw_description_def def = {.name = text_at(self, entry->name),
                                  .file = text_at(self, entry->file),
                                  .category = category_of(entry->categories),
                                  .line = entry->line,
                                  .color = entry->color & 0xFFFFFF};
        entry->as_zone = fw_board_describe(&self->import->board, &def);
    }
    return entry ? entry->as_zone : 0;
}

uint32_t fw_optick_read_key(fw_optick_decoder *self, fw_optick_fields *in) {
    fw_optick_description *entry = description_at(self, in, fw_optick_u32(in));
    if (entry && !entry->as_key)
        entry->as_key = fw_board_key(&self->import->board, text_at(self, entry->name));
    return entry ? entry->as_key : 0;
}
