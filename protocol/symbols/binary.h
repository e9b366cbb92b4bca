/* An executable, a library or a file of debug symbols. Addresses are the file's own, as `nm` and
 * `addr2line` have them. Only this folder knows libelf and libdw. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct fw_binary fw_binary;

/* Takes over `fd`, which may be -1. What is not ELF gives a binary that has only its path. */
fw_binary *fw_binary_open(int fd, const char *path);
void fw_binary_close(fw_binary *binary);

const char *fw_binary_path(const fw_binary *binary);
/* In hexadecimal; empty if it has none. */
const char *fw_binary_build_id(const fw_binary *binary);
/* Whether it names more than the functions that it exports. */
bool fw_binary_has_all_names(const fw_binary *binary);

/* The demangled name of the function that holds `address`, which the caller frees; NULL if it has
 * none. `start` is where the function begins, or `address` if not even that is known. */
char *fw_binary_function(fw_binary *binary, uint64_t address, uint64_t *start);

/* The rest is for unwinding. */

typedef struct {
    size_t word_bytes;  /* 0 if it is not ELF. */
    uint64_t low, high; /* What it takes up once loaded. */
    uint64_t identity;  /* Differs from that of every other binary that was opened. */
} fw_binary_layout;

const fw_binary_layout *fw_binary_layout_of(const fw_binary *binary);
/* The address of the code that is mapped from this offset in the file. */
uint64_t fw_binary_address_of(const fw_binary *binary, uint64_t file_offset);
/* Whether this is code that has no caller: a program's or a thread's entry. */
bool fw_binary_is_outermost(fw_binary *binary, uint64_t address);
/* A further reference, for elf_end(). */
struct Elf *fw_binary_share(fw_binary *binary);
