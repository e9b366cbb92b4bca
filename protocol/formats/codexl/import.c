/* A trace's header and parts. spans.c takes their lines. */
#include <ctype.h>
#include <inttypes.h>

#include "base/text.h"
#include "base/units.h"
#include "formats/codexl/codexl.h"
#include "formats/codexl/spans.h"
#include "formats/common/ordering.h"

#define NO_DATA "NODATA"
#define DRAFT_TITLE "=====AMD CodeXL DX12 "

typedef enum { HEADER, CALLS, WORK } part;

typedef struct {
    fw_import *import;
    fw_codexl_spans spans;
    part part;
    fw_thread *thread;
    char program[FW_THREAD_NAME_BYTES];
    bool is_draft, has_part, lacks_count;
    uint64_t promised, seen; /* Lines of the part. */
    uint64_t missing, bad, first_bad, line_number, empty_parts;
} reader;

static bool probe(fw_reader head) {
    static const char *const titles[] = {"//CodeXL Frame Trace",
                                         "//==API Trace==", "//==GPU Trace==", DRAFT_TITLE};
    bool has_no_data = false, has_more = false;
    while (fw_reader_left(&head)) {
        if (isspace(head.data[head.pos])) {
            head.pos++;
        } else if (fw_reader_starts_with(&head, NO_DATA, strlen(NO_DATA))) {
            head.pos += strlen(NO_DATA);
            has_no_data = true;
        } else {
            for (size_t i = 0; i < FW_COUNT(titles); i++)
                if (fw_reader_starts_with(&head, titles[i], strlen(titles[i])))
                    return true;
            has_more = true;
            while (fw_reader_left(&head) && head.data[head.pos] != '\n')
                head.pos++;
        }
    }
    return has_no_data && !has_more;
}

/* A trace gives no pid. */
static uint32_t process_of(reader *self) {
    if (!self->spans.process)
        self->spans.process = fw_process_add_stand_in(&self->import->threads, self->program, 0);
    return self->spans.process;
}

static fw_thread *thread_of(reader *self, const char *number, const char *name) {
    fw_thread_table *threads = &self->import->threads;
    uint64_t tid;
    if (!fw_parse_count(number, UINT64_MAX, &tid))
        return NULL;
    return threads->last_thread < FW_CODEXL_MAX_TRACKS
               ? fw_thread_at(threads, process_of(self), tid, 0, name)
               : fw_thread_find(threads, tid, 0);
}

static void begin_part(reader *self, part next) {
    if (self->seen < self->promised)
        self->missing += FW_MIN(self->promised - self->seen, UINT32_MAX);
    self->promised = self->seen = 0;
    self->part = next;
    self->has_part = true;
    self->lacks_count = next != HEADER && !self->is_draft;
}

static void take_count(reader *self, part of, const char *value) {
    begin_part(self, of);
    self->lacks_count = !fw_parse_count(value, UINT64_MAX, &self->promised);
}

static void take_setting(reader *self, const char *key, char *value) {
    static const char *const kept[] = {"ProcessExe", "TraceDateTime", "ApplicationArgs",
                                       "WorkingDirectory"};
    if (strcmp(key, "API") == 0) {
        self->spans.is_dx12 = strcmp(value, "DX12") == 0;
    } else if (strcmp(key, "ThreadID") == 0) {
        begin_part(self, CALLS);
        self->thread = thread_of(self, value, "");
    } else if (strcmp(key, "ThreadAPICount") == 0) {
        take_count(self, CALLS, value);
    } else if (strcmp(key, "BareNames") == 0) {
        self->spans.has_bare_names = true;
    } else if (strcmp(key, "ThreadName") == 0) {
        const char *number = fw_text_split(&value, ' ');
        thread_of(self, number, value ? value : "");
    } else if (strcmp(key, "QueueName") == 0) {
        process_of(self);
        fw_codexl_name_queue(&self->spans, value);
    } else if (strcmp(key, "ProcessExe") == 0) {
        FW_TEXT_SET(self->program, fw_base_name(value));
    }
    for (size_t i = 0; i < FW_COUNT(kept); i++) {
        if (strcmp(key, kept[i]) == 0 && value && *value) {
            char *name = fw_format("codexl.%s", key);
            fw_board_meta(&self->import->board, name, value);
            free(name);
        }
    }
}

static void take_heading(reader *self, char *text) {
    char *value = text;
    const char *key = fw_text_split(&value, '=');
    if (fw_starts_with(key, "Command"))
        take_count(self, WORK, value ? value : "");
    else if (!value)
        return;
    else if (*key)
        take_setting(self, key, value);
    else if (strstr(value, "API Trace"))
        begin_part(self, CALLS);
    else if (strstr(value, "GPU Trace"))
        begin_part(self, WORK);
}

static void take_span(reader *self, char *text) {
    process_of(self);
    self->seen++;
    self->lacks_count = false;
    bool ok = self->part == WORK
                  ? fw_codexl_add_work(&self->spans, text)
                  : self->thread && fw_codexl_add_call(&self->spans, self->thread, text);
    if (!ok && !self->bad++)
        self->first_bad = self->line_number;
}

static void take_line(reader *self, char *text) {
    size_t size = strlen(text);
    while (size && isspace((uint8_t)text[size - 1]))
        text[--size] = '\0';
    text += strspn(text, " \t");
    /* It may have no line end after it. */
    for (; fw_starts_with(text, NO_DATA); text += strlen(NO_DATA)) {
        begin_part(self, HEADER);
        self->empty_parts++;
    }
    if (fw_starts_with(text, DRAFT_TITLE))
        self->is_draft = self->spans.is_dx12 = true;
    if (fw_starts_with(text, "//"))
        take_heading(self, text + 2);
    else if (self->is_draft && (*text == '=' || fw_starts_with(text, "Thread")))
        take_heading(self, text);
    else if (*text && *text != '#' && strcmp(text, "...") != 0 && self->part != HEADER)
        take_span(self, text);
}

static void report(reader *self) {
    fw_board *board = &self->import->board;
    if (!self->has_part || self->lacks_count)
        fw_board_damage(board, "the trace is cut short: it ends after a heading");
    begin_part(self, HEADER);
    if (self->missing)
        fw_board_damage(board,
                        "the trace is cut short: it lacks %" PRIu64 " of the lines it counts",
                        self->missing);
    if (self->bad)
        fw_board_damage(board,
                        "lines that could not be read were left out: %" PRIu64
                        ", the first being line %" PRIu64,
                        self->bad, self->first_bad);
    if (self->empty_parts)
        fw_board_note(board, "the trace says NODATA for %s",
                      self->spans.has_calls  ? "its GPU work"
                      : self->spans.has_work ? "its API calls"
                                             : "all of it: nothing was traced");
}

static bool read_trace(fw_import *import, fw_error *err) {
    fw_ordering *ordering = fw_ordering_open(import);
    reader self = {import};
    fw_codexl_spans_start(&self.spans, import);
    for (fw_line line; fw_input_line(import->input, &line);) {
        self.line_number++;
        take_line(&self, line.text);
    }
    report(&self);
    bool ok = fw_codexl_spans_finish(&self.spans, err);
    if (ok)
        fw_ordering_drain(ordering, &(fw_stream_info){.subject = self.program}, NULL, NULL);
    return fw_ordering_close(ordering, err) && ok;
}

const fw_importer fw_codexl_importer = {"codexl", "CodeXL and GPU PerfStudio frame traces", probe,
                                        read_trace};
