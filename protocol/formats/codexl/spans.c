#include "formats/codexl/spans.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "base/units.h"
#include "formats/codexl/line.h"
#include "model/limits.h"

enum { SORT_BYTES = 16 << 20, QUEUE_BYTES = 96, MOST_TAGS = 8, MOST_GPU_DEPTH = 64 };
#define HANG_NS (INT64_C(8000000000) * FW_MS)

typedef struct {
    char *text; /* What `line` points into. */
    fw_codexl_line line;
    int64_t children_ns, covered_until_ns;
} open_work;

typedef struct {
    uint32_t track;
    FW_ARRAY(open_work) open;
} queue;

typedef struct {
    fw_tag items[MOST_TAGS];
    size_t count;
} tag_list;

void fw_codexl_spans_start(fw_codexl_spans *spans, fw_import *import) {
    *spans = (fw_codexl_spans){
        import, .first_submit_ns = INT64_MAX, .first_work_ns = INT64_MAX,
        .least_shift_ns = INT64_MIN,
        .work = fw_sorter_new(fw_input_scratch_directory(import->input), SORT_BYTES)};
}

static void add_tag(fw_codexl_spans *self, tag_list *tags, const char *key, const char *text) {
    if (*text)
        tags->items[tags->count++] = (fw_tag){
            fw_board_key(&self->import->board, key),
            {FW_VALUE_TEXT, .text = {text, FW_MIN(strlen(text), (size_t)FW_MAX_TEXT_BYTES)}}};
}

static bool is_whole_buffer(const fw_codexl_line *line) {
    return strstr(line->name, "_WholeCmdBuf") != NULL;
}

/* `group` is the place of the group and the function id in the prefix, if it has them. */
static fw_event span_of(fw_codexl_spans *self, fw_codexl_line *line, size_t group, tag_list *tags) {
    fw_board *board = &self->import->board;
    uint64_t link = is_whole_buffer(line) ? 0 : line->sample;
    fw_description_def description = {0, line->name, .category = self->is_dx12 ? "DX12" : "Vulkan"};
    if (fw_starts_with(line->name, FW_CODEXL_MARKER))
        description.category = NULL;
    else if (self->has_bare_names && fw_starts_with(line->name, FW_CODEXL_VULKAN "vk"))
        description.name += strlen(FW_CODEXL_VULKAN);
    fw_codexl_restore_marker(line->name);
    add_tag(self, tags, "arguments", line->arguments);
    add_tag(self, tags, "result", line->result);
    if (group + 1 < line->prefix_count) {
        add_tag(self, tags, "group", line->prefix[group]);
        add_tag(self, tags, "function_id", line->prefix[group + 1]);
    }
    if (line->end_ns > HANG_NS && !self->has_hang) {
        self->has_hang = true;
        fw_board_warn(board, "%.200s ends after more than 8e9 ms: the GPU has probably hung",
                      description.name);
    }
    self->end_ns = FW_MAX(self->end_ns, line->end_ns);
    return (fw_event){FW_EVENT_SPAN,
                      line->end_ns,
                      fw_board_describe(board, &description),
                      .duration_ns = line->end_ns - line->start_ns,
                      .link = link,
                      .tags = tags->items,
                      .tag_count = tags->count};
}

static void mend_length(fw_codexl_spans *self, fw_codexl_line *line) {
    self->backward += line->end_ns < line->start_ns;
    line->end_ns = FW_MAX(line->end_ns, line->start_ns);
}

bool fw_codexl_add_call(fw_codexl_spans *spans, fw_thread *thread, char *text) {
    fw_codexl_line line;
    if (!fw_codexl_parse(text, &line) || line.prefix_count > 3)
        return false;
    mend_length(spans, &line);
    spans->has_calls = true;
    if (strstr(line.name, "vkQueueSubmit") || strstr(line.name, "_ExecuteCommandLists"))
        spans->first_submit_ns = FW_MIN(spans->first_submit_ns, line.start_ns);
    if (line.sample && spans->timed.count < FW_CODEXL_MAX_TIMED_CALLS) {
        FW_PUSH(spans->timed, (struct fw_codexl_call){line.start_ns, thread->id});
        fw_map_set_number(&spans->samples, line.sample, spans->timed.count);
    }
    tag_list tags = {0};
    if (spans->is_dx12)
        add_tag(spans, &tags, "object", line.prefix[line.prefix_count - 1]);
    fw_event span = span_of(spans, &line, line.prefix_count == 3 ? 0 : line.prefix_count, &tags);
    span.thread = thread->id;
    fw_sink_event(spans->import->sink, fw_thread_track(&spans->import->threads, thread), &span);
    return true;
}

