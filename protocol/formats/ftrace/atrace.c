/* Android's markers: a letter, a pid, and more fields, with bars between them. */
#include "formats/ftrace/state.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

typedef struct {
    fw_ftrace_decoder *decoder;
    const fw_ftrace_event *event;
    uint32_t pid;
    char *rest;
} marker;

static uint32_t describe(const marker *m, const char *name) {
    return fw_board_describe(m->decoder->board, &(fw_description_def){.name = name});
}

static fw_followed *writer_of(const marker *m) {
    fw_ftrace_task task = m->event->current;
    task.tgid = task.tgid ? task.tgid : m->pid;
    return fw_ftrace_follow(m->decoder, &task, m->event->time_ns);
}

/* A game in a pid namespace writes a pid that means nothing here, so a live source is asked. */
static uint32_t process_of(const marker *m) {
    const fw_followed *task = fw_ftrace_follow(m->decoder, &m->event->current, m->event->time_ns);
    if (m->pid && !m->decoder->options.process_of)
        return fw_ftrace_process(m->decoder, m->pid, m->event->time_ns);
    return task ? task->thread->process : 0;
}

static uint32_t async_track(const marker *m, const char *name) {
    return fw_board_named_track(m->decoder->board,
                                &(fw_track_def){0, FW_TRACK_ASYNC, name, process_of(m)});
}

/* A name may hold bars, so it ends at the first field that is a number. Gives that bar. */
static char *find_number(char *text, fw_value *number) {
    for (char *bar = text, *end; (bar = strchr(bar, '|')); bar++) {
        errno = 0;
        *number = (fw_value){FW_VALUE_INT, .integer = strtoll(bar + 1, &end, 10)};
        if (errno || (*end && *end != '|'))
            *number = (fw_value){FW_VALUE_FLOAT, .real = strtod(bar + 1, &end)};
        if (end > bar + 1 && (!*end || *end == '|'))
            return bar;
    }
    return NULL;
}

static bool on_thread(const marker *m, fw_event_kind kind) {
    fw_followed *task = writer_of(m);
    if (!task)
        return false;
    if (kind == FW_EVENT_END && !task->depth)
        return true;
    int step = (kind == FW_EVENT_BEGIN) - (kind == FW_EVENT_END);
    task->depth += (uint32_t)step;
    m->decoder->open_zones += (uint64_t)step;
    fw_sink_event(m->decoder->board->sink, fw_ftrace_task_track(m->decoder, task),
                  &(fw_event){kind, m->event->time_ns, step < 0 ? 0 : describe(m, m->rest)});
    return true;
}

static bool on_counter(const marker *m) {
    fw_value value;
    char *bar = find_number(m->rest, &value);
    if (!bar)
        return false;
    *bar = 0;
    fw_ftrace_count(m->decoder, process_of(m), m->rest, m->event->time_ns, value);
    return true;
}

/* `name|cookie`, or with a track `track|name|cookie`, whose end may leave out the name. */
static bool on_async(const marker *m, bool begins, bool has_track) {
    char *name = m->rest, *first = strchr(name, '|'), *last = strrchr(name, '|');
    if (!first || (begins && has_track && first == last))
        return false;
    *last = 0;
    if (has_track) {
        *first = 0;
        name = first + 1;
    }
    uint64_t key = fw_hash_text(fw_hash_text((uint64_t)m->pid << 1 | has_track, m->rest), last + 1);
    if (begins)
        fw_pair_begin(
            &m->decoder->pairs, key,
            &(fw_pair_half){m->event->time_ns, describe(m, name), async_track(m, m->rest)});
    else
        fw_pair_end(&m->decoder->pairs, key, m->event->time_ns, false);
    return true;
}

static bool on_track_instant(const marker *m) {
    char *bar = strchr(m->rest, '|');
    if (!bar)
        return false;
    *bar = 0;
    uint32_t track = async_track(m, m->rest);
    fw_sink_event(m->decoder->board->sink, track,
                  &(fw_event){FW_EVENT_INSTANT, m->event->time_ns, describe(m, bar + 1)});
    return true;
}

bool fw_ftrace_on_atrace(fw_ftrace_decoder *decoder, const fw_ftrace_event *event, char *text) {
    marker m = {decoder, event};
    if (strcmp(text, "E") == 0 || strcmp(text, "E|") == 0)
        return on_thread(&m, FW_EVENT_END);
    if (!*text || text[1] != '|' || !isdigit((unsigned char)text[2]))
        return false;
    m.pid = (uint32_t)strtoull(text + 2, &m.rest, 10);
    if (*text == 'E' && (!*m.rest || *m.rest == '|'))
        return on_thread(&m, FW_EVENT_END);
    if (*m.rest++ != '|')
        return false;
    switch (*text) {
    case 'B':
        return on_thread(&m, FW_EVENT_BEGIN);
    case 'I':
        return on_thread(&m, FW_EVENT_INSTANT);
    case 'C':
        return on_counter(&m);
    case 'S':
    case 'F':
        return on_async(&m, *text == 'S', false);
    case 'G':
    case 'H':
        return on_async(&m, *text == 'G', true);
    case 'N':
        return on_track_instant(&m);
    default:
        return false;
    }
}
