#include "system/perf.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/heap.h"
#include "base/system.h"
#include "base/units.h"
#include "system/host.h"
#include "system/process.h"

enum { IDENTITY_BYTES = 16, FOLLOW_ROUNDS = 4, MIN_RING_PAGES = 8, ROOT_BUDGET_MIB = 256 };

typedef struct {
    int fd;
    uint32_t cpu;
    struct perf_event_mmap_page *page;
    uint64_t head;
    fw_buffer joined; /* A record that wraps round the ring's end. */
    fw_perf_record next;
    size_t next_bytes, largest_bytes;
    int64_t last_ns;
    bool was_full;
} ring;

struct fw_perf {
    fw_perf_reader reader;
    FW_ARRAY(ring) rings;
    FW_ARRAY(int) events;
    fw_heap by_time;
    bool stopped;
};

int fw_perf_open_event(struct perf_event_attr event, int tid, int cpu) {
    event.size = sizeof event;
    event.exclude_hv = 1;
    event.use_clockid = 1;
    event.clockid = CLOCK_MONOTONIC;
    return (int)syscall(SYS_perf_event_open, &event, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

bool fw_perf_allows(struct perf_event_attr event) {
    event.disabled = 1;
    int fd = fw_perf_open_event(event, 0, -1);
    if (fd >= 0)
        close(fd);
    return fd >= 0;
}

bool fw_perf_parse(const uint8_t *bytes, size_t size, fw_perf_record *record) {
    if (size < sizeof(struct perf_event_header) + IDENTITY_BYTES)
        return false;
    record->type = (uint32_t)fw_load_le(bytes, 4);
    record->misc = (uint32_t)fw_load_le(bytes + 4, 2);
    const uint8_t *fields = bytes + sizeof(struct perf_event_header);
    size_t body_bytes = size - sizeof(struct perf_event_header) - IDENTITY_BYTES;
    bool identity_is_first = record->type == PERF_RECORD_SAMPLE;
    const uint8_t *identity = identity_is_first ? fields : fields + body_bytes;
    record->body = fw_reader_of(identity_is_first ? fields + IDENTITY_BYTES : fields, body_bytes);
    record->pid = (uint32_t)fw_load_le(identity, 4);
    record->tid = (uint32_t)fw_load_le(identity + 4, 4);
    if (record->pid > INT32_MAX || record->tid > INT32_MAX) /* It has exited. */
        record->pid = record->tid = 0;
    record->time_ns = (int64_t)fw_load_le(identity + 8, 8);
    return true;
}

static size_t lockable_bytes(size_t cpus) {
    if (geteuid() == 0)
        return ROOT_BUDGET_MIB * FW_MIB;
    size_t each_kib = (size_t)fw_host_setting("kernel/perf_event_mlock_kb");
    struct rlimit limit = {0};
    getrlimit(RLIMIT_MEMLOCK, &limit);
    return each_kib * FW_KIB * cpus + (size_t)FW_MIN(limit.rlim_cur, ROOT_BUDGET_MIB * FW_MIB);
}

/* An idle event of our own has the ring, so that it does not depend on any thread of a game. */
static bool add_ring(fw_perf *perf, uint32_t cpu, size_t wanted_bytes) {
    int fd = fw_perf_open_event((struct perf_event_attr){.type = PERF_TYPE_SOFTWARE,
                                                         .config = PERF_COUNT_SW_DUMMY,
                                                         .disabled = 1,
                                                         .exclude_kernel = 1},
                                0, (int)cpu);
    if (fd < 0)
        return errno == ENODEV; /* The CPU is offline. */
    size_t page_bytes = (size_t)sysconf(_SC_PAGESIZE), pages = MIN_RING_PAGES;
    while (2 * pages * page_bytes <= wanted_bytes)
        pages *= 2;
    for (; pages >= MIN_RING_PAGES; pages /= 2) {
        void *page =
            mmap(NULL, (1 + pages) * page_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
        if (page != MAP_FAILED) {
            FW_PUSH(perf->rings, (ring){fd, cpu, page, .last_ns = fw_host_ns()});
            return true;
        }
    }
    close(fd);
    errno = ENOMEM;
    return false;
}

fw_perf *fw_perf_new(size_t ring_bytes, unsigned share, fw_perf_reader reader) {
    /* An event takes a descriptor for each thread on each CPU. */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    fw_perf *perf = fw_alloc(sizeof *perf);
    perf->reader = reader;
    size_t online = (size_t)FW_MAX(sysconf(_SC_NPROCESSORS_ONLN), 1);
    size_t affordable_bytes = lockable_bytes(online) / share / online;
    for (long cpu = 0, count = sysconf(_SC_NPROCESSORS_CONF); cpu < count; cpu++) {
        if (!add_ring(perf, (uint32_t)cpu, FW_MIN(ring_bytes, affordable_bytes))) {
            int cause = errno;
            fw_perf_free(perf);
            errno = cause;
            return NULL;
        }
    }
    return perf;
}

static void close_events_from(fw_perf *perf, size_t first) {
    int cause = errno;
    while (perf->events.count > first)
        close(perf->events.items[--perf->events.count]);
    errno = cause;
}

void fw_perf_stop(fw_perf *perf) {
    close_events_from(perf, 0);
    perf->stopped = true;
}

void fw_perf_free(fw_perf *perf) {
    if (!perf)
        return;
    fw_perf_stop(perf);
    for (size_t i = 0; i < perf->rings.count; i++) {
        ring *each = &perf->rings.items[i];
        munmap(each->page, each->page->data_offset + each->page->data_size);
        close(each->fd);
        fw_buffer_free(&each->joined);
    }
    free(perf->rings.items);
    free(perf->events.items);
    free(perf->by_time.items);
    free(perf);
}

static bool open_on_each_cpu(fw_perf *perf, const struct perf_event_attr *event, int tid) {
    for (size_t i = 0; i < perf->rings.count; i++) {
        int fd = fw_perf_open_event(*event, tid, (int)perf->rings.items[i].cpu);
        if (fd < 0 && (errno == ESRCH || errno == ENODEV)) /* The thread or the CPU has gone. */
            continue;
        if (fd < 0)
            return false;
        FW_PUSH(perf->events, fd);
        if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, perf->rings.items[i].fd) != 0)
            return false;
    }
    return true;
}

/* A thread that begins meanwhile may or may not inherit the event, and giving it one of its own
 * could count it twice. So that is a reason to start again. */
static bool open_on_each_thread(fw_perf *perf, const struct perf_event_attr *event, uint32_t pid) {
    size_t first = perf->events.count;
    fw_id_list tids = {0};
    bool ok = true, has_new = fw_list_tids(pid, &tids);
    for (int round = 0; ok && has_new && round < FOLLOW_ROUNDS; round++) {
        close_events_from(perf, first);
        fw_map followed = {0};
        for (size_t i = 0; ok && i < tids.count; i++) {
            ok = open_on_each_cpu(perf, event, (int)tids.items[i]);
            fw_map_set_number(&followed, tids.items[i], 1);
        }
        has_new = false;
        if (ok && fw_list_tids(pid, &tids))
            for (size_t i = 0; i < tids.count; i++)
                has_new |= !fw_map_number(&followed, tids.items[i]);
        fw_map_free(&followed);
    }
    free(tids.items);
    return ok;
}

bool fw_perf_follow(fw_perf *perf, struct perf_event_attr event, uint32_t pid) {
    event.sample_type |= PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
    event.sample_id_all = 1;
    event.inherit = pid != 0;
    size_t first = perf->events.count;
    bool ok = pid ? open_on_each_thread(perf, &event, pid) : open_on_each_cpu(perf, &event, -1);
    if (!ok)
        close_events_from(perf, first);
    return ok;
}

static void consume(ring *from, size_t size) {
    __atomic_store_n(&from->page->data_tail, from->page->data_tail + size, __ATOMIC_RELEASE);
}

static void queue_next(fw_perf *perf, ring *from) {
    const struct perf_event_mmap_page *page = from->page;
    const uint8_t *data = (const uint8_t *)page + page->data_offset;
    while (page->data_tail < from->head) {
        /* Records are whole words, so a header never wraps. */
        size_t at = page->data_tail % page->data_size, before_end = page->data_size - at;
        const uint8_t *bytes = data + at;
        size_t size = FW_MAX(fw_load_le(bytes + 6, 2), sizeof(struct perf_event_header));
        if (size > before_end) {
            from->joined.size = 0;
            fw_put_bytes(&from->joined, bytes, before_end);
            fw_put_bytes(&from->joined, data, size - before_end);
            bytes = from->joined.data;
        }
        if (fw_perf_parse(bytes, size, &from->next)) {
            from->next.cpu = from->cpu;
            from->next_bytes = size;
            from->largest_bytes = FW_MAX(from->largest_bytes, size);
            fw_heap_push(&perf->by_time, from->next.time_ns, from->cpu, from);
            return;
        }
        consume(from, size);
    }
}

static void give_next(const fw_perf_reader *reader, ring *from) {
    fw_perf_record *record = &from->next;
    if (record->type == PERF_RECORD_LOST) {
        fw_read_fixed(&record->body, 8);
        reader->lost(reader->context, from->cpu, from->last_ns, record->time_ns,
                     fw_read_fixed(&record->body, 8));
    } else {
        reader->take(reader->context, record);
    }
    from->last_ns = record->time_ns;
    consume(from, from->next_bytes);
}

bool fw_perf_read(fw_perf *perf) {
    const fw_perf_reader *reader = &perf->reader;
    /* Later records wait, because a ring that was just found empty may have earlier ones by now. */
    int64_t horizon_ns = fw_host_ns();
    bool busy = false;
    perf->by_time.count = 0;
    for (size_t i = 0; i < perf->rings.count; i++) {
        ring *each = &perf->rings.items[i];
        uint64_t head = __atomic_load_n(&each->page->data_head, __ATOMIC_ACQUIRE);
        uint64_t used = head - each->page->data_tail, size = each->page->data_size;
        bool has_grown = head != each->head;
        each->head = head;
        queue_next(perf, each);
        if (has_grown)
            each->was_full = size - used <= each->largest_bytes;
        busy |= used > size / 4;
    }
    while (fw_heap_next_time(&perf->by_time) <= horizon_ns) {
        ring *from = fw_heap_pop(&perf->by_time);
        give_next(reader, from);
        queue_next(perf, from);
    }
    /* The kernel tells of a loss along with the next record, and now there will be none. */
    for (size_t i = 0; perf->stopped && i < perf->rings.count; i++) {
        ring *each = &perf->rings.items[i];
        if (each->was_full)
            reader->lost(reader->context, each->cpu, each->last_ns, horizon_ns, 0);
        each->was_full = false;
    }
    return busy;
}
