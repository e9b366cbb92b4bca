/* The bytes of a file that is being imported, unpacked, through a window that holds only what was
 * asked for. An input that fails just ends, with `trouble` set, so an importer keeps what it has.
 */
#pragma once
#include "base/error.h"
#include "formats/common/unpack.h"

enum { FW_MAX_PACKINGS = 4, FW_MAX_LINE_BYTES = 1 << 20 };
#define FW_MAX_UNPACKED_BYTES (UINT64_C(256) << 30)

typedef struct fw_input fw_input;

/* Zeroed, it is fine. */
typedef struct {
    const char *scratch_directory; /* NULL for the system's. */
    /* `total` is 0 if it is not known. False ends the input. */
    bool (*progress)(void *context, uint64_t done, uint64_t total);
    void *context;
} fw_input_options;

/* A file or a pipe, from its start. `fd` is borrowed. */
fw_input *fw_input_of_file(int fd, const fw_input_options *options);
/* Of a copy of the bytes. */
fw_input *fw_input_of_bytes(const void *bytes, size_t size);
/* Takes over `input`, and gives what is inside any compression, without a byte order mark. */
fw_input *fw_input_unwrap(fw_input *input);
/* The stream that begins where `outer` is now. `outer` is borrowed, and learns of any trouble. */
fw_input *fw_input_unpack(fw_input *outer, fw_packing packing);
void fw_input_free(fw_input *input);

const char *fw_input_scratch_directory(const fw_input *input);

/* Why it ended before its real end; NULL if it has not. */
const char *fw_input_trouble(const fw_input *input);
/* Whether that was no fault of the bytes: a read or a write failed, or it was cancelled. */
bool fw_input_has_failed(const fw_input *input);

/* What these give is valid until the next call on the input. */

/* Consumes nothing. Gives at least `wanted` bytes, unless it ends first, and often many more. The
 * caller has checked `wanted` against a limit. */
fw_reader fw_input_peek(fw_input *input, size_t wanted);
/* NULL, with nothing consumed, if fewer remain. */
const uint8_t *fw_input_take(fw_input *input, size_t count);
/* False if it ended first. */
bool fw_input_skip(fw_input *input, uint64_t count);
/* How much has been consumed. */
uint64_t fw_input_offset(const fw_input *input);

typedef struct {
    char *text; /* Has a NUL in place of its LF or CRLF. The caller may change it. */
    size_t size;
    bool is_whole; /* False if the input ends inside it, or it was cut at FW_MAX_LINE_BYTES. */
} fw_line;

/* False at the end. */
bool fw_input_line(fw_input *input, fw_line *line);

/* Switches to reading by offset, counted from here, and gives the size. What is not a plain file is
 * first copied to a temporary one. Only fw_input_read_at() may read it afterward. */
uint64_t fw_input_make_seekable(fw_input *input);
/* Gives the number of bytes read, which is short only at the end. */
size_t fw_input_read_at(fw_input *input, void *out, size_t size, uint64_t offset);
/* Consumes the rest, and writes it to `fd`. */
void fw_input_copy(fw_input *input, int fd);
