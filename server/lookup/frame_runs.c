#include "lookup/frame_runs.h"

#include <sys/stat.h>
#include <uv.h>

#include "base/units.h"
#include "query/hitches.h"

enum { MAX_RUNS = 1 << 17, REMEMBERED_SETS = 4, FRAMES_A_MEDIAN = 16 };

/* Gaps come later than the frames that they touch, so the newest frames are always read again. */
#define UNSETTLED_NS (10 * FW_SECOND)

typedef struct {
    fw_frame_runs frames;
    uint64_t key, last_use;
    bool is_taken;
    uint64_t file_bytes; /* What it is up to date with; 0 if it was left half done. */
    int64_t settled_ns;
    uint64_t settled_gaps; /* A hash of those before `settled_ns`. */
} remembered;

static struct {
    uv_once_t once;
    uv_mutex_t lock;
    uv_cond_t released;
    remembered sets[REMEMBERED_SETS];
    uint64_t uses;
} memory = {.once = UV_ONCE_INIT};

static inline void add(fw_frame_sum *sum, const fw_frame_sum *next) {
    if (!sum->count) {
        *sum = *next;
        return;
    }
    if (next->max_ns > sum->max_ns) {
        sum->max_ns = next->max_ns;
        sum->worst = sum->count + next->worst;
        sum->worst_start_ns = next->worst_start_ns;
    }
    sum->end_ns = FW_MAX(sum->end_ns, next->end_ns);
    sum->total_ns = fw_time_add(sum->total_ns, next->total_ns);
    sum->count += next->count;
    sum->timed += next->timed;
    sum->hitches += next->hitches;
    sum->incomplete += next->incomplete;
}

void fw_frame_sum_add(fw_frame_sum *sum, const fw_frame_sum *next) {
    add(sum, next);
}

void fw_frame_sum_add_frame(fw_frame_sum *sum, const fw_frame *frame) {
    int64_t timed_ns = frame->lost_marks ? 0 : frame->duration_ns;
    add(sum, &(fw_frame_sum){.start_ns = frame->start_ns,
                             .end_ns = frame->start_ns + frame->duration_ns,
                             .total_ns = timed_ns,
                             .max_ns = timed_ns,
                             .worst_start_ns = frame->start_ns,
                             .count = 1,
                             .timed = !frame->lost_marks,
                             .hitches = frame->hitch,
                             .incomplete = frame->incomplete});
}

static void halve(fw_frame_runs *frames) {
    fw_frame_run *runs = frames->runs.items;
    frames->runs.count /= 2;
    frames->run_frames *= 2;
    for (size_t i = 0; i < frames->runs.count; i++) {
        runs[i] = runs[2 * i];
        fw_frame_sum_add(&runs[i].sum, &runs[2 * i + 1].sum);
    }
}

static void append(fw_frame_runs *frames, const fw_frame_source *source, const fw_frame *frame,
                   fw_frame_place place) {
    uint64_t index = frames->count++;
    if (!(index & (frames->run_frames - 1))) {
        if (frames->runs.count == MAX_RUNS)
            halve(frames);
        int64_t typical_ns = index % FRAMES_A_MEDIAN
                                 ? frames->runs.items[frames->runs.count - 1].typical_ns
                                 : fw_frame_source_typical_ns(source);
        FW_PUSH(frames->runs, (fw_frame_run){.place = place, .typical_ns = typical_ns});
    }
    fw_frame_sum_add_frame(&frames->runs.items[frames->runs.count - 1].sum, frame);
}

void fw_seek_frame(const fw_frame_runs *runs, fw_frame_source *source, uint64_t index) {
    size_t run = (size_t)((index - FW_MIN(index, FW_HITCH_REACH)) / runs->run_frames);
    fw_frame_source_seek(source, run ? runs->runs.items[run].place : (fw_frame_place){0});
    for (uint64_t i = run * runs->run_frames; i < index; i++)
        fw_frame_source_next(source, NULL);
}