static const struct fw_codexl_call *call_of(fw_codexl_spans *self, const fw_codexl_line *line) {
    uint64_t place = is_whole_buffer(line) ? 0 : fw_map_number(&self->samples, line->sample);
    return place ? &self->timed.items[place - 1] : NULL;
}

/* Its first column is "0x" and a decimal queue index, and its second is 0 or empty. */
static bool is_older_vulkan(const fw_codexl_spans *self, const fw_codexl_line *line) {
    return !self->is_dx12 && fw_starts_with(line->prefix[0], "0x");
}

/* NULL past the limit. */
static queue *queue_of(fw_codexl_spans *self, const char *first, const char *second,
                       const char *name) {
    uint64_t key = fw_hash_text(0, second);
    for (const char *at = first; *at; at++)
        key = fw_hash_number(key, (uint64_t)tolower((uint8_t)*at));
    queue *found = fw_map_pointer(&self->queues, key);
    if (found || self->queues.count == FW_CODEXL_MAX_TRACKS)
        return found;
    found = fw_alloc(sizeof *found);
    found->track = fw_board_add_track(&self->import->board,
                                      &(fw_track_def){0, FW_TRACK_GPU_QUEUE, name, self->process});
    fw_map_set_pointer(&self->queues, key, found);
    return found;
}

void fw_codexl_name_queue(fw_codexl_spans *spans, char *text) {
    const char *first = fw_text_split(&text, ' '), *second = fw_text_split(&text, ' ');
    if (text)
        queue_of(spans, first, second, text);
}

static const char *second_column(const fw_codexl_line *line) {
    return line->prefix_count == 4 ? "0" : line->prefix[1];
}

static queue *queue_of_line(fw_codexl_spans *self, const fw_codexl_line *line) {
    static const char *const types[] = {"Direct", "Bundle", "Compute", "Copy"};
    const char *first = line->prefix[0], *second = second_column(line);
    char name[QUEUE_BYTES];
    uint64_t type;
    if (is_older_vulkan(self, line))
        snprintf(name, sizeof name, "Queue %.40s", first + strlen("0x"));
    else if (!self->is_dx12)
        snprintf(name, sizeof name, "Queue %.40s.%.40s", first, second);
    else
        snprintf(name, sizeof name, "%s queue %.40s",
                 fw_parse_count(second, FW_COUNT(types) - 1, &type) ? types[type] : "Other", first);
    return queue_of(self, first, second, name);
}

bool fw_codexl_add_work(fw_codexl_spans *spans, char *text) {
    spans->copy.size = 0;
    fw_put_bytes(&spans->copy, text, strlen(text) + 1);
    fw_codexl_line line;
    if (!fw_codexl_parse(text, &line) || line.prefix_count < 3)
        return false;
    /* The older form of the GPU part does not name its API. */
    if (fw_starts_with(line.name, "ID3D12"))
        spans->is_dx12 = true;
    if (!queue_of_line(spans, &line))
        return false;
    spans->has_work = true;
    spans->has_raw_clock |= line.has_pre_start || is_older_vulkan(spans, &line);
    spans->first_work_ns = FW_MIN(spans->first_work_ns, line.start_ns);
    const struct fw_codexl_call *call = call_of(spans, &line);
    if (call)
        spans->least_shift_ns = FW_MAX(spans->least_shift_ns, call->start_ns - line.start_ns);
    uint64_t longer_first = (uint64_t)(INT64_MAX - FW_MAX(line.end_ns - line.start_ns, 0));
    fw_sorter_add(spans->work, line.start_ns, longer_first, spans->copy.data, spans->copy.size);
    return true;
}

