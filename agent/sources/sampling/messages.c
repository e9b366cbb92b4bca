#include "sources/sampling/messages.h"

#include "base/text.h"

enum { HEAD_BYTES = 5 };

size_t fw_unwind_begin(fw_buffer *out, fw_unwind_kind kind) {
    fw_put_fixed(out, kind, HEAD_BYTES);
    return out->size;
}

void fw_unwind_end(fw_buffer *out, size_t begun) {
    fw_store_le(out->data + begun - 4, out->size - begun, 4);
}

bool fw_unwind_next(fw_reader *in, fw_unwind_kind *kind, fw_reader *body) {
    fw_reader ahead = *in;
    *kind = (fw_unwind_kind)fw_read_fixed(&ahead, 1);
    size_t size = fw_read_fixed(&ahead, 4);
    in->failed |= size > FW_MAX_UNWIND_MESSAGE_BYTES;
    const uint8_t *bytes = fw_read_bytes(&ahead, size);
    if (in->failed || !bytes)
        return false;
    *body = fw_reader_of(bytes, size);
    *in = ahead;
    return true;
}

static void put_text(fw_buffer *out, const char *text) {
    fw_put_bytes(out, text, strnlen(text, FW_MAX_TEXT_BYTES));
    fw_put_u8(out, 0);
}

static const char *read_text(fw_reader *r) {
    const char *text = (const char *)r->data + r->pos;
    return fw_read_bytes(r, strnlen(text, fw_reader_left(r)) + 1) ? text : "";
}

void fw_put_mapping(fw_buffer *out, fw_unwind_kind kind, const fw_area *mapping) {
    size_t begun = fw_unwind_begin(out, kind);
    fw_put_varint(out, mapping->start);
    fw_put_varint(out, mapping->end);
    fw_put_varint(out, mapping->offset);
    fw_put_varint(out, mapping->inode);
    put_text(out, mapping->path);
    fw_unwind_end(out, begun);
}

bool fw_read_mapping(fw_reader body, fw_area *mapping) {
    mapping->start = fw_read_varint(&body);
    mapping->end = fw_read_varint(&body);
    mapping->offset = fw_read_varint(&body);
    mapping->inode = fw_read_varint(&body);
    mapping->path = read_text(&body);
    return !body.failed;
}

bool fw_mapping_of_record(fw_reader body, fw_area *mapping) {
    fw_read_bytes(&body, 8); /* The pid and the tid. */
    mapping->start = fw_read_fixed(&body, 8);
    mapping->end = mapping->start + fw_read_fixed(&body, 8);
    mapping->offset = fw_read_fixed(&body, 8);
    fw_read_bytes(&body, 8); /* The device. */
    mapping->inode = fw_read_fixed(&body, 8);
    fw_read_bytes(&body, 16); /* The inode's generation, the protection and the flags. */
    mapping->path = read_text(&body);
    return !body.failed;
}

bool fw_mapping_is_of_file(const fw_area *mapping) {
    const char *path = mapping->path;
    return path[0] == '/' && !fw_starts_with(path, "//") && !fw_starts_with(path, "/memfd:") &&
           !fw_starts_with(path, "/dev/zero");
}

size_t fw_mapping_path_length(const fw_area *mapping) {
    static const char mark[] = " (deleted)";
    size_t length = strlen(mapping->path), without = length - FW_MIN(length, strlen(mark));
    return strcmp(mapping->path + without, mark) == 0 ? without : length;
}

void fw_put_unwound_symbol(fw_buffer *out, const fw_symbol_def *symbol) {
    size_t begun = fw_unwind_begin(out, FW_UNWIND_SYMBOL);
    fw_put_varint(out, symbol->offset);
    put_text(out, symbol->function);
    put_text(out, symbol->module);
    put_text(out, symbol->build_id);
    fw_unwind_end(out, begun);
}

static bool read_symbol(fw_unwind_answers *answers, fw_reader body) {
    fw_symbol_def symbol = {.offset = fw_read_varint(&body)};
    symbol.function = read_text(&body);
    symbol.module = read_text(&body);
    symbol.build_id = read_text(&body);
    if (body.failed || answers->symbols.count == FW_MAX_ID)
        return false;
    FW_PUSH(answers->symbols, fw_board_symbol(answers->board, &symbol));
    return true;
}

static bool read_stack(fw_unwind_answers *answers, fw_reader body, fw_event *event) {
    event->flags = fw_read_up_to(&body, 1) ? FW_FLAG_INCOMPLETE : 0;
    event->stack = answers->stack;
    for (event->stack_depth = 0; fw_reader_left(&body);) {
        uint64_t number = fw_read_varint(&body);
        if (number >= answers->symbols.count || event->stack_depth == FW_MAX_STACK_FRAMES)
            return false;
        answers->stack[event->stack_depth++] = answers->symbols.items[number];
    }
    return !body.failed;
}

bool fw_unwind_next_stack(fw_unwind_answers *answers, fw_reader *in, fw_event *event) {
    fw_unwind_kind kind;
    for (fw_reader body; fw_unwind_next(in, &kind, &body);) {
        if (kind == FW_UNWIND_STACK && read_stack(answers, body, event))
            return true;
        in->failed = kind != FW_UNWIND_SYMBOL || !read_symbol(answers, body);
    }
    return false;
}
