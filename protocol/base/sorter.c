#include "base/sorter.h"

#include <errno.h>
#include <unistd.h>

#include "base/file.h"

enum { WRITE_BYTES = 256 << 10, MIN_READ_BYTES = 4 << 10, MAX_READ_BYTES = 256 << 10 };

/* In memory it says where its record is. In the file its record follows it. */
typedef struct {
    int64_t time;
    uint64_t rank;
    uint32_t offset, size;
} key;

/* A sorted stretch of the file. */
typedef struct {
    uint64_t offset, end;
    fw_buffer window;
    size_t pos;
    key head;
} run;

struct fw_sorter {
    const char *directory;
    size_t memory_bytes;
    FW_ARRAY(key) keys;
    fw_buffer records;
    bool is_reading, has_failed;
    size_t given;
    int fd;
    uint64_t file_bytes;
    FW_ARRAY(run) runs;
    FW_ARRAY(run *) heap;
    fw_error failure;
};

fw_sorter *fw_sorter_new(const char *scratch_directory, size_t memory_bytes) {
    fw_sorter *sorter = fw_alloc(sizeof *sorter);
    *sorter = (fw_sorter){scratch_directory, memory_bytes, .fd = -1};
    return sorter;
}

void fw_sorter_free(fw_sorter *sorter) {
    if (!sorter)
        return;
    for (size_t i = 0; i < sorter->runs.count; i++)
        fw_buffer_free(&sorter->runs.items[i].window);
    if (sorter->fd >= 0)
        close(sorter->fd);
    free(sorter->runs.items);
    free(sorter->heap.items);
    free(sorter->keys.items);
    fw_buffer_free(&sorter->records);
    free(sorter);
}

bool fw_sorter_check(const fw_sorter *sorter, fw_error *err) {
    return !sorter->has_failed || fw_fail(err, "%s", sorter->failure.message);
}

static void fail(fw_sorter *sorter, const char *doing) {
    if (!sorter->has_failed)
        fw_error_set(&sorter->failure, "cannot %s a temporary file: %s", doing, strerror(errno));
    sorter->has_failed = true;
}

static inline bool precedes(const key *a, const key *b) {
    return a->time != b->time ? a->time < b->time : a->rank < b->rank;
}

static size_t end_of_ascent(const key *keys, size_t i, size_t count) {
    while (i + 1 < count && !precedes(&keys[i + 1], &keys[i]))
        i++;
    return FW_MIN(i + 1, count);
}

/* A trace is mostly stretches that are in order already, which qsort() makes no use of. Nor need
 * it be stable. */
static void sort_keys(fw_sorter *sorter) {
    size_t count = sorter->keys.count;
    key *from = sorter->keys.items, *to = fw_resize(NULL, count + 1, sizeof *to);
    while (end_of_ascent(from, 0, count) < count) {
        for (size_t out = 0; out < count;) {
            size_t left = out, middle = end_of_ascent(from, left, count), right = middle;
            for (size_t end = end_of_ascent(from, middle, count); out < end; out++)
                to[out] = left == middle || (right < end && precedes(&from[right], &from[left]))
                              ? from[right++]
                              : from[left++];
        }
        key *merged = to;
        to = from;
        from = merged;
    }
    free(to);
    sorter->keys.items = from;
    sorter->keys.capacity = count;
}

static void write_run(fw_sorter *sorter) {
    sort_keys(sorter);
    if (sorter->fd < 0 && !sorter->has_failed)
        sorter->fd = fw_open_scratch_file(sorter->directory, &sorter->failure);
    sorter->has_failed |= sorter->fd < 0;
    uint64_t start = sorter->file_bytes;
    fw_buffer out = {0};
    for (size_t i = 0; i < sorter->keys.count && !sorter->has_failed; i++) {
        const key *each = &sorter->keys.items[i];
        fw_put_bytes(&out, each, sizeof *each);
        fw_put_bytes(&out, sorter->records.data + each->offset, each->size);
        if (out.size < WRITE_BYTES && i + 1 < sorter->keys.count)
            continue;
        if (!fw_write_at(sorter->fd, out.data, out.size, sorter->file_bytes))
            fail(sorter, "write");
        sorter->file_bytes += out.size;
        out.size = 0;
    }
    fw_buffer_free(&out);
    FW_PUSH(sorter->runs, (run){start, sorter->file_bytes});
    sorter->keys.count = sorter->records.size = 0;
}

