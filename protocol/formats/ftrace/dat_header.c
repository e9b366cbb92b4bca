#include "formats/ftrace/dat_header.h"

#include "base/text.h"
#include "base/units.h"
#include "formats/ftrace/printk.h"
#include "model/limits.h"

/* In version 7, options 16 to 21 are the offsets of the sections of the same id. */
enum {
    OPTION_DONE = 0,
    OPTION_DATE = 1,
    OPTION_BUFFER = 3,
    OPTION_CLOCK = 4,
    OPTION_UNAME = 5,
    OPTION_OFFSET = 7,
    OPTION_CPUS = 8,
    OPTION_GUEST_TIME = 12,
    OPTION_TICKS = 14,
    PART_HEADERS = 16,
    PART_FTRACE_FORMATS,
    PART_EVENT_FORMATS,
    PART_KALLSYMS,
    PART_PRINTK,
    PART_COMMS,
    OPTION_TEXT_BUFFER,
    OPTION_TGIDS = 32, /* gpuvis's, whose first recorder used 8. */
};
enum { PARTS = PART_COMMS - PART_HEADERS + 1, MAX_ITEMS = 1 << 16, MIN_PAGE_BYTES = 64 };

typedef struct {
    fw_dat *dat;
    fw_buffer bytes;
    uint64_t parts[PARTS], next_options, format_bytes, items;
} opening;

/* A size of this width, and that many bytes. */
static const char *read_block(opening *self, fw_dat_cursor *cursor, size_t width) {
    self->bytes.size = 0;
    fw_dat_bytes(cursor, fw_dat_number(cursor, width), &self->bytes);
    return fw_buffer_text(&self->bytes);
}

static bool read_label(fw_dat_cursor *cursor, const char *wanted) {
    char label[16];
    fw_dat_text(cursor, label, sizeof label);
    cursor->failed |= strcmp(label, wanted) != 0;
    return !cursor->failed;
}

/* So that a damaged count ends soon. */
static bool has_more(opening *self, fw_dat_cursor *cursor) {
    cursor->failed |= ++self->items > 4 * MAX_ITEMS || self->format_bytes > FW_DAT_MAX_PART_BYTES;
    return !cursor->failed;
}

static void read_formats(opening *self, fw_dat_cursor *cursor) {
    for (uint64_t left = fw_dat_number(cursor, 4); left && has_more(self, cursor); left--) {
        fw_ftrace_formats_add(self->dat->formats, read_block(self, cursor, 8));
        self->format_bytes += self->bytes.size;
    }
}

static void read_headers(opening *self, fw_dat_cursor *cursor) {
    fw_dat *dat = self->dat;
    fw_error ignored;
    if (read_label(cursor, "header_page"))
        dat->formats = fw_ftrace_formats_new(read_block(self, cursor, 8), &ignored);
    cursor->failed |= !dat->formats;
    if (read_label(cursor, "header_event") && dat->formats) {
        dat->formats->is_big_endian = dat->is_big_endian;
        fw_dat_bytes(cursor, fw_dat_number(cursor, 8), NULL);
    }
}

static bool read_part(opening *self, fw_dat_cursor *cursor, unsigned part) {
    char system[2];
    if (part == PART_HEADERS) {
        read_headers(self, cursor);
    } else if (part == PART_FTRACE_FORMATS) {
        read_formats(self, cursor);
    } else if (part == PART_EVENT_FORMATS) {
        for (uint64_t left = fw_dat_number(cursor, 4); left && has_more(self, cursor); left--) {
            fw_dat_text(cursor, system, sizeof system);
            read_formats(self, cursor);
        }
    } else if (part == PART_KALLSYMS) {
        fw_dat_bytes(cursor, fw_dat_number(cursor, 4), NULL);
    } else if (part == PART_PRINTK) {
        fw_printk_read_formats(&self->dat->formats->printk, read_block(self, cursor, 4));
    } else {
        fw_dat_bytes(cursor, fw_dat_number(cursor, 8), &self->dat->comms);
    }
    return !cursor->failed;
}

