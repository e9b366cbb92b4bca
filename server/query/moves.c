#include "query/moves.h"

#include "base/heap.h"

static uint32_t number_of(const fw_tables *tables, const fw_stream *stream, uint32_t id) {
    return id ? (uint32_t)fw_thread_of(tables, &stream->ids, id)->number : 0;
}

size_t fw_moves_of(const fw_tables *tables, const fw_stream *stream, const fw_block *block,
                   const fw_move_filter *filter, fw_move *moves) {
    size_t count = 0;
    fw_block_cursor cursor;
    fw_block_cursor_start(&cursor, block);
    fw_event event;
    for (uint32_t i = 0; i < block->count; i++) {
        if (!fw_token_has_payload(block->tokens[i]))
            continue;
        if (!fw_block_payload_event(&cursor, i, &event))
            break;
        int64_t time_ns = fw_capture_time(stream, event.time_ns);
        bool is_switch = event.kind == FW_EVENT_SWITCH;
        if ((!is_switch && event.kind != FW_EVENT_WAKEUP) || time_ns < filter->from_ns ||
            time_ns >= filter->to_ns)
            continue;
        uint32_t thread = number_of(tables, stream, event.thread);
        uint32_t other =
            event.flags & FW_FLAG_UNSURE ? 0 : number_of(tables, stream, event.other_thread);
        fw_move *move = &moves[count];
        *move = (fw_move){time_ns,
                          event.duration_ns,
                          thread,
                          other,
                          2 * i,
                          .kind = is_switch ? FW_MOVE_LEAVES : FW_MOVE_WOKEN,
                          .state = (uint8_t)event.state,
                          .by_interrupt = event.flags & FW_FLAG_INTERRUPT,
                          .other_comes = is_switch && filter->threads[other]};
        count += filter->threads[thread] || move->other_comes;
        if (!filter->threads[thread])
            *move = fw_coming_after(move);
    }
    return count;
}

typedef struct {
    fw_move move;
    fw_move_origin origin; /* Its `stream` is NULL if none has been found. */
    uint64_t offset;       /* Of its block. */
} found_move;

typedef struct {
    found_move last[FW_MOVE_KINDS];
} history;

/* The numbers of the wanted threads that a summary names. */
typedef FW_ARRAY(size_t) cast;

typedef struct {
    const fw_stream *stream;
    fw_entry entry;
    cast *threads; /* Those of the page above it; NULL if it may hold any. */
} lead;

/* Goes back through the index, latest entry first, and passes over the pages that name no thread
 * that is still sought. So a thread that has slept for an hour costs little. */
typedef struct {
    fw_query_context *context;
    fw_move_filter wanted;
    fw_map histories; /* By thread number. */
    fw_heap leads;
    FW_ARRAY(cast *) casts;
    fw_entries children;
    fw_block block;
    FW_ARRAY(fw_move) moves;
} search;

static int by_time(const void *first, const void *second) {
    const found_move *a = first, *b = second;
    if (a->move.time_ns != b->move.time_ns)
        return FW_ORDER(a->move.time_ns, b->move.time_ns);
    return a->offset != b->offset ? FW_ORDER(a->offset, b->offset)
                                  : FW_ORDER(a->move.place, b->move.place);
}

static void note_move(search *s, const found_move *found) {
    history *known = fw_map_entry(&s->histories, found->move.thread, sizeof *known);
    found_move *last = &known->last[found->move.kind];
    if (!last->origin.stream || by_time(last, found) < 0)
        *last = *found;
}

static bool is_settled(const search *s, size_t thread, int64_t unread_up_to_ns) {
    const history *known = fw_map_pointer(&s->histories, thread);
    for (size_t kind = 0; known && kind < FW_MOVE_WOKEN; kind++) {
        const found_move *last = &known->last[kind];
        if (last->origin.stream && last->move.time_ns - FW_MOVE_RACE_NS > unread_up_to_ns)
            return true;
    }
    return false;
}

/* Leads come latest first, so a settled thread can be dropped for good. */
static bool any_is_sought(const search *s, cast *threads, int64_t unread_up_to_ns) {
    while (threads && threads->count &&
           is_settled(s, threads->items[threads->count - 1], unread_up_to_ns))
        threads->count--;
    return !threads || threads->count;
}

