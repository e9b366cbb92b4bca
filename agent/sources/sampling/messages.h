/* What the agent and its unwinder say to each other, over a socket. Both are the same program, so
 * there are no versions. A message is a kind, a 32-bit size and a body; numbers are varints. */
#pragma once
#include "base/buffer.h"
#include "base/reader.h"
#include "model/board.h"
#include "model/limits.h"
#include "system/maps.h"

typedef enum {
    /* To the unwinder. */
    FW_UNWIND_PROCESS,   /* pid, tid: what the next messages are about. */
    FW_UNWIND_FORGET,    /* The process has gone, or its code will be listed anew. */
    FW_UNWIND_MAP,       /* An area of code. */
    FW_UNWIND_MAP_GIVEN, /* The same, with the next descriptor that came with the messages. */
    FW_UNWIND_SAMPLE,    /* 1 if it was in the kernel; a fw_sample's state. */
    /* From it. */
    FW_UNWIND_SYMBOL, /* offset, function, module, build id. They are numbered from 0. */
    FW_UNWIND_STACK,  /* For each sample: 1 if it is incomplete; its symbols. */
} fw_unwind_kind;

enum { FW_MAX_UNWIND_MESSAGE_BYTES = 1 << 17, FW_MAX_GIVEN_FILES = 64 };

/* Returns what fw_unwind_end() takes. */
size_t fw_unwind_begin(fw_buffer *out, fw_unwind_kind kind);
void fw_unwind_end(fw_buffer *out, size_t begun);
/* False if no whole message is left. One that is too large sets `failed`. */
bool fw_unwind_next(fw_reader *in, fw_unwind_kind *kind, fw_reader *body);

void fw_put_mapping(fw_buffer *out, fw_unwind_kind kind, const fw_area *mapping);
bool fw_read_mapping(fw_reader body, fw_area *mapping);
/* From the body of perf's MMAP2. */
bool fw_mapping_of_record(fw_reader body, fw_area *mapping);
bool fw_mapping_is_of_file(const fw_area *mapping);
/* The length of the path without the mark that the kernel puts after a deleted file's. */
size_t fw_mapping_path_length(const fw_area *mapping);

void fw_put_unwound_symbol(fw_buffer *out, const fw_symbol_def *symbol);

/* Reads an unwinder's answers. It has read the game's files, so it is trusted no more than they. */
typedef struct {
    fw_board *board;
    FW_ARRAY(uint32_t) symbols; /* The board's id for each of the unwinder's. */
    uint32_t stack[FW_MAX_STACK_FRAMES];
} fw_unwind_answers;

/* Gives `event` the next stack and its flag. False if none is whole yet, or if `in` has failed. */
bool fw_unwind_next_stack(fw_unwind_answers *answers, fw_reader *in, fw_event *event);
