#include "formats/ftrace/binary.h"

#include <event-parse.h>
#include <kbuffer.h>
#include <pthread.h>
#include <string.h>

#include "base/buffer.h"
#include "base/reader.h"
#include "formats/ftrace/format_text.h"
#include "model/limits.h"

enum { TID, COMM, CURRENT_COMM, EXTRA, FIELDS };
enum {
    KINDS = FW_FTRACE_RENAME + 1,
    COMMON_BYTES = 8,                     /* u16 id, u8 flags, u8 preemption count, i32 tid */
    INTERRUPT_FLAGS = 0x08 | 0x10 | 0x40, /* Hard, soft, non-maskable. */
    CLONE_THREAD_FLAG = 0x10000,
    MAX_PAGE_BYTES = 1 << 20,
};

/* A page is a time, a `long` of these, and its entries. */
#define COMMIT_AT 8
#define COMMIT_LENGTH_MASK ((UINT64_C(1) << 27) - 1)
#define COMMIT_HAS_COUNT (UINT64_C(1) << 30) /* Of what was missed: a `long` after the entries. */
#define COMMIT_MISSED (UINT64_C(1) << 31)

/* libtraceevent parses with global variables, and each recording has a thread of its own. */
static pthread_mutex_t parser_lock = PTHREAD_MUTEX_INITIALIZER;

const char *const fw_ftrace_event_paths[KINDS + 1] = {
    [FW_FTRACE_SWITCH] = "sched/sched_switch",
    [FW_FTRACE_WAKING] = "sched/sched_waking",
    [FW_FTRACE_NEW_TASK] = "task/task_newtask",
    [FW_FTRACE_RENAME] = "task/task_rename",
};

static const char *const field_names[KINDS][FIELDS] = {
    [FW_FTRACE_SWITCH] = {"next_pid", "next_comm", "prev_comm", "prev_state"},
    [FW_FTRACE_WAKING] = {"pid", "comm"},
    [FW_FTRACE_NEW_TASK] = {"pid", "comm", NULL, "clone_flags"},
    [FW_FTRACE_RENAME] = {"pid", "newcomm"},
};

struct fw_ftrace_formats {
    struct tep_handle *tep;
    size_t long_bytes, page_bytes;
    struct {
        const struct tep_event *event;
        const struct tep_format_field *fields[FIELDS];
    } kinds[KINDS];
};

struct fw_ftrace_page {
    const fw_ftrace_formats *formats;
    uint32_t cpu;
    struct kbuffer *entries;
    uint8_t *bytes;
    const uint8_t *next;
    unsigned long long next_ns;
};

fw_ftrace_formats *fw_ftrace_formats_new(const char *header_page, fw_error *err) {
    fw_ftrace_formats *formats = fw_alloc(sizeof *formats);
    formats->tep = tep_alloc();
    fw_buffer text = {0};
    fw_ftrace_put_fields(&text, header_page);
    pthread_mutex_lock(&parser_lock);
    if (formats->tep && text.size &&
        tep_parse_header_page(formats->tep, (char *)text.data, text.size, 8) == 0) {
        formats->long_bytes = (size_t)tep_get_header_page_size(formats->tep);
        formats->page_bytes = (size_t)tep_get_sub_buffer_size(formats->tep);
    }
    pthread_mutex_unlock(&parser_lock);
    fw_buffer_free(&text);
    if ((formats->long_bytes == 4 || formats->long_bytes == 8) && formats->page_bytes >= 1024 &&
        formats->page_bytes <= MAX_PAGE_BYTES)
        return formats;
    fw_error_set(err, "ftrace's header_page is not in a known form");
    fw_ftrace_formats_free(formats);
    return NULL;
}

void fw_ftrace_formats_free(fw_ftrace_formats *formats) {
    if (!formats)
        return;
    tep_free(formats->tep);
    free(formats);
}

