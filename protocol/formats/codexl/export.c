/* Writes a linked trace. Each part begins with its count of lines, so they wait in a sorter. */
#include <ctype.h>
#include <inttypes.h>

#include "base/map.h"
#include "base/sorter.h"
#include "base/text.h"
#include "base/units.h"
#include "formats/codexl/codexl.h"
#include "formats/codexl/line.h"
#include "model/limits.h"

#define NO_HANDLE "0x0000000000000000"
/* Tracks that are no thread get a ThreadID from here on, above any system's. */
#define FIRST_MADE_UP_TID UINT64_C(0x70000000)

enum { SORT_BYTES = 32 << 20, MOST_EXTRA_LINKS = 1 << 20 };

typedef struct {
    fw_export *export;
    bool is_dx12, has_bare_names;
    fw_sorter *lines; /* By track, and all the GPU's last. */
    uint64_t *counts; /* Of lines, by track. */
    char **queues;    /* The two words that begin a GPU track's lines. */
    uint64_t work_count;
    fw_map extra_links; /* A call has one sample id, which stands for all of its links. */
    fw_buffer line, word;
} writer;

static const char *meta_of(const fw_export *export, const char *key, const char *otherwise) {
    for (size_t i = 0; i < export->meta.count; i++)
        if (export->meta.items[i].key && strcmp(export->meta.items[i].key, key) == 0)
            return export->meta.items[i].value;
    return otherwise;
}

static bool is_word(const char *text) {
    for (const char *at = text; *at; at++)
        if (!isalnum((uint8_t)*at) && *at != '_' && *at != '-')
            return false;
    return *text != '\0';
}

static bool is_bare_vulkan(const char *name) {
    return fw_starts_with(name, "vk") && isupper((uint8_t)name[2]) && is_word(name);
}

static bool is_dx12_call(const char *name) {
    return (fw_starts_with(name, "ID3D12") || fw_starts_with(name, "IDXGI")) && is_word(name);
}

static void choose_api(writer *self) {
    const fw_export *export = self->export;
    bool has_dx12 = false;
    for (size_t i = 1; i < export->descriptions.count; i++) {
        self->has_bare_names |= is_bare_vulkan(export->descriptions.items[i].name);
        has_dx12 |= is_dx12_call(export->descriptions.items[i].name);
    }
    bool is_windows = export->info.os && strstr(export->info.os, "indows");
    const char *guess = !self->has_bare_names && (has_dx12 || is_windows) ? "DX12" : "Vulkan";
    self->is_dx12 = strcmp(meta_of(export, "codexl.api", guess), "DX12") == 0;
}

static const char *key_of(const writer *self, const fw_tag *tag) {
    return self->export->descriptions.items[tag->key].name;
}

/* Valid until the next call. Empty if there is none. */
static const char *text_tag(writer *self, const fw_event *span, const char *key) {
    self->word.size = 0;
    for (size_t i = 0; i < span->tag_count && !self->word.size; i++) {
        const fw_value *value = &span->tags[i].value;
        if (strcmp(key_of(self, &span->tags[i]), key) != 0)
            continue;
        if (value->kind == FW_VALUE_TEXT)
            fw_put_clean(&self->word, value->text.bytes, value->text.size, FW_TEXT_TERMINAL);
        else if (value->kind == FW_VALUE_INT)
            fw_put_format(&self->word, "%" PRId64, value->integer);
    }
    return fw_buffer_text(&self->word);
}

static void put_column(writer *self, const fw_event *span, const char *key, const char *otherwise) {
    const char *text = text_tag(self, span, key);
    fw_put_format(&self->line, "%s ", is_word(text) ? text : otherwise);
}

static const char *group_of(const writer *self, const char *name) {
    static const char *const groups[][2] = {{"KHR", "512"},
                                            {"vkCmd", "2"},
                                            {"vkCreate", "8"},
                                            {"vkQueueSubmit", "128"},
                                            {"Wait", "256"}};
    for (size_t i = 0; i < FW_COUNT(groups) && is_bare_vulkan(name); i++)
        if (strstr(name, groups[i][0]))
            return groups[i][1];
    return self->is_dx12 ? "32" : "1";
}

static void put_value(fw_buffer *out, const fw_value *value) {
    if (value->kind == FW_VALUE_INT)
        fw_put_format(out, "%" PRId64, value->integer);
    else if (value->kind == FW_VALUE_FLOAT)
        fw_put_text(out, fw_show_double(value->real).text);
    else if (value->kind == FW_VALUE_TEXT)
        fw_put_clean(out, value->text.bytes, value->text.size, FW_TEXT_TERMINAL);
    else if (value->kind == FW_VALUE_VEC3)
        fw_put_format(out, "[ %s, %s, %s ]", fw_show_float(value->vec3[0]).text,
                      fw_show_float(value->vec3[1]).text, fw_show_float(value->vec3[2]).text);
}

