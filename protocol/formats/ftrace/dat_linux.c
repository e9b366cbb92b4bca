/* The events of trace.dat: each CPU's pages, read a few at a time and merged by time. */
#include "formats/ftrace/importers.h"

#include <stdio.h>

#include "base/heap.h"
#include "base/text.h"
#include "base/units.h"
#include "formats/ftrace/binary.h"
#include "formats/ftrace/dat_header.h"
#include "formats/ftrace/text.h"

enum { READ_BYTES = 32 << 10, MAX_HELD_BYTES = 512 << 20 };
#define LONGEST_SILENCE (UINT64_C(1) << 50) /* 13 days, or 4 at 3 GHz. */
#define ECHO_NS (10 * FW_US)

typedef struct {
    const fw_dat_stream *stream;
    fw_dat_cursor cursor;
    uint64_t left; /* Chunks if it is packed, and otherwise bytes. */
    fw_buffer bytes;
    size_t pos;
    fw_ftrace_page *page;
    uint64_t page_time;
    fw_ftrace_event next;
    fw_ftrace_loss loss;
    bool has_loss, lacks_end;
} stream_reader;

/* What tells one scheduler event from the next on its CPU. */
typedef struct {
    uint32_t instance, kind, current, subject;
    int64_t time_ns;
} sighting;

typedef struct {
    fw_dat dat;
    fw_ftrace_file file;
    fw_ftrace_text text;
    fw_buffer chunk;
    fw_heap by_time;
    sighting *last_by_cpu;
    uint64_t held_bytes, read_bytes, unpacked_bytes;
} reading;

static const char damaged[] = "this part of the file is missing or damaged";

static void lose_some(reading *self, stream_reader *reader, const char *how) {
    reader->loss.reason = damaged;
    reader->has_loss = true;
    fw_dat_note_damage(&self->dat, "trace.dat is %s in the events of CPU %u", how,
                       reader->stream->cpu);
}

static void read_piece(reading *self, stream_reader *reader) {
    fw_dat_cursor *cursor = &reader->cursor;
    if (!reader->stream->is_packed) {
        uint64_t wanted = FW_MIN(reader->left, FW_MAX(READ_BYTES, reader->stream->page_bytes));
        uint64_t size = cursor->failed ? 0 : FW_MIN(wanted, cursor->end - cursor->at);
        fw_dat_bytes(cursor, size, &reader->bytes);
        cursor->failed |= size < wanted;
        reader->left -= size;
        return;
    }
    reader->left--;
    if (fw_dat_unpack(&self->dat, cursor, &self->chunk))
        fw_put_bytes(&reader->bytes, self->chunk.data, self->chunk.size);
    else if (!cursor->failed)
        lose_some(self, reader, "damaged");
    self->unpacked_bytes += self->chunk.size;
}

/* Gives how many bytes are held from `pos` on, which is fewer than `wanted` only at the end. */
static size_t fill(reading *self, stream_reader *reader, size_t wanted) {
    fw_buffer *bytes = &reader->bytes;
    while (bytes->size - reader->pos < wanted && reader->left) {
        fw_buffer_consume(bytes, reader->pos);
        reader->pos = 0;
        uint64_t from = reader->cursor.at, capacity = bytes->capacity;
        read_piece(self, reader);
        self->held_bytes += bytes->capacity - capacity;
        self->read_bytes += reader->cursor.at - from;
        /* More than the file has: several CPUs claim the same bytes. */
        bool is_too_much = self->read_bytes > self->dat.size || self->held_bytes > MAX_HELD_BYTES ||
                           self->unpacked_bytes > FW_MAX_UNPACKED_BYTES;
        if (reader->cursor.failed || is_too_much) {
            fw_dat_note_damage(&self->dat, "trace.dat is %s in the events of CPU %u",
                               is_too_much ? "damaged or too large" : "cut short",
                               reader->stream->cpu);
            reader->lacks_end = true;
            reader->left = 0;
        }
    }
    return bytes->size - reader->pos;
}

