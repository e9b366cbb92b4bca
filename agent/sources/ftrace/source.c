/* Context switches and wake-ups of the game's threads, from the raw pages of a tracefs instance. */
#include "sources/source.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/heap.h"
#include "base/system.h"
#include "base/text.h"
#include "base/units.h"
#include "formats/ftrace/binary.h"
#include "formats/ftrace/decoder.h"
#include "sources/ftrace/instance.h"
#include "system/process.h"

#define READ_NS (40 * FW_MS)
#define INITIAL_PID_NAMESPACE 0xeffffffcU
enum { ALL_BUFFERS_KIB = 32 << 10, MIN_BUFFER_KIB = 512, MAX_BUFFER_KIB = 4 << 10, ADD_ROUNDS = 4 };

typedef struct {
    uint32_t number;
    int fd;
    fw_ftrace_page *page;
    fw_ftrace_event next;
    bool queued;
    uint64_t overruns;
} cpu_reader;

typedef struct {
    fw_scene *scene;
    fw_tracefs_instance instance;
    fw_ftrace_formats *formats;
    fw_ftrace_decoder *decoder; /* From the first target on. */
    FW_ARRAY(cpu_reader) cpus;
    fw_heap by_time;
    fw_buffer scratch;
    int64_t read_ns;
} ftrace_source;

/* The kernel traces its own ids, which mean other processes inside a pid namespace. */
static bool sees_kernel_ids(void) {
    struct stat space;
    return stat("/proc/self/ns/pid", &space) != 0 || space.st_ino == INITIAL_PID_NAMESPACE;
}

static bool check(fw_obstacle *obstacle) {
    if (!sees_kernel_ids())
        return fw_obstruct(obstacle,
                           "this is a pid namespace, and the kernel traces the host's ids",
                           "docker run --pid=host --cap-add SYS_ADMIN ...");
    int fd = fw_tracefs_open();
    if (fd >= 0) {
        close(fd);
        return true;
    }
    if (errno != EPERM && errno != EACCES)
        return fw_obstruct(obstacle, "this kernel has no tracefs", "");
    return geteuid() ? fw_obstruct(obstacle, "tracefs needs root", "sudo framewake record ...")
                     : fw_obstruct(obstacle, "root here may not mount tracefs",
                                   "docker run --pid=host --cap-add SYS_ADMIN ...");
}

static bool enable_events(ftrace_source *source, fw_error *err) {
    const fw_tracefs_instance *instance = &source->instance;
    fw_buffer *text = &source->scratch;
    if (!fw_tracefs_get(instance, "events/header_page", text, err) ||
        !(source->formats = fw_ftrace_formats_new(fw_buffer_text(text), err)))
        return false;
    for (size_t i = 0; fw_ftrace_event_paths[i]; i++) {
        char format[80], enable[80];
        snprintf(format, sizeof format, "events/%s/format", fw_ftrace_event_paths[i]);
        snprintf(enable, sizeof enable, "events/%s/enable", fw_ftrace_event_paths[i]);
        if (!fw_tracefs_get(instance, format, text, err) ||
            !fw_ftrace_formats_add(source->formats, i, fw_buffer_text(text), err) ||
            !fw_tracefs_set(instance, enable, "1", err))
            return false;
    }
    return true;
}

static void open_cpu(void *context, const char *name) {
    ftrace_source *source = context;
    uint64_t number;
    if (!fw_starts_with(name, "cpu") || !fw_parse_count(name + 3, FW_FTRACE_MAX_CPUS, &number))
        return;
    char path[80];
    snprintf(path, sizeof path, "per_cpu/%s/trace_pipe_raw", name);
    int fd = openat(source->instance.fd, path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd >= 0)
        FW_PUSH(source->cpus, (cpu_reader){(uint32_t)number, fd,
                                           fw_ftrace_page_new(source->formats, (uint32_t)number)});
}