static cast *cast_of(search *s, const fw_stream *stream, const fw_summary *summary) {
    cast *threads = fw_alloc(sizeof *threads);
    FW_PUSH(s->casts, threads);
    FW_MAP_EACH(slot, &summary->threads) {
        size_t number =
            fw_thread_of(&s->context->capture->tables, &stream->ids, (uint32_t)slot->key)->number;
        if (s->wanted.threads[number])
            FW_PUSH(*threads, number);
    }
    return threads;
}

static void add_leads(search *s, const fw_stream *stream, const fw_entries *entries,
                      cast *threads) {
    fw_walk_filter filter = fw_move_entries(&s->wanted);
    for (size_t i = 0; i < entries->count; i++) {
        if (!fw_entry_passes(stream, &entries->items[i], &filter))
            continue;
        lead *added = fw_alloc(sizeof *added);
        *added = (lead){stream, entries->items[i], threads};
        fw_heap_push(&s->leads, -fw_capture_time(stream, added->entry.last_ns), 0, added);
    }
}

static void open_page(search *s, const lead *page, int64_t last_ns) {
    fw_capture *capture = s->context->capture;
    fw_summary summary = {0};
    cast *threads = fw_capture_summary(capture, &page->entry, FW_SUMMARY_THREADS, &summary)
                        ? cast_of(s, page->stream, &summary)
                        : page->threads;
    fw_summary_free(&summary);
    if (!any_is_sought(s, threads, last_ns))
        return;
    fw_capture_children(capture, page->stream, &page->entry, &s->children);
    add_leads(s, page->stream, &s->children, threads);
}

static bool read_block(search *s, const lead *block) {
    fw_capture *capture = s->context->capture;
    if (!fw_capture_block(capture, block->stream, &block->entry, &s->block))
        return false;
    FW_RESERVE(s->moves, s->block.count);
    s->moves.count =
        fw_moves_of(&capture->tables, block->stream, &s->block, &s->wanted, s->moves.items);
    fw_move_origin origin = fw_move_origin_of(block->stream, &block->entry);
    for (size_t i = 0; i < s->moves.count; i++) {
        fw_move *move = &s->moves.items[i];
        if (move->other_comes)
            note_move(s, &(found_move){fw_coming_after(move), origin, block->entry.offset});
        move->other_comes = false;
        note_move(s, &(found_move){*move, origin, block->entry.offset});
    }
    return true;
}

static void follow(search *s, const lead *next, fw_gap_map *gaps) {
    int64_t last_ns = fw_capture_time(next->stream, next->entry.last_ns);
    if (!any_is_sought(s, next->threads, last_ns) || !fw_query_reached(s->context, &next->entry))
        return;
    if (next->entry.level)
        open_page(s, next, last_ns);
    else if (!read_block(s, next))
        fw_gap_map_add(gaps, fw_capture_time(next->stream, next->entry.first_ns), last_ns);
}

void fw_last_moves(fw_query_context *context, const bool *threads, int64_t time_ns,
                   fw_gap_map *gaps, fw_move_taker *take, void *take_context) {
    const fw_capture *capture = context->capture;
    search s = {context, {threads, INT64_MIN, time_ns}};
    for (size_t i = 0; i < capture->streams.count; i++) {
        const fw_stream *stream = &capture->streams.items[i];
        for (size_t level = 0; level < FW_INDEX_LEVELS; level++)
            add_leads(&s, stream, &stream->index->levels[level],
                      level ? NULL : cast_of(&s, stream, &stream->index->summary));
    }
    for (lead *next; (next = fw_heap_pop(&s.leads)); free(next))
        follow(&s, next, gaps);
    FW_MAP_EACH(slot, &s.histories) {
        found_move *last = ((history *)slot->pointer)->last;
        qsort(last, FW_MOVE_KINDS, sizeof *last, by_time);
        for (size_t i = 0; i < FW_MOVE_KINDS; i++)
            if (last[i].origin.stream)
                take(take_context, &last[i].origin, &last[i].move, 1);
    }
    for (size_t i = 0; i < s.casts.count; i++) {
        free(s.casts.items[i]->items);
        free(s.casts.items[i]);
    }
    free(s.casts.items);
    free(s.leads.items);
    free(s.children.items);
    free(s.moves.items);
    fw_block_free(&s.block);
    fw_map_free_all(&s.histories);
}