static const char *name_of(unsigned part) {
    static const char *const names[PARTS] = {"page header",    "event formats",  "event formats",
                                             "kernel symbols", "printk formats", "task names"};
    return names[part - PART_HEADERS];
}

static void add_stream(fw_dat *dat, fw_dat_stream stream) {
    stream.instance = dat->instances;
    if (stream.cpu >= FW_FTRACE_MAX_CPUS || stream.page_bytes < MIN_PAGE_BYTES ||
        stream.page_bytes > FW_FTRACE_MAX_PAGE_BYTES || dat->streams.count == FW_DAT_MAX_STREAMS)
        fw_dat_note_damage(dat, "trace.dat's list of CPUs is damaged, or too long");
    else if (stream.size)
        FW_PUSH(dat->streams, stream);
}

/* One name, or the list of trace_clock, which has brackets around the one in use. */
static void set_clock(fw_dat *dat, const char *text) {
    const char *name = strchr(text, '[') ? strchr(text, '[') + 1 : text;
    if (*name)
        fw_text_set(dat->clock_name, FW_MIN(strcspn(name, "] \n") + 1, sizeof dat->clock_name),
                    name);
}

/* Version 6, after the label "flyrecord". */
static void read_cpu_table(opening *self, fw_dat_cursor *cursor) {
    fw_dat *dat = self->dat;
    dat->instances++;
    for (uint32_t cpu = 0; cpu < dat->cpus && has_more(self, cursor); cpu++) {
        uint64_t offset = fw_dat_number(cursor, 8), size = fw_dat_number(cursor, 8);
        add_stream(dat, (fw_dat_stream){offset, size, .cpu = cpu, .page_bytes = dat->page_bytes});
    }
}

typedef struct {
    uint64_t id, size;
    bool is_packed;
} section_header;

static section_header read_section_header(fw_dat_cursor *cursor) {
    section_header header = {fw_dat_number(cursor, 2)};
    header.is_packed = fw_dat_number(cursor, 2) & 1;
    fw_dat_number(cursor, 4);
    header.size = fw_dat_number(cursor, 8);
    return header;
}

static bool read_buffer(opening *self, fw_dat_cursor *option, bool is_text) {
    fw_dat *dat = self->dat;
    fw_dat_cursor data = fw_dat_cursor_at(dat, fw_dat_number(option, 8));
    char text[sizeof dat->clock_name];
    fw_dat_text(option, text, sizeof text); /* The instance's name. */
    if (dat->version == 6) {
        if (read_label(&data, "flyrecord"))
            read_cpu_table(self, &data);
        return !data.failed;
    }
    fw_dat_text(option, text, sizeof text);
    section_header header = read_section_header(&data);
    size_t before = dat->streams.count;
    dat->instances++;
    fw_dat_stream stream = {data.at, header.size, .page_bytes = dat->page_bytes,
                            .is_packed = header.is_packed, .is_text = is_text};
    if (is_text)
        add_stream(dat, stream);
    else
        stream.page_bytes = (uint32_t)fw_dat_number(option, 4);
    for (uint64_t left = is_text ? 0 : fw_dat_number(option, 4); left && has_more(self, option);
         left--) {
        stream.cpu = (uint32_t)fw_dat_number(option, 4);
        stream.offset = fw_dat_number(option, 8);
        stream.size = fw_dat_number(option, 8);
        add_stream(dat, stream);
    }
    if (dat->streams.count > before)
        set_clock(dat, text);
    return !data.failed && !option->failed;
}

static void add_offset(fw_dat *dat, const char *text, int64_t unit_ns) {
    int64_t most = FW_MAX_TIME_NS / unit_ns, count = (int64_t)strtoull(text, NULL, 0);
    dat->clock.offset_ns =
        fw_time_add(dat->clock.offset_ns, FW_MAX(FW_MIN(count, most), -most) * unit_ns);
}

