/* Text that a program wrote to trace_marker: gpuvis's conventions, and plain messages. */
#include "formats/ftrace/state.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "model/limits.h"

enum { DURATION, LDURATION, BEGIN, END, GLOBAL_BEGIN, GLOBAL_END, OFFSET, TID, LTIME, DTIME, KEYS };
static const char *const key_names[KEYS] = {"duration",   "lduration", "begin_ctx", "end_ctx",
                                            "begin_gctx", "end_gctx",  "offset",    "tid",
                                            "ltime",      "dtime"};

typedef struct {
    bool has[KEYS];
    int64_t value[KEYS];
} keys;

/* Gives the end of the key and its value at `at`, or NULL if there is none. */
static char *read_key(char *at, keys *found) {
    size_t size = strcspn(at, "= \t("), key = 0;
    if (at[size] != '=')
        return NULL;
    while (strlen(key_names[key]) != size || strncasecmp(at, key_names[key], size) != 0)
        if (++key == KEYS)
            return NULL;
    char *number = at + size + 1, *end;
    int64_t value = strtoll(number, &end, 10);
    if (key == DURATION) /* In milliseconds. */
        value = llround(fmax(fmin(strtod(number, &end), 1e12), -1e12) * 1e6);
    if (end == number || !strchr(" \t),", *end))
        return NULL;
    found->has[key] = true;
    found->value[key] = key >= BEGIN && key <= GLOBAL_END ? value : fw_time_clamp(value);
    return end;
}

/* Removes them from the text, with the parentheses that they leave empty. */
static void take_keys(char *text, keys *found) {
    char *out = text, *end;
    for (char *at = text; *at;) {
        if ((out > text && !strchr(" \t(", out[-1])) || !(end = read_key(at, found))) {
            *out++ = *at++;
            continue;
        }
        at = end + strspn(end, " \t,");
        while (*at == ')' && out > text && strchr(" \t,", out[-1]))
            out--;
        if (*at == ')' && out > text && out[-1] == '(') {
            at++;
            out--;
        }
        while (out > text && strchr(" \t", out[-1]) && strchr(" \t", *at))
            out--;
    }
    *out = 0;
}

typedef struct {
    fw_ftrace_decoder *decoder;
    uint32_t writer;
    fw_followed *shown_on;
    int64_t time_ns;
    const char *name;
} marker;

static fw_pair_half half_of(const marker *m, int64_t time_ns) {
    return (fw_pair_half){
        time_ns, fw_board_describe(m->decoder->board, &(fw_description_def){.name = m->name}),
        fw_ftrace_task_track(m->decoder, m->shown_on), m->shown_on->thread->id};
}

static void begin_pair(const marker *m, uint64_t key, int64_t time_ns) {
    fw_pair_half begin = half_of(m, time_ns);
    m->shown_on->has_pairs = true;
    fw_pair_begin(&m->decoder->pairs, key, &begin);
}

static bool on_keys(const marker *m, const keys *found) {
    int64_t start_ns = fw_time_add(m->time_ns, found->value[OFFSET]);
    if (found->has[DURATION] || found->has[LDURATION]) {
        int64_t length_ns = found->value[found->has[LDURATION] ? LDURATION : DURATION];
        fw_pair_half span = half_of(m, fw_time_add(start_ns, FW_MIN(length_ns, 0)));
        length_ns = llabs(length_ns);
        fw_sink_event(m->decoder->board->sink, span.track,
                      &(fw_event){FW_EVENT_SPAN, fw_time_add(span.time_ns, length_ns),
                                  span.description, .thread = span.thread,
                                  .duration_ns = length_ns});
        return true;
    }
    for (size_t i = BEGIN; i <= GLOBAL_END; i++) {
        if (!found->has[i])
            continue;
        uint64_t key = fw_hash_number(i >= GLOBAL_BEGIN ? 0 : m->writer, (uint64_t)found->value[i]);
        if (i == BEGIN || i == GLOBAL_BEGIN)
            begin_pair(m, key, start_ns);
        else
            fw_pair_end(&m->decoder->pairs, key, m->time_ns, true);
        return true;
    }
    return false;
}

static bool on_steamvr(const marker *m) {
    uint64_t key;
    fw_marker_role role = fw_steamvr_role(m->name, m->writer, &key);
    if (role == FW_MARKER_BEGINS)
        begin_pair(m, key, m->time_ns);
    return role == FW_MARKER_BEGINS ||
           (role == FW_MARKER_ENDS && fw_pair_end(&m->decoder->pairs, key, m->time_ns, false));
}

/* With a NUL in place of the blanks and line ends that follow it. */
static char *copy_of(fw_buffer *copy, const fw_value *value) {
    const char *text = value->text.bytes;
    size_t size = strnlen(text, FW_MIN(value->text.size, FW_MAX_TEXT_BYTES));
    while (size && strchr(" \t\r\n", text[size - 1]))
        size--;
    copy->size = 0;
    fw_put_bytes(copy, text, size);
    return (char *)fw_buffer_text(copy);
}

void fw_ftrace_on_marker(fw_ftrace_decoder *decoder, const fw_ftrace_event *event,
                         uint32_t cpu_track) {
    if (fw_ftrace_is_bystander(decoder, event->current.tid, event->time_ns))
        return;
    char *text = copy_of(&decoder->text, &event->value);
    if (fw_starts_with(text, "trace_event_clock_sync: ") ||
        fw_ftrace_on_atrace(decoder, event, text))
        return;
    marker m = {decoder, event->current.tid,
                fw_ftrace_follow(decoder, &event->current, event->time_ns), event->time_ns, text};
    keys found = {0};
    if (m.shown_on)
        take_keys(text, &found);
    m.time_ns = fw_time_add(found.has[LTIME] ? found.value[LTIME] : m.time_ns, found.value[DTIME]);
    fw_ftrace_task other = {(uint32_t)found.value[TID]};
    if (other.tid && !fw_ftrace_is_bystander(decoder, other.tid, event->time_ns))
        m.shown_on = fw_ftrace_follow(decoder, &other, event->time_ns);
    if (m.shown_on && (on_keys(&m, &found) || on_steamvr(&m)))
        return;
    /* In a plain message, "offset=3" is as likely the program's own word, so nothing is removed. */
    text = copy_of(&decoder->text, &event->value);
    fw_tag cpu = {fw_board_key(decoder->board, "cpu"), {FW_VALUE_INT, .integer = event->cpu}};
    fw_sink_event(decoder->board->sink,
                  m.shown_on ? fw_ftrace_task_track(decoder, m.shown_on) : cpu_track,
                  &(fw_event){FW_EVENT_INSTANT, m.time_ns,
                              .value = {FW_VALUE_TEXT, .text = {text, strlen(text)}}, .tags = &cpu,
                              .tag_count = 1});
}

void fw_ftrace_count(fw_ftrace_decoder *decoder, uint32_t process, const char *name,
                     int64_t time_ns, fw_value value) {
    fw_board *board = decoder->board;
    uint32_t track =
        fw_board_named_track(board, &(fw_track_def){0, FW_TRACK_COUNTER, name, process});
    fw_sink_event(board->sink, track, &(fw_event){FW_EVENT_COUNTER, time_ns, .value = value});
}
