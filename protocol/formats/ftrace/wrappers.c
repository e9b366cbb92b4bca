/* The files that hold ftrace's text: bare, after atrace's banner, compressed there, or in HTML. */
#include "formats/ftrace/importers.h"

#include <strings.h>

#include "base/text.h"
#include "formats/ftrace/text.h"

static const char banner[] = "TRACE:";

static bool is_html(fw_reader head) {
    static const char *const starts[] = {"<!doctype html", "<html"};
    while (fw_reader_left(&head) && head.data[head.pos] <= ' ')
        head.pos++;
    for (size_t i = 0; i < FW_COUNT(starts); i++)
        if (fw_reader_left(&head) >= strlen(starts[i]) &&
            strncasecmp((const char *)head.data + head.pos, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

static bool probe(fw_reader head) {
    fw_input *input = fw_input_of_bytes(head.data, head.size);
    fw_ftrace_lines lines = {0};
    fw_ftrace_event event;
    bool found = is_html(head);
    /* JSON may quote ftrace's text, and a binary file may hold some. */
    for (fw_line line; !found && fw_input_line(input, &line) && *line.text != '{' &&
                       strlen(line.text) == line.size;)
        found = strcmp(line.text, banner) == 0 || fw_starts_with(line.text, "# tracer: ") ||
                fw_ftrace_read_line(&lines, line.text, &event) != FW_LINE_NO_EVENT;
    fw_input_free(input);
    return found;
}

static bool begins_as_zlib(fw_input *input) {
    enum { DEFLATE_32K = 0x7800, HAS_DICTIONARY = 0x20, CHECK = 31 };
    fw_reader head = fw_input_peek(input, 2);
    uint64_t header = fw_read_ordered(&head, 2, true);
    return (header & (0xff00 | HAS_DICTIONARY)) == DEFLATE_32K && header % CHECK == 0;
}

static void read_plain(fw_ftrace_text *text, fw_input *input) {
    fw_input *unpacked = NULL;
    for (fw_line line; fw_input_line(unpacked ? unpacked : input, &line);) {
        text->number++;
        if (text->file->events || strcmp(line.text, banner) != 0) {
            fw_ftrace_text_line(text, &line);
            continue;
        }
        text->unread = 0; /* That was atrace telling of its progress. */
        if (!unpacked && begins_as_zlib(input))
            unpacked = fw_input_unpack(input, FW_PACKED_ZLIB);
    }
    fw_input_free(unpacked);
    if (text->file->events && !fw_input_trouble(input) && fw_input_peek(input, 1).size)
        fw_board_note(&text->file->import->board, "what follows the compressed trace was ignored");
}

typedef enum { OUTSIDE, AT_START, IN_TRACE, IN_STRING, IN_OTHER_DATA } html_place;

static bool remove_suffix(fw_line *line, const char *suffix) {
    size_t size = strlen(suffix);
    bool found = line->size >= size && strcmp(line->text + line->size - size, suffix) == 0;
    if (found)
        line->text[line->size -= size] = 0;
    return found;
}

/* The viewer's own code quotes these, but not at the start of a line. */
static html_place find_block(const char *line) {
    line += strspn(line, " \t");
    if (fw_starts_with(line, "<script class=\"trace-data\""))
        return strstr(line, "</script>") ? OUTSIDE : AT_START;
    return fw_starts_with(line, "var linuxPerfData = \"\\") ? IN_STRING : OUTSIDE;
}

static html_place read_block_line(fw_ftrace_text *text, fw_line *line, html_place place) {
    char *end = strstr(line->text, "</script>");
    if (end) {
        *end = 0;
        *line = (fw_line){line->text, (size_t)(end - line->text), true};
    }
    const char *first = line->text + strspn(line->text, " \t");
    fw_ftrace_event event;
    if (place == AT_START && *first)
        place = *first == '#' || strcmp(first, banner) == 0 ||
                        (*first != '{' && fw_ftrace_read_line(&text->lines, first, &event))
                    ? IN_TRACE
                    : IN_OTHER_DATA;
    if (place == IN_TRACE && strcmp(first, banner) != 0)
        fw_ftrace_text_line(text, line);
    return end ? OUTSIDE : place;
}

static void read_html(fw_ftrace_text *text, fw_input *input) {
    html_place place = OUTSIDE;
    for (fw_line line; fw_input_line(input, &line);) {
        text->number++;
        if (place == OUTSIDE) {
            place = find_block(line.text);
        } else if (place != IN_STRING) {
            place = read_block_line(text, &line, place);
        } else {
            if (!remove_suffix(&line, "\\") && remove_suffix(&line, "\";"))
                place = OUTSIDE;
            remove_suffix(&line, "\\n");
            fw_ftrace_text_line(text, &line);
        }
    }
    text->is_cut |= place == IN_TRACE || place == IN_STRING;
}

static bool read_text(fw_import *import, fw_error *err) {
    fw_ftrace_file file;
    fw_ftrace_file_open(&file, import, false);
    fw_ftrace_text text = {&file};
    fw_reader head = fw_input_peek(import->input, FW_PROBE_BYTES);
    bool html = is_html(head);
    bool has_bare_cr = memchr(head.data, '\r', head.size) && !memchr(head.data, '\n', head.size);
    (html ? read_html : read_plain)(&text, import->input);
    if (fw_ftrace_file_close(&file)) {
        fw_ftrace_text_report(&text, &import->board);
        return true;
    }
    if (has_bare_cr)
        return fw_fail(err, "its lines end with CR alone: save it with LF or CRLF");
    if (text.is_cut)
        return fw_fail(err, "the trace is cut short before its first event");
    if (html)
        return fw_fail(err, "it is an HTML page with no ftrace events in it");
    return fw_fail(err, "the ftrace text has no events%s",
                   text.unread ? " in a known form" : ": none was enabled, or it is cut short");
}

const fw_importer fw_ftrace_text_importer = {"ftrace", "ftrace text, atrace and systrace", probe,
                                             read_text};