/* A damaged time would hold up all of its CPU's later events, so it must fit its neighbours'. */
static bool time_fits(const reading *self, stream_reader *reader, fw_reader page, fw_reader next) {
    uint64_t before = reader->page_time, time = fw_read_ordered(&page, 8, self->dat.is_big_endian);
    uint64_t after = fw_read_ordered(&next, 8, self->dat.is_big_endian);
    bool fits = after > before ? time >= before && time <= after
                               : time && (!before || time < before + LONGEST_SILENCE);
    if (fits)
        reader->page_time = time;
    return fits;
}

static bool load_page(reading *self, stream_reader *reader) {
    size_t page_bytes = reader->stream->page_bytes, held = fill(self, reader, page_bytes + 8);
    if (!held)
        return false;
    size_t size = FW_MIN(held, page_bytes);
    const uint8_t *bytes = reader->bytes.data + reader->pos;
    reader->pos += size;
    int64_t missed;
    if (!time_fits(self, reader, fw_reader_of(bytes, size),
                   fw_reader_of(bytes + size, held - size)) ||
        !fw_ftrace_page_load(reader->page, bytes, size, &missed)) {
        lose_some(self, reader, "damaged");
    } else if (missed) {
        reader->loss.count += (uint64_t)FW_MAX(missed, 0);
        reader->has_loss = true;
    }
    return true;
}

static void queue_next(reading *self, stream_reader *reader) {
    while (!fw_ftrace_page_next(reader->page, &reader->next))
        if (!load_page(self, reader))
            return;
    reader->next.time_ns =
        fw_dat_clock_ns(&self->dat.clock, reader->stream->cpu, reader->next.time_ns);
    fw_heap_push(&self->by_time, reader->next.time_ns,
                 (uint64_t)reader->stream->cpu << 32 | reader->stream->instance, reader);
}

static void report_loss(reading *self, stream_reader *reader) {
    if (reader->has_loss)
        fw_ftrace_file_loss(&self->file, &reader->loss);
    reader->loss = (fw_ftrace_loss){reader->stream->cpu};
    reader->has_loss = false;
}

/* Two instances that trace the scheduler each have its events. */
static bool is_echo(reading *self, const stream_reader *reader) {
    const fw_ftrace_event *event = &reader->next;
    if (!self->last_by_cpu || event->kind > FW_FTRACE_FIRST_WAKEUP)
        return false;
    sighting *last = &self->last_by_cpu[event->cpu];
    sighting now = {reader->stream->instance, event->kind, event->current.tid, event->subject.tid,
                    event->time_ns};
    if (now.instance != last->instance && now.kind == last->kind && now.current == last->current &&
        now.subject == last->subject &&
        (now.kind == FW_FTRACE_SWITCH || now.time_ns - last->time_ns < ECHO_NS))
        return true;
    *last = now;
    return false;
}

static void read_latency_text(reading *self, stream_reader *reader) {
    for (size_t searched = 0, held; (held = fill(self, reader, searched + 1));) {
        fw_buffer_text(&reader->bytes);
        char *text = (char *)reader->bytes.data + reader->pos;
        const char *end = memchr(text + searched, '\n', held - searched);
        if (!end && held > searched && held < FW_MAX_LINE_BYTES) {
            searched = held;
            continue;
        }
        fw_line line = {text, end ? (size_t)(end - text) : held, end != NULL};
        text[line.size] = 0;
        reader->pos += line.size + line.is_whole;
        searched = 0;
        self->text.number++;
        fw_ftrace_text_line(&self->text, &line);
    }
}

static void start_reader(reading *self, stream_reader *reader, const fw_dat_stream *stream) {
    *reader = (stream_reader){stream, fw_dat_cursor_at(&self->dat, stream->offset), stream->size,
                              .loss.cpu = stream->cpu};
    if (stream->is_packed)
        reader->left = fw_dat_number(&reader->cursor, 4);
    reader->left += reader->cursor.failed; /* So that the first read tells of it. */
    reader->page = fw_ftrace_page_new(self->dat.formats, stream->cpu);
    if (stream->is_text)
        read_latency_text(self, reader);
    else
        queue_next(self, reader);
}