/* Its bytes are in `self->bytes`, and `option` is on them. Unknown ones are skipped. */
static bool read_option(opening *self, uint64_t id, fw_dat_cursor *option) {
    fw_dat *dat = self->dat;
    const char *text = fw_buffer_text(&self->bytes);
    fw_reader bytes = fw_reader_of(text, self->bytes.size);
    if (id == OPTION_BUFFER || (id == OPTION_TEXT_BUFFER && dat->version == 7))
        return read_buffer(self, option, id == OPTION_TEXT_BUFFER);
    if (id == OPTION_GUEST_TIME)
        return fw_dat_clock_read_guest(&dat->clock, bytes, dat->is_big_endian);
    if (id == OPTION_TICKS)
        return fw_dat_clock_read_ticks(&dat->clock, bytes, dat->is_big_endian);
    if (id == OPTION_DONE) {
        self->next_options = fw_dat_number(option, 8);
    } else if (id == OPTION_DATE || id == OPTION_OFFSET) {
        add_offset(dat, text, id == OPTION_DATE ? FW_US : 1);
        dat->has_date |= id == OPTION_DATE;
    } else if (id == OPTION_CLOCK) {
        set_clock(dat, text);
    } else if (id == OPTION_UNAME) {
        FW_TEXT_SET(dat->uname, text);
    } else if (id == OPTION_CPUS && bytes.size == 4) {
        if (dat->version == 7)
            dat->cpus = (uint32_t)fw_dat_number(option, 4);
    } else if (id == OPTION_CPUS || id == OPTION_TGIDS) {
        dat->tgids.size = 0;
        fw_put_text(&dat->tgids, text);
    } else if (id >= PART_HEADERS && id <= PART_COMMS) {
        self->parts[id - PART_HEADERS] = fw_dat_number(option, 8);
    }
    return true;
}

static bool read_options(opening *self, fw_dat_cursor *cursor) {
    for (uint64_t id = 1; id != OPTION_DONE && has_more(self, cursor);) {
        id = fw_dat_number(cursor, 2);
        if (id == OPTION_DONE && self->dat->version == 6)
            break;
        read_block(self, cursor, 4);
        fw_dat_cursor option = *cursor;
        option.end = option.at;
        option.at -= self->bytes.size;
        if (!cursor->failed && !read_option(self, id, &option))
            fw_dat_note_damage(self->dat, "trace.dat is cut short or damaged in its option %u",
                               (unsigned)id);
    }
    return !cursor->failed;
}

static bool fail_in(fw_error *err, const char *place) {
    return fw_fail(err, "trace.dat is cut short or damaged in its %s, so no event can be read",
                   place);
}

static bool read_version_6(opening *self, fw_dat_cursor *cursor, fw_error *err) {
    fw_dat *dat = self->dat;
    for (unsigned part = PART_HEADERS; part <= PART_COMMS; part++)
        if (!read_part(self, cursor, part))
            return fail_in(err, name_of(part));
    dat->cpus = (uint32_t)fw_dat_number(cursor, 4);
    char label[16];
    fw_dat_text(cursor, label, sizeof label);
    if (strcmp(label, "options  ") == 0) {
        if (!read_options(self, cursor))
            return fail_in(err, "options");
        fw_dat_text(cursor, label, sizeof label);
    }
    if (strcmp(label, "latency  ") == 0) {
        add_stream(dat, (fw_dat_stream){cursor->at, dat->size - cursor->at,
                                        .page_bytes = dat->page_bytes, .is_text = true});
        return true;
    }
    read_cpu_table(self, cursor);
    if (strcmp(label, "flyrecord") != 0 || cursor->failed || dat->cpus > FW_FTRACE_MAX_CPUS)
        return fail_in(err, "list of CPUs");
    uint64_t clock_bytes = fw_dat_number(cursor, 8); /* Or padding, in files with no clock. */
    self->bytes.size = 0;
    if (clock_bytes < 256 && fw_dat_bytes(cursor, clock_bytes, &self->bytes))
        set_clock(dat, fw_buffer_text(&self->bytes));
    return true;
}

