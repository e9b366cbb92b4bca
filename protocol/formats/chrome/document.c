/* Finds the records in a file's JSON. Where that is not quite JSON, a new stream is begun from a
 * few characters that put it in the right place. */
#include "formats/chrome/trace.h"

#include <inttypes.h>

#include "base/text.h"

enum { PIECE_BYTES = 256 << 10, MAX_TOKEN_BYTES = 32 << 20, MAX_NESTING = 1024, MAX_META = 256 };

typedef enum { OTHER, EVENTS, SAMPLES, STACK_FRAMES, SYSTEM, FUCHSIA_EVENTS, METADATA } section;

typedef struct {
    fw_chrome_trace *trace;
    fw_input *input;
    fw_json_stream *stream;
    section section;
    size_t depth, record_depth; /* Records are the objects that begin at that depth. */
    bool is_bare, is_in_record, is_at_system;
    char key[FW_CHROME_KEY_BYTES];
    uint64_t tokens, meta_count, faults, first_fault;
} document;

static void enter_section(document *doc) {
    static const struct {
        const char *key;
        section section;
    } known[] = {{"traceEvents", EVENTS},       {"samples", SAMPLES},
                 {"stackFrames", STACK_FRAMES}, {"systemTraceEvents", SYSTEM},
                 {"metadata", METADATA},        {"otherData", METADATA}};
    doc->section = OTHER;
    for (size_t i = 0; i < FW_COUNT(known); i++)
        if (strcmp(doc->key, known[i].key) == 0)
            doc->section = known[i].section;
    doc->record_depth = doc->section >= EVENTS && doc->section <= STACK_FRAMES ? 2 : SIZE_MAX;
    doc->is_at_system = doc->section == SYSTEM;
    doc->trace->record.has_vectors |= strcmp(doc->key, "fw_version") == 0;
}

static void end_record(document *doc) {
    if (doc->section == EVENTS)
        fw_chrome_event(doc->trace);
    else if (doc->section == SAMPLES)
        fw_chrome_sample(doc->trace);
    else if (doc->section == STACK_FRAMES)
        fw_chrome_stack_frame(doc->trace, fw_hash_text(0, doc->key));
    else
        fw_chrome_fuchsia_event(doc->trace);
}

static void take_key(document *doc, const char *text, size_t size) {
    size = FW_MIN(size, sizeof doc->key - 1);
    memcpy(doc->key, text, size);
    doc->key[size] = 0;
    if (doc->depth == 1) {
        enter_section(doc);
    } else if (doc->depth == 2 && doc->section == SYSTEM && strcmp(doc->key, "events") == 0) {
        doc->section = FUCHSIA_EVENTS;
        doc->record_depth = 3;
    }
}

static void take_meta(document *doc, const char *text, size_t size) {
    char *value = fw_format("%.*s", (int)FW_MIN(size, FW_MAX_TEXT_BYTES), text);
    fw_board_meta(&doc->trace->import->board, doc->key, value);
    free(value);
}

static bool take_token(void *context, fw_json_token token, const char *text, size_t size) {
    document *doc = context;
    doc->tokens++;
    if (doc->is_in_record) {
        doc->is_in_record = !fw_chrome_record_take(&doc->trace->record, token, text, size);
        if (!doc->is_in_record)
            end_record(doc);
        return doc->trace->record.depth < MAX_NESTING;
    }
    if (token == FW_JSON_OBJECT && doc->depth && doc->depth == doc->record_depth) {
        doc->is_in_record = true;
        fw_chrome_record_begin(&doc->trace->record);
    } else if (token == FW_JSON_OBJECT || token == FW_JSON_ARRAY) {
        if (!doc->depth++) {
            doc->is_bare = token == FW_JSON_ARRAY;
            doc->section = doc->is_bare ? EVENTS : OTHER;
            doc->record_depth = doc->is_bare ? 1 : SIZE_MAX;
        }
    } else if (token == FW_JSON_END) {
        doc->depth--;
    } else if (token == FW_JSON_KEY) {
        take_key(doc, text, size);
    } else if (doc->section == METADATA && doc->depth == 2 && doc->meta_count++ < MAX_META) {
        take_meta(doc, text, size);
    }
    return !doc->is_at_system && doc->depth < MAX_NESTING;
}

static void restart(document *doc, const char *opening) {
    size_t used;
    fw_json_stream_free(doc->stream);
    doc->stream = fw_json_stream_new(take_token, doc);
    doc->depth = 0;
    doc->is_in_record = doc->is_at_system = false;
    fw_json_stream_feed(doc->stream, opening, strlen(opening), &used);
}

