#include "sources/ftrace/buffers.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/system.h"
#include "base/text.h"
#include "base/units.h"

enum { ALL_BUFFERS_KIB = 32 << 10, MIN_BUFFER_KIB = 512, MAX_BUFFER_KIB = 4 << 10 };

static bool read_format(fw_trace_buffers *buffers, const char *event, fw_error *err) {
    char path[256];
    snprintf(path, sizeof path, "events/%s/format", event);
    return fw_tracefs_get(&buffers->instance, path, &buffers->scratch, err) &&
           fw_ftrace_formats_add_known(buffers->formats, fw_buffer_text(&buffers->scratch), err);
}

static bool enable(fw_trace_buffers *buffers, const char *event, fw_error *err) {
    char path[256];
    snprintf(path, sizeof path, "events/%s/enable", event);
    return read_format(buffers, event, err) && fw_tracefs_set(&buffers->instance, path, "1", err);
}

/* Events have moved between systems, so they are found by name in the list of "system:name". */
static bool enable_events(fw_trace_buffers *buffers, fw_error *err) {
    fw_buffer list = {0};
    bool ok = fw_read_file(buffers->instance.root_fd, "available_events", 16 * FW_MIB, &list) ||
              fw_fail(err, "cannot read tracefs's available_events: %s", strerror(errno));
    char *rest = NULL;
    for (char *line = strtok_r((char *)fw_buffer_text(&list), "\n", &rest); ok && line;
         line = strtok_r(NULL, "\n", &rest)) {
        char *colon = strchr(line, ':');
        const fw_ftrace_type *type = colon ? fw_ftrace_type_named(colon + 1) : NULL;
        if (!type || type->scope != buffers->scope)
            continue;
        *colon = '/';
        /* A driver's event in a form that is not known takes nothing else with it. */
        ok = enable(buffers, line, err) || buffers->scope == FW_TRACE_MACHINE;
    }
    fw_buffer_free(&list);
    return ok && (buffers->scope != FW_TRACE_MACHINE || read_format(buffers, "ftrace/print", err));
}

static void open_cpu(void *context, const char *name) {
    fw_trace_buffers *buffers = context;
    uint64_t number;
    if (!fw_starts_with(name, "cpu") || !fw_parse_count(name + 3, FW_FTRACE_MAX_CPUS, &number))
        return;
    char path[80];
    snprintf(path, sizeof path, "per_cpu/%s/trace_pipe_raw", name);
    int fd = openat(buffers->instance.fd, path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd >= 0)
        FW_PUSH(buffers->cpus,
                (fw_trace_cpu){buffers, (uint32_t)number, fd,
                               fw_ftrace_page_new(buffers->formats, (uint32_t)number)});
}

bool fw_trace_buffers_open(fw_trace_buffers *buffers, fw_ftrace_scope scope, fw_error *err) {
    *buffers = (fw_trace_buffers){.scope = scope};
    fw_tracefs_instance *instance = &buffers->instance;
    long share_kib = ALL_BUFFERS_KIB / FW_MAX(sysconf(_SC_NPROCESSORS_ONLN), 1);
    char size[24];
    snprintf(size, sizeof size, "%ld", FW_MIN(FW_MAX(share_kib, MIN_BUFFER_KIB), MAX_BUFFER_KIB));
    if (!fw_tracefs_create(instance, err) || !fw_tracefs_set(instance, "tracing_on", "0", err) ||
        !fw_tracefs_set(instance, "trace_clock", "mono", err) ||
        !fw_tracefs_set(instance, "buffer_size_kb", size, err) ||
        !fw_tracefs_get(instance, "events/header_page", &buffers->scratch, err) ||
        !(buffers->formats = fw_ftrace_formats_new(fw_buffer_text(&buffers->scratch), err)) ||
        !enable_events(buffers, err))
        return false;
    fw_list_directory(instance->fd, "per_cpu", open_cpu, buffers);
    return buffers->cpus.count || fw_fail(err, "cannot open tracefs's trace_pipe_raw");
}

void fw_trace_buffers_close(fw_trace_buffers *buffers) {
    if (!buffers->scope)
        return;
    for (size_t i = 0; i < buffers->cpus.count; i++) {
        close(buffers->cpus.items[i].fd);
        fw_ftrace_page_free(buffers->cpus.items[i].page);
    }
    fw_tracefs_destroy(&buffers->instance);
    fw_ftrace_formats_free(buffers->formats);
    free(buffers->cpus.items);
    fw_buffer_free(&buffers->scratch);
    *buffers = (fw_trace_buffers){0};
}

/* A page has the count only when there is room for it; the CPU's statistics always do. */
static uint64_t count_missed(fw_trace_cpu *cpu) {
    static const char label[] = "\noverrun:";
    fw_trace_buffers *buffers = cpu->buffers;
    char path[80];
    snprintf(path, sizeof path, "per_cpu/cpu%u/stats", cpu->number);
    fw_error err;
    const char *line = fw_tracefs_get(&buffers->instance, path, &buffers->scratch, &err)
                           ? strstr(fw_buffer_text(&buffers->scratch), label)
                           : NULL;
    uint64_t before = cpu->overruns;
    cpu->overruns = line ? strtoull(line + strlen(label), NULL, 10) : before + 1;
    return cpu->overruns - before;
}

static void report_loss(fw_trace_cpu *cpu, fw_ftrace_decoder *decoder, int64_t time_ns) {
    bool is_of_game = cpu->buffers->scope == FW_TRACE_GAME;
    fw_ftrace_lost(
        decoder, &(fw_ftrace_loss){cpu->number, cpu->lost, NULL, !is_of_game, is_of_game}, time_ns);
    cpu->has_loss = false;
    cpu->lost = 0;
}

static void queue_next(fw_trace_cpu *cpu, fw_ftrace_decoder *decoder, fw_heap *by_time) {
    fw_buffer *scratch = &cpu->buffers->scratch;
    size_t page_bytes = cpu->buffers->formats->page_bytes;
    while (!(cpu->queued = fw_ftrace_page_next(cpu->page, &cpu->next))) {
        scratch->size = 0;
        uint8_t *bytes = fw_buffer_room(scratch, page_bytes);
        ssize_t size = read(cpu->fd, bytes, page_bytes);
        if (size <= 0)
            break;
        int64_t missed;
        bool loaded = fw_ftrace_page_load(cpu->page, bytes, (size_t)size, &missed);
        cpu->has_loss |= !loaded || missed;
        cpu->lost += !loaded ? 1 : missed ? count_missed(cpu) : 0;
    }
    if (cpu->queued)
        fw_heap_push(by_time, cpu->next.time_ns, cpu->number, cpu);
    else if (cpu->has_loss)
        report_loss(cpu, decoder, fw_host_ns());
}

void fw_trace_buffers_queue(fw_trace_buffers *buffers, fw_ftrace_decoder *decoder,
                            fw_heap *by_time) {
    for (size_t i = 0; i < buffers->cpus.count; i++)
        if (!buffers->cpus.items[i].queued)
            queue_next(&buffers->cpus.items[i], decoder, by_time);
}

void fw_trace_cpu_advance(fw_trace_cpu *cpu, fw_ftrace_decoder *decoder, fw_heap *by_time) {
    if (cpu->has_loss)
        report_loss(cpu, decoder, cpu->next.time_ns);
    fw_ftrace_decode(decoder, &cpu->next);
    queue_next(cpu, decoder, by_time);
}
