#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "shell/print.h"
#include "top/view.h"

enum { AXIS = 9, FIGURE = 10, MAX_NAME = 32, MAX_GRAPH = 512, PLAIN_ROWS = 40, BAR = 20 };

/* Drops what does not fit. */
typedef struct {
    size_t columns, rows_left, column;
    bool is_screen;
} pen;

static void put_within(pen *p, fw_style style, const char *text, size_t columns) {
    fw_buffer clean = {0};
    fw_put_clean(&clean, text, strlen(text), FW_TEXT_TERMINAL);
    clean.size = fw_text_fit(fw_buffer_text(&clean), FW_MIN(columns, p->columns - p->column));
    p->column += fw_text_width(fw_buffer_text(&clean));
    if (p->rows_left)
        fw_print_styled(style, fw_buffer_text(&clean));
    fw_buffer_free(&clean);
}

static void put(pen *p, fw_style style, const char *text) {
    put_within(p, style, text, SIZE_MAX);
}

static void pad_to(pen *p, size_t column) {
    while (p->column < FW_MIN(column, p->columns))
        put(p, FW_PLAIN, " ");
}

static void put_figure(pen *p, fw_style style, const char *text) {
    if (p->column + FIGURE > p->columns)
        return;
    pad_to(p, p->column + FIGURE - FW_MIN(strlen(text), FIGURE - 1));
    put(p, style, text);
}

static void put_name(pen *p, fw_style style, const char *name) {
    size_t width = FW_MIN(p->columns / 3, MAX_NAME);
    put_within(p, style, name, width);
    pad_to(p, width);
}

static void end_line(pen *p) {
    if (p->rows_left) {
        fw_print(p->is_screen ? "\033[K\n" : "\n");
        p->rows_left--;
    }
    p->column = 0;
}

static void put_titles(pen *p, const char *name, const char *const *figures) {
    end_line(p);
    put_name(p, FW_BOLD, name);
    for (; *figures; figures++)
        put_figure(p, FW_BOLD, *figures);
    end_line(p);
}

static fw_shown clock_of(int64_t ns) {
    fw_shown shown;
    int tenths = (int)(FW_MAX(ns, 0) / (100 * FW_MS) % 600);
    snprintf(shown.text, sizeof shown.text, "%d:%02d.%d", (int)(ns / (60 * FW_SECOND)), tenths / 10,
             tenths % 10);
    return shown;
}

static fw_shown time_of(const fw_json_value *object, const char *key) {
    return fw_show_time(fw_json_get_int(object, key));
}

static double share_of(const fw_view *view, const fw_json_value *row, const char *key) {
    return fw_json_get_double(row, key) / (double)FW_MAX(view->to_ns - view->from_ns, 1);
}

static void put_share(pen *p, const fw_view *view, const fw_json_value *row, const char *key) {
    char text[32] = "?";
    if (fw_json_is_int(fw_json_member(row, key)))
        snprintf(text, sizeof text, "%.1f%%", 100 * share_of(view, row, key));
    put_figure(p, FW_PLAIN, text);
}

static void put_bar(pen *p, double share) {
    fw_buffer bar = {0};
    put(p, FW_PLAIN, share > 0 ? "  " : "");
    fw_put_bar(&bar, share, FW_MIN(p->columns - p->column, BAR));
    put(p, FW_CYAN, fw_buffer_text(&bar));
    fw_buffer_free(&bar);
}

/* 0 if there has been none. */
static int64_t time_since_last_frame(const fw_view *view) {
    const fw_json_value *frames = fw_json_member(view->frames, "frames");
    const fw_json_value *last = fw_json_item(frames, fw_json_length(frames) - 1);
    int64_t end_ns = fw_json_get_int(last, "start_ns") + fw_json_get_int(last, "duration_ns");
    return last ? view->to_ns - end_ns : 0;
}