static bool read_section(opening *self, uint64_t offset, unsigned id) {
    fw_dat_cursor cursor = fw_dat_cursor_at(self->dat, offset);
    section_header header = read_section_header(&cursor);
    if (cursor.failed || header.id != id ||
        (header.is_packed && !fw_dat_unpack(self->dat, &cursor, &self->bytes)))
        return false;
    fw_input *unpacked = NULL;
    if (header.is_packed) {
        cursor.input = unpacked = fw_input_of_bytes(self->bytes.data, self->bytes.size);
        cursor.at = 0;
        cursor.end = fw_input_make_seekable(unpacked);
    }
    bool ok = id == OPTION_DONE ? read_options(self, &cursor) : read_part(self, &cursor, id);
    fw_input_free(unpacked);
    return ok;
}

static bool read_version_7(opening *self, fw_dat_cursor *cursor, fw_error *err) {
    enum { MAX_OPTION_SECTIONS = 256 };
    fw_dat *dat = self->dat;
    char packing[16], packer_version[2];
    fw_dat_text(cursor, packing, sizeof packing);
    fw_dat_text(cursor, packer_version, sizeof packer_version);
    self->next_options = fw_dat_number(cursor, 8);
    if (cursor->failed)
        return fail_in(err, "header");
    if (strcmp(packing, "zstd") == 0 || strcmp(packing, "zlib") == 0)
        dat->packing = packing[1] == 's' ? FW_PACKED_ZSTD : FW_PACKED_ZLIB;
    else if (strcmp(packing, "none") != 0)
        return fw_fail(err, "trace.dat is compressed with '%s', and only zstd and zlib are read",
                       packing);
    bool ok = self->next_options != 0;
    for (int count = 0; ok && self->next_options; count++) {
        uint64_t offset = self->next_options;
        self->next_options = 0;
        ok = count < MAX_OPTION_SECTIONS && read_section(self, offset, OPTION_DONE) &&
             self->next_options != offset;
    }
    if (!ok && !dat->streams.count)
        return fail_in(err, "list of CPUs, which version 7 keeps at its end");
    if (!ok)
        fw_dat_note_damage(dat, "trace.dat is cut short or damaged in its options");
    for (unsigned part = PART_HEADERS; part <= PART_COMMS; part++) {
        uint64_t offset = self->parts[part - PART_HEADERS];
        if (part == PART_KALLSYMS ||
            (offset ? read_section(self, offset, part) : dat->formats != NULL))
            continue;
        if (part < PART_KALLSYMS)
            return fail_in(err, name_of(part));
        fw_dat_note_damage(dat, "trace.dat is damaged in its %s", name_of(part));
    }
    return true;
}

bool fw_dat_open(fw_dat *dat, fw_input *input, fw_error *err) {
    *dat = (fw_dat){input, fw_input_make_seekable(input), .packing = FW_NOT_PACKED};
    fw_dat_cursor cursor = fw_dat_cursor_at(dat, strlen(FW_DAT_MAGIC));
    char version[8];
    fw_dat_text(&cursor, version, sizeof version);
    dat->is_big_endian = cursor.is_big_endian = fw_dat_number(&cursor, 1);
    fw_dat_number(&cursor, 1); /* The recorder's `long`, which may not be the kernel's. */
    dat->page_bytes = (uint32_t)fw_dat_number(&cursor, 4);
    if (cursor.failed)
        return fail_in(err, "header");
    if (strcmp(version, "6") != 0 && strcmp(version, "7") != 0)
        return fw_fail(err, "trace.dat is of version '%s', and only 6 and 7 are read", version);
    dat->version = (unsigned)(*version - '0');
    opening self = {dat};
    bool ok = (dat->version == 6 ? read_version_6 : read_version_7)(&self, &cursor, err);
    fw_buffer_free(&self.bytes);
    return ok;
}

void fw_dat_free(fw_dat *dat) {
    fw_ftrace_formats_free(dat->formats);
    fw_buffer_free(&dat->comms);
    fw_buffer_free(&dat->tgids);
    fw_dat_clock_free(&dat->clock);
    free(dat->streams.items);
}

bool fw_dat_probe(fw_reader head) {
    return fw_reader_starts_with(&head, FW_DAT_MAGIC, strlen(FW_DAT_MAGIC));
}