bool fw_ftrace_formats_add(fw_ftrace_formats *formats, size_t index, const char *format,
                           fw_error *err) {
    fw_buffer text = {0};
    struct tep_event *event = NULL;
    if (fw_ftrace_put_format(&text, format)) {
        pthread_mutex_lock(&parser_lock);
        tep_parse_format(formats->tep, &event, (char *)text.data, text.size, "framewake");
        pthread_mutex_unlock(&parser_lock);
    }
    fw_buffer_free(&text);
    if (!event)
        return fw_fail(err, "the format of %s is not in a known form",
                       fw_ftrace_event_paths[index]);
    const struct tep_format_field *found[FIELDS];
    for (size_t i = 0; i < FIELDS; i++) {
        const char *name = field_names[index][i];
        found[i] = name ? tep_find_field(event, name) : NULL;
        /* Some kernels leave out the tid of a task that renames itself. */
        if (name && !found[i] && !(index == FW_FTRACE_RENAME && i == TID))
            return fw_fail(err, "%s has no field %s", fw_ftrace_event_paths[index], name);
    }
    memcpy(formats->kinds[index].fields, found, sizeof found);
    formats->kinds[index].event = event;
    return true;
}

size_t fw_ftrace_page_bytes(const fw_ftrace_formats *formats) {
    return formats->page_bytes;
}

fw_ftrace_page *fw_ftrace_page_new(const fw_ftrace_formats *formats, uint32_t cpu) {
    fw_ftrace_page *page = fw_alloc(sizeof *page);
    page->formats = formats;
    page->cpu = cpu;
    page->bytes = fw_alloc(formats->page_bytes);
    page->entries = kbuffer_alloc(formats->long_bytes == 8 ? KBUFFER_LSIZE_8 : KBUFFER_LSIZE_4,
                                  KBUFFER_ENDIAN_LITTLE);
    return page;
}

void fw_ftrace_page_free(fw_ftrace_page *page) {
    if (!page)
        return;
    kbuffer_free(page->entries);
    free(page->bytes);
    free(page);
}

/* kbuffer trusts every length in a page, and reads one even from the padding that ends it, which
 * has none. So the entries are walked here first, and `*used` is how much of them it may see. */
static bool entries_fit(fw_reader r, size_t *used) {
    for (*used = 0; fw_reader_left(&r); *used = r.pos) {
        uint64_t head = fw_read_fixed(&r, 4), type = head & 31;
        if (head == KBUFFER_TYPE_PADDING)
            return true;
        if (type >= 1 && type < KBUFFER_TYPE_PADDING) {
            fw_read_bytes(&r, (size_t)type * 4);
            continue;
        }
        uint64_t word = fw_read_fixed(&r, 4);
        if (type > KBUFFER_TYPE_PADDING)
            continue;
        if (word < 4) /* A length counts its own word. */
            return false;
        if (type == KBUFFER_TYPE_PADDING && word - 4 >= fw_reader_left(&r))
            return true;
        fw_read_bytes(&r, (size_t)(type ? word - 4 : (word - 1) & ~(uint64_t)3));
    }
    return !r.failed;
}

/* Not kbuffer's count, which is an int, and is 0 if the page starts with a time. */
static int64_t read_missed(fw_reader *after_entries, uint64_t commit, size_t long_bytes) {
    if (!(commit & COMMIT_MISSED))
        return 0;
    int64_t count =
        commit & COMMIT_HAS_COUNT ? (int64_t)fw_read_fixed(after_entries, long_bytes) : 0;
    return count > 0 ? count : -1;
}

bool fw_ftrace_page_load(fw_ftrace_page *page, const uint8_t *bytes, size_t size, int64_t *missed) {
    size_t long_bytes = page->formats->long_bytes, used;
    page->next = NULL;
    *missed = 0;
    fw_reader r = fw_reader_of(bytes, FW_MIN(size, page->formats->page_bytes));
    fw_read_bytes(&r, COMMIT_AT);
    uint64_t commit = fw_read_fixed(&r, long_bytes);
    size_t length = (size_t)(commit & COMMIT_LENGTH_MASK);
    const uint8_t *entries = fw_read_bytes(&r, length);
    if (!entries || !page->entries || !entries_fit(fw_reader_of(entries, length), &used))
        return false;
    memcpy(page->bytes, bytes, COMMIT_AT + long_bytes + used);
    fw_store_le(page->bytes + COMMIT_AT, used, long_bytes);
    if (kbuffer_load_subbuffer(page->entries, page->bytes) != 0)
        return false;
    page->next = kbuffer_read_event(page->entries, &page->next_ns);
    *missed = read_missed(&r, commit, long_bytes);
    return true;
}