/* The least by which no work starts before its call, or before the first submit. */
static int64_t place_gpu_clock(fw_codexl_spans *self) {
    if (!self->has_raw_clock)
        return 0;
    int64_t submit_ns = self->first_submit_ns == INT64_MAX ? 0 : self->first_submit_ns;
    int64_t shift_ns = FW_MAX(self->least_shift_ns, submit_ns - self->first_work_ns);
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, shift_ns);
    fw_board_meta(&self->import->board, "codexl.gpu_shift_ns", text);
    fw_board_note(&self->import->board, "the GPU's times are on its own clock, so their place "
                                        "beside the calls is estimated");
    return shift_ns;
}

static void give_innermost(fw_codexl_spans *self, queue *on) {
    open_work *work = &on->open.items[--on->open.count];
    fw_codexl_line *line = &work->line;
    const struct fw_codexl_call *call = call_of(self, line);
    size_t buffer = line->prefix_count == 4 ? 1 : 2;
    char columns[QUEUE_BYTES];
    snprintf(columns, sizeof columns, "%.40s %.40s", line->prefix[0], second_column(line));
    tag_list tags = {0};
    add_tag(self, &tags, "queue", columns);
    add_tag(self, &tags, "command_buffer", line->prefix[buffer]);
    fw_event span = span_of(self, line, buffer + 1, &tags);
    span.thread = call ? call->thread : 0;
    span.flags = self->has_raw_clock ? FW_FLAG_ESTIMATED : 0;
    span.queue_lead_ns = FW_MAX(line->start_ns - line->pre_start_ns, 0);
    span.depth = (uint32_t)on->open.count;
    span.children_ns = work->children_ns;
    fw_sink_event(self->import->sink, on->track, &span);
    free(work->text);
}

/* A span is given once all that lie inside it are known. */
static void nest_work(fw_codexl_spans *self, queue *on, open_work work) {
    const fw_codexl_line *line = &work.line;
    while (on->open.count) {
        open_work *outer = &on->open.items[on->open.count - 1];
        if (line->start_ns < outer->line.end_ns && line->end_ns <= outer->line.end_ns &&
            on->open.count < MOST_GPU_DEPTH) {
            outer->children_ns +=
                FW_MAX(line->end_ns - FW_MAX(line->start_ns, outer->covered_until_ns), 0);
            outer->covered_until_ns = FW_MAX(outer->covered_until_ns, line->end_ns);
            break;
        }
        give_innermost(self, on);
    }
    work.covered_until_ns = line->start_ns;
    FW_PUSH(on->open, work);
}

static void give_work(fw_codexl_spans *self) {
    int64_t shift_ns = place_gpu_clock(self);
    fw_reader record;
    for (int64_t start_ns; fw_sorter_next(self->work, &start_ns, &record);) {
        open_work work = {fw_copy_text((const char *)record.data + record.pos)};
        fw_codexl_line *line = &work.line;
        queue *on = fw_codexl_parse(work.text, line) ? queue_of_line(self, line) : NULL;
        if (!on) {
            free(work.text);
            continue;
        }
        mend_length(self, line);
        line->pre_start_ns = fw_time_add(line->pre_start_ns, shift_ns);
        line->start_ns = fw_time_add(line->start_ns, shift_ns);
        line->end_ns = fw_time_add(line->end_ns, shift_ns);
        nest_work(self, on, work);
    }
    FW_MAP_EACH(slot, &self->queues) {
        queue *on = slot->pointer;
        while (on->open.count)
            give_innermost(self, on);
        free(on->open.items);
    }
}

bool fw_codexl_spans_finish(fw_codexl_spans *spans, fw_error *err) {
    fw_board *board = &spans->import->board;
    give_work(spans);
    if (spans->backward)
        fw_board_warn(board, "lines that end before they start were given no length: %" PRIu64,
                      spans->backward);
    if (spans->has_calls || spans->has_work) {
        fw_track_def set = {0, FW_TRACK_FRAMES, "Frame", spans->process,
                            .priority = FW_FRAMES_MAIN};
        fw_sink_event(spans->import->sink, fw_board_add_track(board, &set),
                      &(fw_event){FW_EVENT_FRAME, spans->end_ns, .duration_ns = spans->end_ns});
        fw_board_meta(board, "codexl.api", spans->is_dx12 ? "DX12" : "Vulkan");
    }
    bool ok = fw_sorter_check(spans->work, err);
    fw_sorter_free(spans->work);
    fw_map_free_all(&spans->queues);
    fw_map_free(&spans->samples);
    fw_buffer_free(&spans->copy);
    free(spans->timed.items);
    return ok;
}
