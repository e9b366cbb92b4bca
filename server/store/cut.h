/* Writes a stretch of a capture into another. Whole blocks are copied without being decoded. */
#pragma once
#include "store/contents.h"
#include "store/output.h"
#include "store/writer.h"

typedef struct {
    /* Keeps what ends at or after the one and starts before the other; INT64_MIN and INT64_MAX
     * leave it open. Spans that go on past `to_ns` end there, unfinished. */
    int64_t from_ns, to_ns;
    bool end_streams; /* Those that go on end here. */
    /* For a merge: the first stream gets this clock offset, and the others keep their distance. */
    bool is_moved;
    int64_t offset_ns;
    const char *host;        /* Optional: for a stream that names none. */
    const char *host_suffix; /* Optional. */
} fw_cut;

bool fw_copy_streams(fw_capture *capture, const fw_cut *cut, fw_writer *writer,
                     const fw_output *output, fw_error *err);
/* As a capture of its own, which starts at `from_ns` if that is given. Takes over `fd`. */
bool fw_cut_capture(fw_capture *capture, const fw_cut *cut, int fd, const fw_output *output,
                    fw_error *err);