static void restart_in_events(document *doc) {
    restart(doc, doc->is_bare ? "[" : "{\"traceEvents\":[");
}

/* Gives the next byte, or -1 at the end. */
static int skip_while(fw_input *input, const char *set, bool is_in_set) {
    for (fw_reader r; (r = fw_input_peek(input, 1)).size;) {
        size_t at = 0;
        while (at < r.size && (r.data[at] && strchr(set, r.data[at])) == is_in_set)
            at++;
        int next = at < r.size ? r.data[at] : -1;
        fw_input_skip(input, at);
        if (next >= 0)
            return next;
    }
    return -1;
}

static void count_fault(document *doc) {
    doc->first_fault = doc->faults++ ? doc->first_fault : fw_input_offset(doc->input);
}

static bool take_line(void *trace, fw_json_token token, const char *text, size_t size) {
    (void)token;
    fw_chrome_system_line(trace, text, size);
    return true;
}

/* ftrace's text is one string that may be most of the file, so it is unescaped line by line. */
static void read_system_text(document *doc) {
    fw_json_stream *lines = fw_json_stream_new(take_line, doc->trace);
    fw_buffer quoted = {0};
    fw_input_skip(doc->input, 1);
    for (bool is_done = false; !is_done;) {
        fw_reader r = fw_input_peek(doc->input, PIECE_BYTES);
        size_t at = 0, used;
        while (at + 1 < r.size && r.data[at] != '"' &&
               (r.data[at] != '\\' || r.data[at + 1] != 'n'))
            at += r.data[at] == '\\' ? 2 : 1;
        is_done = at + 1 >= r.size || r.data[at] == '"';
        quoted.size = 0;
        fw_put_u8(&quoted, '"');
        if (at + 1 < r.size)
            fw_put_bytes(&quoted, r.data, at);
        fw_put_u8(&quoted, '"');
        if (!fw_json_stream_feed(lines, quoted.data, quoted.size, &used)) {
            count_fault(doc);
            fw_json_stream_free(lines);
            lines = fw_json_stream_new(take_line, doc->trace);
        }
        fw_input_skip(doc->input, FW_MIN(at + (is_done ? 1 : 2), r.size));
    }
    fw_buffer_free(&quoted);
    fw_json_stream_free(lines);
}

static void read_system(document *doc) {
    bool is_text = skip_while(doc->input, " \t\r\n:", true) == '"';
    if (is_text)
        read_system_text(doc);
    restart(doc, is_text ? "{\"\":\"\"" : "{\"\":");
    doc->section = is_text ? OTHER : SYSTEM;
}

/* Between events, a comma may be missing or left over. After anything else, reading goes on at the
 * next object. */
static void recover(document *doc, int last) {
    bool is_between =
        doc->section == EVENTS && !doc->is_in_record && doc->depth == doc->record_depth;
    if (is_between && (last == ']' || last == '{' || last == ',')) {
        size_t used;
        restart_in_events(doc);
        fw_json_stream_feed(doc->stream, last == ']' ? "]" : "{", last != ',', &used);
        return;
    }
    count_fault(doc);
    if (skip_while(doc->input, "{", false) < 0)
        restart(doc, "");
    else
        restart_in_events(doc);
}

void fw_chrome_read_document(fw_chrome_trace *trace, fw_error *damage) {
    document doc = {trace, trace->import->input};
    restart(&doc, "");
    /* Pieces grow with an unfinished token, which is read again with each. */
    size_t unfinished = 0, used;
    for (fw_reader r; (r = fw_input_peek(doc.input, FW_MAX(unfinished, 1))).size;) {
        uint64_t tokens = doc.tokens;
        size_t size = FW_MIN(r.size, FW_MAX(unfinished, PIECE_BYTES));
        bool ok = fw_json_stream_feed(doc.stream, r.data, size, &used);
        int last = used ? r.data[used - 1] : -1;
        fw_input_skip(doc.input, ok || doc.is_at_system ? used : FW_MAX(used, 1));
        unfinished = ok && doc.tokens == tokens ? unfinished + used : 0;
        if (doc.is_at_system) {
            read_system(&doc);
        } else if (!ok || unfinished > MAX_TOKEN_BYTES) {
            recover(&doc, ok ? -1 : last);
            unfinished = 0;
        }
    }
    fw_json_stream_free(doc.stream);
    /* The format lets a bare array go without its end. */
    if (doc.faults)
        fw_error_set(damage,
                     "the JSON is damaged, nested too deeply or has too long a string, first near "
                     "byte %" PRIu64,
                     doc.first_fault);
    else if ((doc.is_in_record || doc.depth > doc.is_bare) && !fw_input_trouble(doc.input))
        fw_error_set(damage, "the file is cut short");
}
