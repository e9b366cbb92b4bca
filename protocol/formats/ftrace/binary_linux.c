#include "formats/ftrace/binary.h"

#include <kbuffer.h>

#include "model/limits.h"

/* A page is a time, a `long` of these, and its entries. */
#define COMMIT_AT 8
#define COMMIT_LENGTH_MASK ((UINT64_C(1) << 27) - 1)
#define COMMIT_HAS_COUNT (UINT64_C(1) << 30) /* Of what was missed: a `long` after the entries. */
#define COMMIT_MISSED (UINT64_C(1) << 31)

struct fw_ftrace_page {
    fw_ftrace_formats *formats;
    uint32_t cpu;
    struct kbuffer *entries;
    fw_buffer bytes;
    const uint8_t *next;
    unsigned long long next_ns;
    uint64_t unknown;
    fw_ftrace_scratch scratch;
};

fw_ftrace_page *fw_ftrace_page_new(fw_ftrace_formats *formats, uint32_t cpu) {
    fw_ftrace_page *page = fw_alloc(sizeof *page);
    page->formats = formats;
    page->cpu = cpu;
    page->entries =
        kbuffer_alloc(formats->long_bytes == 8 ? KBUFFER_LSIZE_8 : KBUFFER_LSIZE_4,
                      formats->is_big_endian ? KBUFFER_ENDIAN_BIG : KBUFFER_ENDIAN_LITTLE);
    return page;
}

void fw_ftrace_page_free(fw_ftrace_page *page) {
    if (!page)
        return;
    kbuffer_free(page->entries);
    fw_buffer_free(&page->bytes);
    fw_buffer_free(&page->scratch.text);
    free(page);
}

/* kbuffer trusts every length in a page, and reads one even from the padding that ends it, which
 * has none. So the entries are walked here first, and `*used` is how much of them it may see. */
static bool entries_fit(fw_reader r, bool is_big_endian, size_t *used) {
    for (*used = 0; fw_reader_left(&r); *used = r.pos) {
        uint64_t head = fw_read_ordered(&r, 4, is_big_endian);
        uint64_t type = is_big_endian ? head >> 27 : head & 31;
        uint64_t delta = is_big_endian ? head & ((1U << 27) - 1) : head >> 5;
        if (type == KBUFFER_TYPE_PADDING && !delta)
            return true;
        if (type >= 1 && type < KBUFFER_TYPE_PADDING) {
            fw_read_bytes(&r, (size_t)type * 4);
            continue;
        }
        uint64_t word = fw_read_ordered(&r, 4, is_big_endian);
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
static int64_t read_missed(fw_reader *after_entries, uint64_t commit,
                           const fw_ftrace_formats *formats) {
    if (!(commit & COMMIT_MISSED))
        return 0;
    uint64_t count = fw_read_ordered(after_entries, formats->long_bytes, formats->is_big_endian);
    return (commit & COMMIT_HAS_COUNT) && (int64_t)count > 0 ? (int64_t)count : -1;
}

bool fw_ftrace_page_load(fw_ftrace_page *page, const uint8_t *bytes, size_t size, int64_t *missed) {
    size_t long_bytes = page->formats->long_bytes, used;
    bool is_big_endian = page->formats->is_big_endian;
    page->next = NULL;
    *missed = 0;
    fw_reader r = fw_reader_of(bytes, size);
    fw_read_bytes(&r, COMMIT_AT);
    uint64_t commit = fw_read_ordered(&r, long_bytes, is_big_endian);
    size_t length = (size_t)(commit & COMMIT_LENGTH_MASK);
    const uint8_t *entries = fw_read_bytes(&r, length);
    if (!entries || !page->entries ||
        !entries_fit(fw_reader_of(entries, length), is_big_endian, &used))
        return false;
    page->bytes.size = 0;
    fw_put_bytes(&page->bytes, bytes, COMMIT_AT);
    for (size_t i = 0; i < long_bytes; i++)
        fw_put_u8(&page->bytes,
                  (uint8_t)((uint64_t)used >> 8 * (is_big_endian ? long_bytes - 1 - i : i)));
    fw_put_bytes(&page->bytes, entries, used);
    if (kbuffer_load_subbuffer(page->entries, page->bytes.data) != 0)
        return false;
    page->next = kbuffer_read_event(page->entries, &page->next_ns);
    *missed = read_missed(&r, commit, page->formats);
    return true;
}

bool fw_ftrace_page_next(fw_ftrace_page *page, fw_ftrace_event *event) {
    while (page->next) {
        int size = kbuffer_event_size(page->entries);
        size_t left = page->bytes.size - (size_t)(page->next - page->bytes.data);
        fw_reader record = fw_reader_of(page->next, size > 0 ? FW_MIN((size_t)size, left) : 0);
        *event = (fw_ftrace_event){.time_ns = (int64_t)FW_MIN(page->next_ns, FW_MAX_TIME_NS),
                                   .cpu = page->cpu};
        page->next = kbuffer_next_event(page->entries, &page->next_ns);
        if (fw_ftrace_read_record(page->formats, record, &page->scratch, event))
            return true;
        page->unknown++;
    }
    return false;
}

uint64_t fw_ftrace_page_unknown(const fw_ftrace_page *page) {
    return page->unknown;
}