uint64_t fw_find_frame(const fw_frame_runs *runs, fw_frame_source *source, int64_t time_ns) {
    size_t low = 0;
    for (size_t high = runs->runs.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (runs->runs.items[middle].sum.start_ns < time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    if (!low || runs->run_frames == 1)
        return low;
    uint64_t index = (low - 1) * runs->run_frames;
    fw_frame_source_seek(source, runs->runs.items[low - 1].place);
    for (const fw_frame *frame; index < runs->count &&
                                (frame = fw_frame_source_next(source, NULL)) &&
                                frame->start_ns < time_ns;)
        index++;
    return index;
}

static uint64_t hash_of_gaps(const fw_gap_map *gaps, int64_t before_ns) {
    uint64_t hash = 0;
    for (size_t i = 0; i < gaps->count && gaps->items[i].begin_ns < before_ns; i++)
        hash = fw_hash_number(fw_hash_number(hash, (uint64_t)gaps->items[i].begin_ns),
                              (uint64_t)FW_MIN(gaps->items[i].end_ns, before_ns));
    return hash;
}

/* The capture may also be an older, shorter view of the file. */
static void drop_unsettled(remembered *set, const fw_gap_map *gaps, uint64_t file_bytes,
                           int64_t settled_ns) {
    fw_frame_runs *frames = &set->frames;
    size_t kept = hash_of_gaps(gaps, set->settled_ns) == set->settled_gaps ? frames->runs.count : 0;
    while (kept && (frames->runs.items[kept - 1].place.offset >= file_bytes ||
                    frames->runs.items[kept - 1].sum.end_ns >= FW_MIN(set->settled_ns, settled_ns)))
        kept--;
    /* A frame is judged by those after it too. */
    kept -= (size_t)FW_MIN(kept, FW_HITCH_REACH / frames->run_frames + 2);
    frames->runs.count = kept;
    frames->count = kept * frames->run_frames;
    if (!kept)
        frames->run_frames = 1;
}

static void update(remembered *set, fw_query_context *context, fw_frame_source *source) {
    fw_overview overview;
    fw_capture_overview(context->capture, &overview);
    if (set->file_bytes == overview.bytes)
        return;
    int64_t settled_ns = overview.duration_ns - UNSETTLED_NS;
    drop_unsettled(set, &source->gaps, overview.bytes, settled_ns);
    fw_seek_frame(&set->frames, source, set->frames.count);
    fw_frame_place place;
    for (const fw_frame *frame; (frame = fw_frame_source_next(source, &place));)
        append(&set->frames, source, frame, place);
    set->file_bytes = context->cancelled ? 0 : overview.bytes;
    set->settled_ns = settled_ns;
    set->settled_gaps = hash_of_gaps(&source->gaps, settled_ns);
}

/* A copy has the same id, but may be damaged. */
static uint64_t key_of(const fw_capture *capture, const fw_frame_source *source) {
    struct stat file;
    uint64_t key = fw_hash_number(source->identity, capture->index.file_id);
    key = fw_hash_number(key, (uint64_t)fw_index_origin(&capture->index));
    if (capture->file.far_file) /* It may fail part-way, and is then opened again. */
        return fw_hash_number(key, capture->file.far_file->opening);
    return fw_hash_number(key, fstat(capture->file.fd, &file) == 0 ? file.st_ino : 0);
}

/* NULL if it has to be waited for. */
static remembered *place_for(uint64_t key) {
    remembered *oldest = NULL;
    for (remembered *set = memory.sets; set < memory.sets + REMEMBERED_SETS; set++) {
        if (set->last_use && set->key == key)
            return set->is_taken ? NULL : set;
        if (!set->is_taken && (!oldest || set->last_use < oldest->last_use))
            oldest = set;
    }
    if (oldest) {
        free(oldest->frames.runs.items);
        *oldest = (remembered){.frames.run_frames = 1, .key = key};
    }
    return oldest;
}

static void start_memory(void) {
    uv_mutex_init(&memory.lock);
    uv_cond_init(&memory.released);
}

const fw_frame_runs *fw_frame_runs_take(fw_query_context *context, fw_frame_source *source) {
    uint64_t key = key_of(context->capture, source);
    uv_once(&memory.once, start_memory);
    uv_mutex_lock(&memory.lock);
    remembered *set;
    while (!(set = place_for(key)))
        uv_cond_wait(&memory.released, &memory.lock);
    set->is_taken = true;
    set->last_use = ++memory.uses;
    uv_mutex_unlock(&memory.lock);
    update(set, context, source);
    return &set->frames;
}

void fw_frame_runs_release(const fw_frame_runs *runs) {
    uv_mutex_lock(&memory.lock);
    ((remembered *)runs)->is_taken = false;
    uv_cond_broadcast(&memory.released);
    uv_mutex_unlock(&memory.lock);
}