static bool configure(ftrace_source *source, fw_error *err) {
    const fw_tracefs_instance *instance = &source->instance;
    long share_kib = ALL_BUFFERS_KIB / FW_MAX(sysconf(_SC_NPROCESSORS_ONLN), 1);
    char size[24];
    snprintf(size, sizeof size, "%ld", FW_MIN(FW_MAX(share_kib, MIN_BUFFER_KIB), MAX_BUFFER_KIB));
    if (!fw_tracefs_set(instance, "tracing_on", "0", err) ||
        !fw_tracefs_set(instance, "trace_clock", "mono", err) ||
        !fw_tracefs_set(instance, "buffer_size_kb", size, err) ||
        !fw_tracefs_set(instance, "options/event-fork", "1", err) || !enable_events(source, err))
        return false;
    fw_list_directory(instance->fd, "per_cpu", open_cpu, source);
    return source->cpus.count || fw_fail(err, "cannot open tracefs's trace_pipe_raw");
}

static void close_source(void *context) {
    ftrace_source *source = context;
    for (size_t i = 0; i < source->cpus.count; i++) {
        close(source->cpus.items[i].fd);
        fw_ftrace_page_free(source->cpus.items[i].page);
    }
    fw_tracefs_destroy(&source->instance);
    fw_ftrace_decoder_free(source->decoder);
    fw_ftrace_formats_free(source->formats);
    free(source->cpus.items);
    free(source->by_time.items);
    fw_buffer_free(&source->scratch);
    free(source);
}

static void *open_source(fw_scene *scene) {
    static const char what[] = "wake-ups and GPU work";
    if (scene->options.no_kernel)
        return NULL;
    if (!sees_kernel_ids()) {
        fw_board_note(&scene->board,
                      "cannot record %s from inside a pid namespace: record as root on the host, "
                      "or give the container --pid=host",
                      what);
        return NULL;
    }
    ftrace_source *source = fw_alloc(sizeof *source);
    source->scene = scene;
    fw_error err;
    if (fw_tracefs_create(&source->instance, &err) && configure(source, &err))
        return source;
    if (errno == EPERM || errno == EACCES)
        fw_scene_lacks(scene, what);
    else
        fw_board_note(&scene->board, "cannot record %s: %s", what, err.message);
    close_source(source);
    return NULL;
}

static uint32_t process_of(void *context, const fw_ftrace_task *task, int64_t time_ns) {
    fw_thread_table *threads = &((ftrace_source *)context)->scene->threads;
    uint32_t pid = fw_process_of_thread(task->tid);
    pid = pid ? pid : task->tid;
    uint32_t known = fw_process_find(threads, pid);
    if (known)
        return known;
    fw_process_status status;
    const char *name = fw_process_status_of(pid, &status) ? status.comm : task->comm;
    return fw_process_set(threads, &(fw_process_def){0, pid, name, time_ns, .bystander = true});
}

/* The kernel follows what listed threads start; one started meanwhile needs another round. */
static bool trace_threads(ftrace_source *source, uint32_t pid, fw_error *err) {
    fw_id_list tids = {0};
    fw_map listed = {0};
    fw_buffer *text = &source->scratch;
    bool ok = true;
    for (int round = 0; ok && round < ADD_ROUNDS && fw_list_tids(pid, &tids); round++) {
        text->size = 0;
        for (size_t i = 0; i < tids.count; i++) {
            if (!fw_map_number(&listed, tids.items[i]))
                fw_put_format(text, "%u ", tids.items[i]);
            fw_map_set_number(&listed, tids.items[i], 1);
        }
        if (!text->size)
            break;
        ok = fw_tracefs_set(&source->instance, "set_event_pid", fw_buffer_text(text), err);
    }
    /* An empty list would mean the whole machine. */
    ok = ok && (listed.count || fw_fail(err, "the process has no threads"));
    fw_map_free(&listed);
    free(tids.items);
    return ok;
}