static void put_arguments(writer *self, const fw_event *span) {
    fw_buffer *out = &self->line;
    if (*text_tag(self, span, "function_id") || *text_tag(self, span, "arguments")) {
        fw_put_text(out, text_tag(self, span, "arguments"));
        return;
    }
    size_t first = out->size;
    for (size_t i = 0; i < span->tag_count && out->size < FW_MAX_LINE_BYTES / 2; i++) {
        const char *key = key_of(self, &span->tags[i]);
        if (strcmp(key, "result") == 0 && is_word(text_tag(self, span, key)))
            continue;
        fw_put_text(out, out->size > first ? ", " : "");
        fw_put_clean(out, key, strlen(key), FW_TEXT_TERMINAL);
        fw_put_u8(out, '=');
        put_value(out, &span->tags[i].value);
    }
    /* CodeXL takes the first closing parenthesis for the end of the arguments. */
    for (size_t i = first; i < out->size; i++)
        if (out->data[i] == '(' || out->data[i] == ')')
            out->data[i] = out->data[i] == '(' ? '[' : ']';
}

static void put_name(writer *self, const fw_description_def *description) {
    const char *name = description->name;
    bool is_call = is_dx12_call(name) || fw_starts_with(name, FW_CODEXL_VULKAN) ||
                   fw_starts_with(name, "NonTrackedObject_");
    if (is_bare_vulkan(name))
        fw_put_format(&self->line, FW_CODEXL_VULKAN "%s", name);
    else if (is_call && is_word(name))
        fw_put_text(&self->line, name);
    else
        fw_codexl_put_marker(&self->line, name);
}

static uint64_t sample_of(writer *self, const fw_export_event *span) {
    uint64_t link = span->link_count ? span->links[0] : span->event.link;
    uint64_t shared = fw_map_number(&self->extra_links, link);
    uint64_t sample = shared ? shared : link;
    for (size_t i = 1; i < span->link_count && sample; i++) {
        if (self->extra_links.count < MOST_EXTRA_LINKS)
            fw_map_set_number(&self->extra_links, span->links[i], sample);
    }
    return sample;
}

/* Those that the span was imported with, unless they mark the older form, with its raw clock. */
static const char *queue_of(writer *self, const fw_export_event *span) {
    char **columns = &self->queues[span->track];
    if (*columns)
        return *columns;
    char *kept = fw_copy_text(text_tag(self, &span->event, "queue")), *second = kept;
    const char *first = fw_text_split(&second, ' ');
    if (second && is_word(first) && is_word(second) &&
        (self->is_dx12 || !fw_starts_with(first, "0x")))
        *columns = fw_format("%s %s", first, second);
    else
        *columns = fw_format(self->is_dx12 ? "0x%016" PRIx32 " 0" : "0 %" PRIu32, span->track);
    free(kept);
    return *columns;
}

static void add_line(writer *self, const fw_export_event *span) {
    const fw_event *event = &span->event;
    const fw_description_def *description = &self->export->descriptions.items[event->description];
    bool is_work = span->what == FW_HOLDS_GPU;
    fw_buffer *out = &self->line;
    out->size = 0;
    if (is_work) {
        fw_put_format(out, "%s ", queue_of(self, span));
        put_column(self, event, "command_buffer", NO_HANDLE);
    }
    put_column(self, event, "group", group_of(self, description->name));
    put_column(self, event, "function_id", "0");
    if (!is_work)
        put_column(self, event, "object", NO_HANDLE);
    put_name(self, description);
    fw_put_u8(out, '(');
    put_arguments(self, event);
    fw_put_text(out, ") = ");
    put_column(self, event, "result", "void");
    out->size--;
    fw_codexl_put_time(out, span->start_ns - self->export->info.origin_ns);
    fw_codexl_put_time(out, event->time_ns - self->export->info.origin_ns);
    fw_put_format(out, " %" PRIu64 "\n", sample_of(self, span));
    fw_sorter_add(self->lines, is_work ? INT64_MAX : span->track, 0, out->data, out->size);
    self->counts[span->track]++;
    self->work_count += is_work;
}

static uint64_t tid_of(const fw_export *export, size_t track) {
    const fw_track_def *def = &export->tracks.items[track];
    return def->kind == FW_TRACK_THREAD ? export->threads.items[def->thread].tid
                                        : FIRST_MADE_UP_TID + track;
}

