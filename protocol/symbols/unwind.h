/* The code that one process has mapped, and the unwinding of copies of its threads' stacks by the
 * tables that exceptions use. It needs no frame pointers, and never touches the process. */
#pragma once
#include "model/limits.h"
#include "symbols/binary.h"

typedef struct fw_address_space fw_address_space;

fw_address_space *fw_address_space_new(void);
void fw_address_space_free(fw_address_space *space);

/* Replaces whatever was there. `binary` is borrowed, and is NULL for generated code. */
void fw_address_space_map(fw_address_space *space, uint64_t start, uint64_t end,
                          uint64_t file_offset, fw_binary *binary);
bool fw_address_space_uses(const fw_address_space *space, const fw_binary *binary);

enum { FW_MAX_REGISTERS = 32 };

typedef struct {
    size_t word_bytes;
    uint64_t pc, sp;
    uint64_t registers[FW_MAX_REGISTERS]; /* By DWARF's numbers. */
    size_t register_count;
    const uint8_t *bytes; /* From `sp` up. */
    size_t size;
} fw_stack_copy;

typedef struct {
    fw_binary *binary; /* NULL for generated code. */
    uint64_t address;  /* In the binary. For a caller, it lies inside the call. */
} fw_code_place;

typedef struct {
    fw_code_place frames[FW_MAX_STACK_FRAMES]; /* Innermost first. */
    size_t depth;
    bool is_complete;
} fw_unwound;

/* The stack is cut before the first address that is not in code, which may be the very first. */
void fw_unwind(fw_address_space *space, const fw_stack_copy *stack, fw_unwound *out);