static fw_reader field_bytes(fw_reader record, const struct tep_format_field *field) {
    size_t offset = (size_t)field->offset, size = (size_t)field->size;
    if (field->flags & TEP_FIELD_IS_DYNAMIC) {
        fw_reader place = record;
        fw_read_bytes(&place, offset);
        uint64_t location = fw_read_fixed(&place, 4);
        offset = (location & 0xffff) + (field->flags & TEP_FIELD_IS_RELATIVE ? place.pos : 0);
        size = location >> 16;
    }
    fw_read_bytes(&record, offset);
    const uint8_t *bytes = fw_read_bytes(&record, size);
    return fw_reader_of(bytes, bytes ? size : 0);
}

static uint64_t read_number(fw_reader record, const struct tep_format_field *field) {
    fw_reader bytes = field_bytes(record, field);
    return fw_load_le(bytes.data, FW_MIN(bytes.size, 8));
}

static void read_comm(fw_reader record, const struct tep_format_field *field, char *comm) {
    fw_reader bytes = field_bytes(record, field);
    memcpy(comm, bytes.data, FW_MIN(bytes.size, FW_COMM_BYTES - 1));
}

static fw_thread_state state_of(uint64_t bits) {
    enum { S = 1, D = 2, T = 4 | 8, X = 16 | 32, PARKED_OR_IDLE = 64 | 128 };
    if (bits & X)
        return FW_STATE_DEAD;
    if (bits & T)
        return FW_STATE_STOPPED;
    if (bits & D)
        return FW_STATE_IO;
    return bits & (S | PARKED_OR_IDLE) ? FW_STATE_SLEEPING : FW_STATE_RUNNABLE;
}

static bool decode(const fw_ftrace_formats *formats, fw_reader record, fw_ftrace_event *event) {
    if (record.size < COMMON_BYTES)
        return false;
    int id = (int)fw_load_le(record.data, 2);
    size_t kind = 0;
    while (!formats->kinds[kind].event || formats->kinds[kind].event->id != id)
        if (++kind == KINDS)
            return false;
    const struct tep_format_field *const *fields = formats->kinds[kind].fields;
    event->kind = (fw_ftrace_kind)kind;
    event->in_interrupt = record.data[2] & INTERRUPT_FLAGS;
    event->current.tid = (uint32_t)fw_load_le(record.data + 4, 4);
    event->subject.tid =
        fields[TID] ? (uint32_t)read_number(record, fields[TID]) : event->current.tid;
    read_comm(record, fields[COMM], event->subject.comm);
    if (kind == FW_FTRACE_SWITCH) {
        read_comm(record, fields[CURRENT_COMM], event->current.comm);
        event->state = state_of(read_number(record, fields[EXTRA]));
    } else if (kind == FW_FTRACE_NEW_TASK) {
        event->is_thread = read_number(record, fields[EXTRA]) & CLONE_THREAD_FLAG;
    }
    return true;
}

bool fw_ftrace_page_next(fw_ftrace_page *page, fw_ftrace_event *event) {
    while (page->next) {
        int size = kbuffer_event_size(page->entries);
        size_t left = page->formats->page_bytes - (size_t)(page->next - page->bytes);
        fw_reader record = fw_reader_of(page->next, size > 0 ? FW_MIN((size_t)size, left) : 0);
        *event = (fw_ftrace_event){.time_ns = (int64_t)FW_MIN(page->next_ns, FW_MAX_TIME_NS),
                                   .cpu = page->cpu};
        page->next = kbuffer_next_event(page->entries, &page->next_ns);
        if (decode(page->formats, record, event))
            return true;
    }
    return false;
}
