/* Turns a trace's lines into zones and GPU spans, with the links between them. */
#pragma once
#include "base/sorter.h"
#include "formats/common/import.h"

enum { FW_CODEXL_MAX_TIMED_CALLS = 1 << 20, FW_CODEXL_MAX_TRACKS = 1 << 14 };

typedef struct {
    fw_import *import;
    uint32_t process;
    bool is_dx12;
    bool has_bare_names; /* The writer put "Vulkan_" before names that had none. */
    bool has_calls, has_work, has_raw_clock, has_hang;
    int64_t first_submit_ns, first_work_ns, least_shift_ns, end_ns;
    uint64_t backward;
    FW_ARRAY(struct fw_codexl_call {
        int64_t start_ns;
        uint32_t thread;
    })
    timed;
    fw_map samples; /* Places in `timed`, from 1. */
    fw_map queues;
    fw_sorter *work; /* GPU lines wait here until their clock is placed. */
    fw_buffer copy;
} fw_codexl_spans;

void fw_codexl_spans_start(fw_codexl_spans *spans, fw_import *import);

/* These change `text`. They give false for a line that they cannot use. */
bool fw_codexl_add_call(fw_codexl_spans *spans, fw_thread *thread, char *text);
bool fw_codexl_add_work(fw_codexl_spans *spans, char *text);
/* `text` is the two words that begin the queue's lines, then its name. */
void fw_codexl_name_queue(fw_codexl_spans *spans, char *text);

/* Gives the GPU's spans and the frame, and frees all. */
bool fw_codexl_spans_finish(fw_codexl_spans *spans, fw_error *err);