static bool add_target(void *context, fw_target *target, fw_error *unused) {
    (void)unused;
    ftrace_source *source = context;
    fw_scene *scene = source->scene;
    fw_error err;
    if (source->decoder) {
        /* The kernel follows a new descendant, but knows nothing of one that was there before. */
        if (!target->is_new && scene->kernel_follows_threads)
            trace_threads(source, target->pid, &err);
        return true;
    }
    scene->kernel_follows_threads = trace_threads(source, target->pid, &err) &&
                                    fw_tracefs_set(&source->instance, "tracing_on", "1", &err);
    if (!scene->kernel_follows_threads)
        fw_board_note(&scene->board, "cannot record context switches: %s", err.message);
    source->decoder = fw_ftrace_decoder_new(&(fw_ftrace_decoder_options){
        &scene->threads, fw_host_ns(), scene->launched, process_of, source});
    return true;
}

/* A page has the count only when there is room for it; the CPU's statistics always do. */
static uint64_t count_missed(ftrace_source *source, cpu_reader *cpu) {
    static const char label[] = "\noverrun:";
    char path[80];
    snprintf(path, sizeof path, "per_cpu/cpu%u/stats", cpu->number);
    fw_error err;
    const char *line = fw_tracefs_get(&source->instance, path, &source->scratch, &err)
                           ? strstr(fw_buffer_text(&source->scratch), label)
                           : NULL;
    uint64_t before = cpu->overruns;
    cpu->overruns = line ? strtoull(line + strlen(label), NULL, 10) : before + 1;
    return cpu->overruns - before;
}

static void queue_next(ftrace_source *source, cpu_reader *cpu) {
    size_t page_bytes = fw_ftrace_page_bytes(source->formats);
    uint64_t lost = 0;
    bool has_loss = false;
    while (!(cpu->queued = fw_ftrace_page_next(cpu->page, &cpu->next))) {
        source->scratch.size = 0;
        uint8_t *bytes = fw_buffer_room(&source->scratch, page_bytes);
        ssize_t size = read(cpu->fd, bytes, page_bytes);
        if (size <= 0)
            break;
        int64_t missed;
        bool loaded = fw_ftrace_page_load(cpu->page, bytes, (size_t)size, &missed);
        has_loss |= !loaded || missed;
        lost += !loaded ? 1 : missed ? count_missed(source, cpu) : 0;
    }
    if (has_loss)
        fw_ftrace_lost(source->decoder, cpu->number, cpu->queued ? cpu->next.time_ns : fw_host_ns(),
                       lost);
    if (cpu->queued)
        fw_heap_push(&source->by_time, cpu->next.time_ns, cpu->number, cpu);
}

static bool poll_source(void *context, bool flush) {
    ftrace_source *source = context;
    int64_t horizon_ns = fw_host_ns();
    if (!source->decoder || (!flush && horizon_ns - source->read_ns < READ_NS))
        return false;
    source->read_ns = horizon_ns;
    for (size_t i = 0; i < source->cpus.count; i++)
        if (!source->cpus.items[i].queued)
            queue_next(source, &source->cpus.items[i]);
    /* Later events wait, because a CPU that was just found empty may have earlier ones by now. */
    while (fw_heap_next_time(&source->by_time) <= horizon_ns) {
        cpu_reader *cpu = fw_heap_pop(&source->by_time);
        fw_ftrace_decode(source->decoder, &cpu->next);
        queue_next(source, cpu);
    }
    return false;
}

static void stop(void *context) {
    fw_error ignored;
    fw_tracefs_set(&((ftrace_source *)context)->instance, "tracing_on", "0", &ignored);
}

const fw_source fw_ftrace_source = {
    .name = "ftrace",
    .gives = "Context switches, who woke each thread, markers, vblanks and GPU jobs",
    .check = check,
    .open = open_source,
    .add_target = add_target,
    .poll = poll_source,
    .stop = stop,
    .close = close_source};