static void draw_heading(pen *p, const fw_view *view) {
    char text[200];
    put(p, FW_BOLD, fw_json_get_text(view->info, "process"));
    snprintf(text, sizeof text, "  %s  last %s", clock_of(view->to_ns).text,
             fw_show_time(view->to_ns - view->from_ns).text);
    put(p, FW_PLAIN, text);
    int64_t lost = fw_json_get_int(fw_json_member(view->info, "lost"), "events");
    snprintf(text, sizeof text, "  %s events LOST", fw_show_count((uint64_t)lost).text);
    put(p, FW_RED, lost ? text : "");
    int64_t stall_ns = time_since_last_frame(view);
    snprintf(text, sizeof text, "  no frame for %s", fw_show_time(stall_ns).text);
    put(p, FW_RED, stall_ns > FW_SECOND ? text : "");
    put(p, FW_YELLOW, view->has_ended ? "  ended" : "");
    end_line(p);
    const fw_json_value *frames = view->frames;
    snprintf(text, sizeof text, "%.1f frames a second, median %s, p99 %s, worst %s",
             fw_json_get_double(frames, "fps"), time_of(frames, "p50_ns").text,
             time_of(frames, "p99_ns").text, time_of(frames, "max_ns").text);
    put(p, FW_PLAIN, fw_json_get_int(frames, "count") ? text : "No frames");
    end_line(p);
}

typedef struct {
    double ns;
    fw_style style;
} graph_column;

/* Each column is a slice of the window, and shows the longest frame that touches it. */
static void fill_graph(const fw_view *view, graph_column *graph, size_t width) {
    const fw_json_value *frames = fw_json_member(view->frames, "frames"), *frame;
    double slice_ns = (double)view->window_ns / (double)width;
    for (size_t i = 0; (frame = fw_json_item(frames, i)); i++) {
        double ns = fw_json_get_double(frame, "duration_ns");
        double start_ns = fw_json_get_double(frame, "start_ns") - (double)view->from_ns;
        fw_style style = fw_json_get_bool(frame, "hitch")        ? FW_RED
                         : fw_json_get_bool(frame, "incomplete") ? FW_YELLOW
                                                                 : FW_GREEN;
        for (size_t x = (size_t)fmax(start_ns / slice_ns, 0);
             x < width && (double)x * slice_ns < start_ns + ns; x++)
            if (ns > graph[x].ns)
                graph[x] = (graph_column){ns, style};
    }
}