void fw_sorter_add(fw_sorter *sorter, int64_t time, uint64_t rank, const void *bytes, size_t size) {
    FW_PUSH(sorter->keys, (key){time, rank, (uint32_t)sorter->records.size, (uint32_t)size});
    memcpy(fw_buffer_room(&sorter->records, size + 1), bytes, size);
    sorter->records.size += size;
    if (sorter->records.size + 2 * sorter->keys.count * sizeof(key) >= sorter->memory_bytes)
        write_run(sorter);
}

static bool have_bytes(fw_sorter *sorter, run *from, size_t count) {
    if (from->window.size - from->pos >= count)
        return true;
    if (from->offset == from->end)
        return false;
    fw_buffer_consume(&from->window, from->pos);
    from->pos = 0;
    size_t share = FW_MIN(sorter->memory_bytes / 2 / sorter->runs.count, MAX_READ_BYTES);
    size_t size = FW_MAX(FW_MAX(share, MIN_READ_BYTES), count);
    size = (size_t)FW_MIN(size, from->end - from->offset);
    if (fw_read_at(sorter->fd, fw_buffer_room(&from->window, size), size, from->offset) !=
        (ssize_t)size)
        fail(sorter, "read");
    from->window.size += size;
    from->offset += size;
    return !sorter->has_failed;
}

static bool advance(fw_sorter *sorter, run *from) {
    from->pos += from->head.size;
    if (!have_bytes(sorter, from, sizeof from->head))
        return false;
    memcpy(&from->head, from->window.data + from->pos, sizeof from->head);
    from->pos += sizeof from->head;
    return have_bytes(sorter, from, from->head.size);
}

static bool is_due_before(const run *a, const run *b) {
    return precedes(&a->head, &b->head) || (a < b && !precedes(&b->head, &a->head));
}

static void sink_down(fw_sorter *sorter, size_t i) {
    run **heap = sorter->heap.items;
    for (size_t child; (child = 2 * i + 1) < sorter->heap.count; i = child) {
        child += child + 1 < sorter->heap.count && is_due_before(heap[child + 1], heap[child]);
        if (!is_due_before(heap[child], heap[i]))
            return;
        run *later = heap[i];
        heap[i] = heap[child];
        heap[child] = later;
    }
}

static void start_reading(fw_sorter *sorter) {
    sorter->is_reading = true;
    if (!sorter->runs.count) {
        sort_keys(sorter);
        return;
    }
    write_run(sorter);
    fw_buffer_free(&sorter->records);
    free(sorter->keys.items);
    memset(&sorter->keys, 0, sizeof sorter->keys);
    for (size_t i = 0; i < sorter->runs.count && !sorter->has_failed; i++)
        if (advance(sorter, &sorter->runs.items[i]))
            FW_PUSH(sorter->heap, &sorter->runs.items[i]);
    for (size_t i = sorter->heap.count / 2; i--;)
        sink_down(sorter, i);
}

bool fw_sorter_next(fw_sorter *sorter, int64_t *time, fw_reader *record) {
    if (!sorter->is_reading) {
        start_reading(sorter);
    } else if (sorter->heap.count) {
        if (!advance(sorter, sorter->heap.items[0]))
            sorter->heap.items[0] = sorter->heap.items[--sorter->heap.count];
        sink_down(sorter, 0);
    }
    if (sorter->given < sorter->keys.count) {
        const key *next = &sorter->keys.items[sorter->given++];
        *time = next->time;
        *record = fw_reader_of(sorter->records.data + next->offset, next->size);
        return true;
    }
    if (!sorter->heap.count || sorter->has_failed)
        return false;
    const run *next = sorter->heap.items[0];
    *time = next->head.time;
    *record = fw_reader_of(next->window.data + next->pos, next->head.size);
    return true;
}
