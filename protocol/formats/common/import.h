/* What an importer has to hand: the file's bytes, and a sink with its tables. */
#pragma once
#include "formats/common/input.h"
#include "model/threads.h"

typedef struct {
    fw_input *input;
    fw_sink *sink;
    fw_board board;
    fw_thread_table threads;
    const char *format;
    bool has_begun;
    int64_t origin_ns;
    int64_t end_ns; /* The importer moves this on to its latest event. */
} fw_import;

enum { FW_PROBE_BYTES = 64 << 10, FW_MAX_SECOND_FRAMES = 24 * 3600 };

typedef struct {
    const char *name;  /* As `info` gives it. */
    const char *title; /* For people. */
    /* Gets the first FW_PROBE_BYTES, or all of a shorter file. */
    bool (*probe)(fw_reader head);
    /* Fails only if nothing of the file can be used. Otherwise it gives what is whole, and tells
     * fw_board_damage() of the rest. */
    bool (*read)(fw_import *import, fw_error *err);
} fw_importer;

/* Starts the stream, before anything is given to the sink or the tables. `info->format` is set
 * here. Times stay on the file's own clock, and `origin_ns` is the one that readers show as 0. */
void fw_import_begin(fw_import *import, const fw_stream_info *info);

/* For a trace that has no frames: cuts it, up to `end_ns`, into seconds. The last may be short. */
void fw_import_add_seconds(fw_import *import);

/* Reads all of `input` into `sink`, from its start to its finish. On failure, what the sink got is
 * to be thrown away. */
bool fw_import_run(const fw_importer *importer, fw_input *input, fw_sink *sink, fw_error *err);