static void draw_graph(pen *p, const fw_view *view, size_t columns, size_t height) {
    static const char *const blocks[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char *const letters[] = {" ", "_", "_", ".", ".", ":", ":", "#", "#"};
    if (!fw_json_get_int(view->frames, "count") || columns <= AXIS + 1)
        return;
    const char *const *steps = fw_print_has_unicode() ? blocks : letters;
    graph_column graph[MAX_GRAPH] = {0};
    size_t width = FW_MIN(columns - AXIS - 1, MAX_GRAPH);
    fill_graph(view, graph, width);
    double top_ns = fmax(fw_json_get_double(view->frames, "max_ns"),
                         2 * fw_json_get_double(view->frames, "p50_ns") + 1);
    for (size_t row = height; row--;) {
        fw_shown label = fw_show_time((int64_t)(top_ns * (double)(row + 1) / (double)height));
        if (row == height - 1 || row == (height - 1) / 2) {
            pad_to(p, AXIS - FW_MIN(strlen(label.text), AXIS));
            put(p, FW_DIM, label.text);
        }
        for (size_t x = 0; x < width; x++) {
            double eighths = ceil(8 * (graph[x].ns / top_ns * (double)height - (double)row));
            if (eighths < 1)
                continue;
            pad_to(p, AXIS + 1 + x);
            put(p, graph[x].style, steps[(size_t)fmin(eighths, 8)]);
        }
        end_line(p);
    }
}

/* The row with the most `key` after `last`, which may be NULL. Equal rows keep their order. */
static const fw_json_value *next_largest(const fw_json_value *rows, const char *key,
                                         const fw_json_value *last) {
    const fw_json_value *best = NULL, *row;
    int64_t limit = last ? fw_json_get_int(last, key) : INT64_MAX;
    bool is_past = false;
    for (size_t i = 0; (row = fw_json_item(rows, i)); i++) {
        int64_t value = fw_json_get_int(row, key);
        if ((value < limit || (value == limit && is_past)) &&
            (!best || value > fw_json_get_int(best, key)))
            best = row;
        is_past |= row == last;
    }
    return best;
}

static void draw_zones(pen *p, const fw_view *view, size_t count) {
    if (count)
        put_titles(p, "Zone", (const char *[]){"Self", "Count", "Median", "Max", NULL});
    for (const fw_json_value *row = NULL;
         count-- && (row = next_largest(view->zones, "self_ns", row));) {
        char *name = fw_format("%s%s", fw_json_get_text(row, "name"),
                               fw_json_get_bool(row, "gpu") ? " (GPU)" : "");
        put_name(p, FW_PLAIN, name);
        free(name);
        put_share(p, view, row, "self_ns");
        put_figure(p, FW_PLAIN, fw_show_count((uint64_t)fw_json_get_int(row, "count")).text);
        put_figure(p, FW_PLAIN, time_of(row, "p50_ns").text);
        put_figure(p, FW_PLAIN, time_of(row, "max_ns").text);
        put_bar(p, share_of(view, row, "self_ns"));
        end_line(p);
    }
}

static void draw_threads(pen *p, const fw_view *view, size_t count) {
    if (count)
        put_titles(p, "Thread", (const char *[]){"Running", "CPU wait", "Sleeping", "I/O", NULL});
    for (const fw_json_value *row = NULL;
         count-- && (row = next_largest(view->threads, "running_ns", row));) {
        bool has_wakeups = fw_json_is_int(fw_json_member(row, "waiting_ns"));
        put_name(p, FW_PLAIN, fw_json_get_text(row, "name"));
        put_share(p, view, row, "running_ns");
        put_share(p, view, row, has_wakeups ? "waiting_ns" : "preempted_ns");
        put_share(p, view, row, "sleeping_ns");
        put_share(p, view, row, "io_ns");
        put_bar(p, share_of(view, row, "running_ns"));
        end_line(p);
    }
}

/* A cause ends with its culprit, so it is wrapped and not cut. */
static void draw_hitches(pen *p, const fw_view *view, size_t lines) {
    end_line(p);
    put(p, FW_BOLD, view->hitch_count ? "Recent hitches" : "No hitches so far");
    end_line(p);
    for (size_t i = 0; lines && i < view->hitch_count; i++) {
        const fw_seen_hitch *hitch = &view->hitches[i];
        put(p, FW_DIM, clock_of(hitch->start_ns).text);
        put_figure(p, FW_RED, fw_show_time(hitch->duration_ns).text);
        fw_buffer clean = {0};
        fw_put_clean(&clean, hitch->cause, strlen(hitch->cause), FW_TEXT_TERMINAL);
        const char *rest = fw_buffer_text(&clean);
        size_t indent = p->column + 2;
        do {
            pad_to(p, indent);
            size_t size = fw_fit_words(rest, p->columns - p->column);
            char *line = fw_format("%.*s", (int)size, rest);
            put(p, FW_PLAIN, line);
            free(line);
            end_line(p);
            rest += size + (rest[size] == ' ');
        } while (--lines && *rest);
        fw_buffer_free(&clean);
    }
}

void fw_view_draw(const fw_view *view, size_t columns, size_t rows, const char *footer) {
    enum { GRAPH, HITCHES, ZONES, THREADS, PARTS, HEADINGS = 9 };
    /* The last column and the last row's end would scroll the screen. */
    columns = FW_MAX(columns, 2) - 1;
    pen p = {rows ? columns : SIZE_MAX, rows ? rows - 1 : SIZE_MAX, .is_screen = rows != 0};
    size_t wanted[] = {8, (rows ? 2 : 1) * view->hitch_count, fw_json_length(view->zones),
                       fw_json_length(view->threads)};
    size_t given[PARTS] = {0}, room = FW_MAX(rows ? rows : PLAIN_ROWS, HEADINGS + 1) - HEADINGS;
    for (size_t turn = 0, turns = room * PARTS; room && turn < turns; turn++) {
        bool gets_one = given[turn % PARTS] < wanted[turn % PARTS];
        given[turn % PARTS] += gets_one;
        room -= gets_one;
    }
    fw_print("%s", rows ? "\033[H" : "");
    draw_heading(&p, view);
    draw_graph(&p, view, columns, given[GRAPH]);
    draw_zones(&p, view, given[ZONES]);
    draw_threads(&p, view, given[THREADS]);
    draw_hitches(&p, view, given[HITCHES]);
    if (rows) {
        fw_print("\033[J\033[%u;1H", (unsigned)rows);
        p.rows_left = 1;
    }
    if (footer)
        put(&p, FW_DIM, footer);
    if (footer && !rows)
        end_line(&p);
}
