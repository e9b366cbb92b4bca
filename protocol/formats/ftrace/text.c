#include "formats/ftrace/text.h"

#include <inttypes.h>

#include "base/text.h"
#include "base/units.h"

/* 0 if the label is not there. */
static uint64_t number_after(const char *line, const char *label) {
    const char *found = strstr(line, label);
    return found ? strtoull(found + strlen(label), NULL, 10) : 0;
}

static void set_cpus(fw_ftrace_text *text, uint64_t count) {
    if (count && count <= FW_FTRACE_MAX_CPUS)
        text->file->info.cpus = (uint32_t)count;
}

/* # entries-in-buffer/entries-written: 116/200   #P:4 */
static void read_comment(fw_ftrace_text *text, const char *line) {
    static const char label[] = "entries-written: ";
    set_cpus(text, number_after(line, "#P:"));
    const char *counts = strstr(line, label);
    uint64_t kept = number_after(line, label), written = counts ? number_after(counts, "/") : 0;
    if (written > kept)
        fw_ftrace_file_loss(text->file,
                            &(fw_ftrace_loss){0, written - kept,
                                              "the kernel's buffers kept only the latest events"});
}

/* CPU:0 [LOST 29 EVENTS], CPU:1 [17 EVENTS DROPPED], and either without its count. */
static bool read_loss(fw_ftrace_text *text, const char *line) {
    const char *at = strstr(line, "CPU:");
    if (!at || (!strstr(at, " [LOST ") && !strstr(at, "EVENTS DROPPED]")))
        return false;
    uint64_t cpu = number_after(at, "CPU:"), count = number_after(at, "[LOST ");
    if (cpu < FW_FTRACE_MAX_CPUS)
        fw_ftrace_file_loss(
            text->file, &(fw_ftrace_loss){(uint32_t)cpu, count ? count : number_after(at, "[")});
    return cpu < FW_FTRACE_MAX_CPUS;
}

static bool read_other(fw_ftrace_text *text, const char *line) {
    line += strspn(line, " \t");
    if (*line == '#')
        read_comment(text, line);
    else if (fw_starts_with(line, "cpus="))
        set_cpus(text, number_after(line, "="));
    else if (*line && !fw_starts_with(line, "version = ") &&
             !(fw_starts_with(line, "CPU ") && strstr(line, " is empty")))
        return read_loss(text, line);
    return true;
}

void fw_ftrace_text_line(fw_ftrace_text *text, const fw_line *line) {
    fw_ftrace_event event;
    bool has_nul = strlen(line->text) != line->size;
    fw_ftrace_line_result result = has_nul || *line->text == '#'
                                       ? FW_LINE_NO_EVENT
                                       : fw_ftrace_read_line(&text->lines, line->text, &event);
    bool is_last = !line->is_whole && line->size < FW_MAX_LINE_BYTES - 1;
    if (is_last && (result == FW_LINE_LACKS_FIELDS || fw_input_trouble(text->file->import->input)))
        result = FW_LINE_NO_EVENT;
    if (result != FW_LINE_NO_EVENT) {
        fw_ftrace_file_event(text->file, &event);
        text->lacks_line_end = is_last;
    } else if (has_nul || !read_other(text, line->text)) {
        text->first_unread = text->unread++ ? text->first_unread : text->number;
        text->is_cut |= is_last;
        text->has_nul |= has_nul;
    }
}

void fw_ftrace_text_report(const fw_ftrace_text *text, fw_board *board) {
    if (text->unread == 1)
        fw_board_warn(board, "1 line is not an event, and was skipped: line %" PRIu64,
                      text->first_unread);
    else if (text->unread)
        fw_board_warn(board,
                      "%s lines are not events, and were skipped: the first is line %" PRIu64,
                      fw_show_count(text->unread).text, text->first_unread);
    if (text->has_nul)
        fw_board_damage(board, "the text is damaged: it has NUL bytes in it");
    if (text->is_cut && !fw_input_trouble(text->file->import->input))
        fw_board_damage(board, "the file is cut short: what came before that was read");
    else if (text->lacks_line_end)
        fw_board_warn(board, "the last line has no end, so the file may be cut short");
    if (text->lines.counts_ticks)
        fw_ftrace_warn_of_ticks(board);
}