static void read_streams(reading *self) {
    size_t count = self->dat.streams.count;
    stream_reader *readers = fw_alloc(count * sizeof *readers);
    if (self->dat.instances > 1)
        self->last_by_cpu = fw_alloc(FW_FTRACE_MAX_CPUS * sizeof *self->last_by_cpu);
    for (size_t i = 0; i < count; i++)
        start_reader(self, &readers[i], &self->dat.streams.items[i]);
    for (stream_reader *reader; (reader = fw_heap_pop(&self->by_time)); queue_next(self, reader)) {
        if (reader->has_loss)
            report_loss(self, reader);
        if (!is_echo(self, reader))
            fw_ftrace_file_event(&self->file, &reader->next);
    }
    uint64_t unknown = 0;
    for (size_t i = 0; i < count; i++) {
        if (readers[i].lacks_end)
            lose_some(self, &readers[i], "cut short");
        report_loss(self, &readers[i]);
        unknown += fw_ftrace_page_unknown(readers[i].page);
        fw_ftrace_page_free(readers[i].page);
        fw_buffer_free(&readers[i].bytes);
    }
    if (unknown)
        fw_dat_note_damage(&self->dat,
                           "trace.dat is damaged: it has no format for %s of its events",
                           fw_show_count(unknown).text);
    free(readers);
    free(self->last_by_cpu);
}

static void expect_tasks(fw_ftrace_decoder *decoder, fw_buffer *table, bool of_tgids) {
    char *rest = NULL;
    for (char *line = strtok_r((char *)fw_buffer_text(table), "\n", &rest), *value; line;
         line = strtok_r(NULL, "\n", &rest)) {
        fw_ftrace_task task = {(uint32_t)strtoul(line, &value, 10)};
        if (*value++ != ' ')
            continue;
        if (of_tgids)
            task.tgid = (uint32_t)strtoul(value, NULL, 10);
        else if (strcmp(value, "<...>") != 0)
            FW_TEXT_SET(task.comm, value);
        fw_ftrace_expect(decoder, &task);
    }
}

static bool counts_ticks(const fw_dat *dat) {
    static const char *const clocks[] = {"counter", "uptime", "x86-tsc", "ppc-tb"};
    for (size_t i = 0; i < FW_COUNT(clocks) && !dat->clock.tick_multiplier; i++)
        if (strcmp(dat->clock_name, clocks[i]) == 0)
            return true;
    return false;
}

static bool read_events(reading *self, fw_import *import, fw_error *err) {
    fw_dat *dat = &self->dat;
    bool is_shifted = dat->clock.offset_ns || dat->clock.guest_cpus.count;
    fw_ftrace_file_open(&self->file, import, strcmp(dat->clock_name, "mono") == 0 && !is_shifted);
    self->text.file = &self->file;
    self->file.has_date = dat->has_date;
    self->file.info.cpus = FW_MIN(dat->cpus, FW_FTRACE_MAX_CPUS);
    char host[65], release[160], os[170];
    if (sscanf(dat->uname, "Linux %64s %159[^\n]", host, release) == 2) {
        snprintf(os, sizeof os, "Linux %s", release);
        self->file.info.host = host;
        self->file.info.os = os;
    }
    expect_tasks(self->file.decoder, &dat->comms, false);
    expect_tasks(self->file.decoder, &dat->tgids, true);
    read_streams(self);
    const char *damage = dat->damage.message;
    if (!fw_ftrace_file_close(&self->file))
        return *damage
                   ? fw_fail(err, "%s, and no event can be read", damage)
                   : fw_fail(err, "trace.dat has no events: none was enabled, or none happened");
    if (*damage)
        fw_board_damage(&import->board, "%s: what is whole was read", damage);
    if (*dat->clock_name)
        fw_board_meta(&import->board, "clock", dat->clock_name);
    if (counts_ticks(dat))
        fw_ftrace_warn_of_ticks(&import->board);
    fw_ftrace_text_report(&self->text, &import->board);
    return true;
}

static bool read_dat(fw_import *import, fw_error *err) {
    reading self = {0};
    bool ok = fw_dat_open(&self.dat, import->input, err) && read_events(&self, import, err);
    fw_dat_free(&self.dat);
    fw_buffer_free(&self.chunk);
    free(self.by_time.items);
    return ok;
}

const fw_importer fw_trace_dat_importer = {"trace-cmd", "trace-cmd's trace.dat", fw_dat_probe,
                                           read_dat};
