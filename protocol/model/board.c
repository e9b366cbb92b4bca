#include "model/board.h"

#include <stdarg.h>
#include <stdio.h>

#include "model/limits.h"

enum { MAX_NOTICES = 200 };

void fw_board_free(fw_board *board) {
    fw_map_free(&board->descriptions);
    fw_map_free(&board->named_tracks);
    fw_map_free(&board->symbols);
    fw_map_free(&board->notices);
}

static uint64_t content_key(const fw_description_def *description) {
    uint64_t key = (uint64_t)description->line << 32 | description->color;
    key = fw_hash_text(fw_hash_number(key, description->flags), description->name);
    return fw_hash_text(fw_hash_text(key, description->file), description->category);
}

uint32_t fw_board_describe(fw_board *board, const fw_description_def *description) {
    static const fw_description_def overflow = {.name = "(too many names)"};
    uint64_t key = content_key(description);
    uint32_t id = (uint32_t)fw_map_number(&board->descriptions, key);
    if (!id && board->descriptions.count >= FW_MAX_DESCRIPTIONS - 1) {
        description = &overflow;
        key = content_key(description);
        id = (uint32_t)fw_map_number(&board->descriptions, key);
        if (!id)
            fw_board_warn(board,
                          "more than %d distinct names: later ones are recorded as '%s'; put what "
                          "varies in a tag instead of the name",
                          FW_MAX_DESCRIPTIONS - 1, overflow.name);
    }
    if (id)
        return id;
    fw_definition definition = {FW_DEFINE_DESCRIPTION, .description = *description};
    definition.description.id = id = (uint32_t)board->descriptions.count + 1;
    fw_map_set_number(&board->descriptions, key, id);
    fw_sink_define(board->sink, &definition);
    return id;
}

uint32_t fw_board_key(fw_board *board, const char *name) {
    return fw_board_describe(board,
                             &(fw_description_def){.name = name, .flags = FW_DESCRIPTION_KEY});
}

uint64_t fw_symbol_key(const fw_symbol_def *symbol) {
    uint64_t key = fw_hash_text(symbol->offset, symbol->function);
    return fw_hash_text(fw_hash_text(key, symbol->module), symbol->build_id);
}

uint32_t fw_board_symbol(fw_board *board, const fw_symbol_def *symbol) {
    uint64_t key = fw_symbol_key(symbol);
    uint32_t id = (uint32_t)fw_map_number(&board->symbols, key);
    if (id || board->symbols.count == FW_MAX_ID)
        return id;
    fw_definition definition = {FW_DEFINE_SYMBOL, .symbol = *symbol};
    definition.symbol.id = (uint32_t)board->symbols.count + 1;
    fw_map_set_number(&board->symbols, key, definition.symbol.id);
    fw_sink_define(board->sink, &definition);
    return definition.symbol.id;
}

uint32_t fw_board_add_track(fw_board *board, const fw_track_def *track) {
    if (board->last_track == FW_MAX_ID)
        return 0;
    fw_definition definition = {FW_DEFINE_TRACK, .track = *track};
    definition.track.id = ++board->last_track;
    fw_sink_define(board->sink, &definition);
    return board->last_track;
}

uint32_t fw_board_named_track(fw_board *board, const fw_track_def *track) {
    uint64_t key = fw_hash_text((uint64_t)track->kind << 32 | track->process, track->name);
    uint32_t id = (uint32_t)fw_map_number(&board->named_tracks, key);
    if (!id) {
        id = fw_board_add_track(board, track);
        fw_map_set_number(&board->named_tracks, key, id);
    }
    return id;
}

void fw_board_meta(fw_board *board, const char *key, const char *value) {
    fw_sink_define(board->sink, &(fw_definition){FW_DEFINE_META, .meta = {key, value}});
}

static void add_notice(fw_board *board, fw_notice_def notice, const char *format, va_list args) {
    char text[1024];
    vsnprintf(text, sizeof text, format, args);
    uint64_t key = fw_hash_text(0, text);
    bool is_first_damage = notice.is_damage && !board->has_damage;
    board->has_damage |= notice.is_damage;
    if (!is_first_damage &&
        (fw_map_number(&board->notices, key) || board->notices.count > MAX_NOTICES))
        return;
    fw_map_set_number(&board->notices, key, 1);
    notice.text = text;
    if (board->notices.count > MAX_NOTICES && !is_first_damage)
        notice = (fw_notice_def){"there were more warnings than are kept", true};
    fw_definition definition = {FW_DEFINE_NOTICE, .notice = notice};
    fw_sink_define(board->sink, &definition);
    if (board->on_notice)
        board->on_notice(board->context, &definition.notice);
}

void fw_board_note(fw_board *board, const char *format, ...) {
    va_list args;
    va_start(args, format);
    add_notice(board, (fw_notice_def){0}, format, args);
    va_end(args);
}

void fw_board_warn(fw_board *board, const char *format, ...) {
    va_list args;
    va_start(args, format);
    add_notice(board, (fw_notice_def){.is_warning = true}, format, args);
    va_end(args);
}

void fw_board_damage(fw_board *board, const char *format, ...) {
    va_list args;
    va_start(args, format);
    add_notice(board, (fw_notice_def){.is_warning = true, .is_damage = true}, format, args);
    va_end(args);
}