static void put_rest_of_line(fw_buffer *out, const char *text) {
    fw_put_clean(out, text, text ? strlen(text) : 0, FW_TEXT_TERMINAL);
    fw_put_u8(out, '\n');
}

static void put_date(fw_export *export) {
    const char *kept = meta_of(export, "codexl.TraceDateTime", NULL);
    if (kept) {
        put_rest_of_line(&export->out, kept);
        return;
    }
    fw_shown date = fw_show_date(export->info.started_unix_ns);
    long parts[6];
    char *at = date.text;
    for (size_t i = 0; i < FW_COUNT(parts); i++, at += *at != '\0')
        parts[i] = strtol(at, &at, 10);
    fw_put_format(&export->out, "%ld/%ld/%ld %ld:%ld:%ld\n", parts[1], parts[2], parts[0], parts[3],
                  parts[4], parts[5]);
}

static void put_header(writer *self) {
    fw_export *export = self->export;
    fw_buffer *out = &export->out;
    fw_put_text(out, "//CodeXL Frame Trace\n//ProcessExe=");
    put_rest_of_line(out, meta_of(export, "codexl.ProcessExe", export->info.subject));
    fw_put_text(out, "//TraceDateTime=");
    put_date(export);
    fw_put_text(out, "//TraceFileVersion=1\n//ApplicationArgs=");
    put_rest_of_line(out, meta_of(export, "codexl.ApplicationArgs", ""));
    fw_put_text(out, "//WorkingDirectory=");
    put_rest_of_line(out, meta_of(export, "codexl.WorkingDirectory", ""));
    /* The rest are our own, and other readers skip them. */
    fw_put_text(out, self->has_bare_names ? "//BareNames=1\n" : "");
    for (size_t i = 1; i < export->tracks.count; i++) {
        const fw_track_def *track = &export->tracks.items[i];
        const char *name = track->kind == FW_TRACK_THREAD
                               ? export->threads.items[track->thread].name
                               : track->name;
        if (!self->counts[i] || !*name)
            continue;
        if (self->queues[i])
            fw_put_format(out, "//QueueName=%s ", self->queues[i]);
        else
            fw_put_format(out, "//ThreadName=%" PRIu64 " ", tid_of(export, i));
        put_rest_of_line(out, name);
    }
    fw_put_text(out, "\n\n");
}

static void put_parts(writer *self) {
    fw_export *export = self->export;
    const char *api = self->is_dx12 ? "DX12" : "Vulkan";
    int64_t last = -1;
    fw_reader line;
    for (int64_t part; fw_export_flush(export) && fw_sorter_next(self->lines, &part, &line);
         last = part) {
        if (part != last && part == INT64_MAX)
            fw_put_format(&export->out, "%s\n//==GPU Trace==\n//API=%s\n//%s=%" PRIu64 "\n",
                          last < 0 ? "NODATA\n" : "", api,
                          self->is_dx12 ? "CommandListEventCount" : "CommandBufEventCount",
                          self->work_count);
        else if (part != last)
            fw_put_format(&export->out,
                          "//==API Trace==\n//API=%s\n//ThreadID=%" PRIu64
                          "\n//ThreadAPICount=%" PRIu64 "\n",
                          api, tid_of(export, (size_t)part), self->counts[part]);
        fw_put_bytes(&export->out, line.data + line.pos, fw_reader_left(&line));
    }
    if (!self->work_count)
        fw_put_text(&export->out, last < 0 ? "NODATA\nNODATA\n" : "\nNODATA\n");
}

static bool write_trace(fw_export *export, fw_error *err) {
    size_t tracks = export->tracks.count;
    writer self = {export, .lines = fw_sorter_new(export->scratch_directory, SORT_BYTES),
                   .counts = fw_alloc(tracks * sizeof *self.counts),
                   .queues = (char **)fw_alloc(tracks * sizeof *self.queues)};
    choose_api(&self);
    fw_export_rewind(export, FW_HOLDS_ZONES | FW_HOLDS_GPU);
    for (fw_export_event span; fw_export_next(export, &span);)
        add_line(&self, &span);
    put_header(&self);
    put_parts(&self);
    bool ok = fw_sorter_check(self.lines, err);
    fw_sorter_free(self.lines);
    for (size_t i = 0; i < tracks; i++)
        free(self.queues[i]);
    free((void *)self.queues);
    free(self.counts);
    fw_map_free(&self.extra_links);
    fw_buffer_free(&self.line);
    fw_buffer_free(&self.word);
    return ok;
}

const fw_exporter fw_codexl_exporter = {"codexl", "A CodeXL trace", "ltr",
                                        FW_HOLDS_ZONES | FW_HOLDS_GPU, write_trace};
