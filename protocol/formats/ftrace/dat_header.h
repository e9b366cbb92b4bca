/* All of trace.dat, versions 6 and 7, that is not events. libtracecmd is not used: it cannot open
 * gpuvis's files, or those compressed with zlib. */
#pragma once
#include "formats/common/input.h"
#include "formats/ftrace/dat_clock.h"
#include "formats/ftrace/records.h"

#define FW_DAT_MAGIC "\x17\x08\x44tracing"

enum { FW_DAT_MAX_PART_BYTES = 64 << 20, FW_DAT_MAX_STREAMS = 16384 };

/* One CPU's pages in one instance, or a latency tracer's text. */
typedef struct {
    uint64_t offset, size;
    uint32_t instance, cpu, page_bytes;
    bool is_packed, is_text;
} fw_dat_stream;

typedef struct {
    fw_input *input;
    uint64_t size;
    unsigned version;
    bool is_big_endian;
    fw_packing packing;
    uint32_t page_bytes, cpus, instances;

    fw_ftrace_formats *formats;
    fw_buffer comms, tgids; /* Lines of "tid name" and of "tid tgid". */
    char uname[256], clock_name[32];
    fw_dat_clock clock;
    bool has_date;
    FW_ARRAY(fw_dat_stream) streams;
    fw_error damage; /* The first that was met. */
} fw_dat;

/* Free it even if this fails. */
bool fw_dat_open(fw_dat *dat, fw_input *input, fw_error *err);
void fw_dat_free(fw_dat *dat);
void fw_dat_note_damage(fw_dat *dat, const char *format, ...) FW_PRINTF(2, 3);

/* A place in a seekable input. A read past its end sets `failed` for good, and gives zeros. */
typedef struct {
    fw_input *input;
    uint64_t at, end;
    bool is_big_endian, failed;
} fw_dat_cursor;

fw_dat_cursor fw_dat_cursor_at(const fw_dat *dat, uint64_t offset);
uint64_t fw_dat_number(fw_dat_cursor *cursor, size_t width);
/* Appends them to `out`, or with NULL skips them. */
bool fw_dat_bytes(fw_dat_cursor *cursor, uint64_t size, fw_buffer *out);
/* What fits of a text that ends with a NUL. */
void fw_dat_text(fw_dat_cursor *cursor, char *out, size_t capacity);
/* Reads a packed size, an unpacked size and the bytes, and replaces `out`. If only the bytes are
 * at fault it gives false with the cursor sound. */
bool fw_dat_unpack(const fw_dat *dat, fw_dat_cursor *cursor, fw_buffer *out);

bool fw_dat_probe(fw_reader head);
