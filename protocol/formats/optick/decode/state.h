/* What the parts of the decoder share. Each record's reader starts after the board id, if there is
 * one, and sets `failed` on damage. */
#pragma once
#include "formats/common/ordering.h"
#include "formats/optick/decode/board.h"
#include "formats/optick/decoder.h"

enum { FW_OPTICK_MAX_MODULES = 8192 };

typedef struct {
    uint64_t base, size;
    char *path;
} fw_optick_module;

/* What lasts from a board to the next, or to a Null. */
typedef struct {
    bool is_open, has_frame_lists, has_block_frames;
    fw_optick_board board;
    uint32_t process;
    fw_optick_span extent;              /* Of all that it has given. */
    FW_ARRAY(fw_optick_module) modules; /* In order of address. */
    fw_map symbols;                     /* By address. */
    fw_map namesakes;                   /* How many tracks of each key it has used. */
} fw_optick_capture;

typedef struct {
    char *name;
    fw_buffer data;
} fw_optick_attachment;

struct fw_optick_decoder {
    fw_import *import;
    fw_ordering *ordering;
    fw_optick_clock clock;
    fw_optick_capture capture;
    uint32_t captures;
    char platform[64], host[256];
    uint32_t unnamed_game, unknown_process; /* Stand-ins; 0 until they are needed. */
    fw_map threads;                         /* The newest holder of each tid. */
    fw_map tracks;                          /* Of storages and fibers. */
    bool has_paused;
    int64_t paused_ns; /* Where the latest capture ended. */

    /* These last for one fw_optick_decode(). */
    fw_optick_result result;
    fw_stream_info info;
    FW_ARRAY(fw_optick_span) slices;
    FW_ARRAY(fw_optick_attachment) attachments; /* They wait for their board. */
    size_t attached_bytes;
    fw_map cpus, gpu_queues, last_calls;
    fw_buffer deferred;
    uint64_t timeless; /* Zones and tags. */
};

/* What needs time order, or all the threads' lifetimes, is deferred. It begins with one of these.
 */
typedef enum {
    FW_OPTICK_LATER_GPU_ZONE,
    FW_OPTICK_LATER_GPU_TAG,
    FW_OPTICK_LATER_FIBER,
    FW_OPTICK_LATER_SWITCH,
    FW_OPTICK_LATER_SYSCALL,
    FW_OPTICK_LATER_STACK,
} fw_optick_later_kind;

typedef struct {
    fw_optick_later_kind kind;
    uint32_t capture, track, description, cpu, flags;
    uint64_t tid, other; /* `other` is the incoming thread, or the call's id. */
    int64_t duration_ns;
    fw_thread_state state;
    fw_value value; /* Its text, or a stack's symbols, follow. */
} fw_optick_later;

/* decoder.c */
void fw_optick_reach(fw_optick_decoder *self, fw_optick_span span);
void fw_optick_defer(fw_optick_decoder *self, int64_t time_ns, fw_optick_later later,
                     const void *more, size_t size);

/* tables.c */
void fw_optick_add_processes(fw_optick_decoder *self);
/* Adds the threads that had no zones. */
void fw_optick_add_quiet_threads(fw_optick_decoder *self);
void fw_optick_release_threads(fw_optick_decoder *self);
/* These give a row that has its track, or fail `in`. `time_ns` is that of its first event. */
fw_optick_row *fw_optick_thread_row(fw_optick_decoder *self, fw_optick_fields *in,
                                    uint32_t position, int64_t time_ns);
fw_optick_row *fw_optick_fiber_row(fw_optick_decoder *self, fw_optick_fields *in,
                                   uint32_t position);
/* NULL for idle. */
fw_thread *fw_optick_thread_at(fw_optick_decoder *self, uint64_t tid, int64_t time_ns);
/* These read a position in the description table. The first gives 0 for "none". */
uint32_t fw_optick_read_name(fw_optick_decoder *self, fw_optick_fields *in);
uint32_t fw_optick_read_key(fw_optick_decoder *self, fw_optick_fields *in);

/* zones.c */
void fw_optick_read_block(fw_optick_decoder *self, fw_optick_fields *in);
void fw_optick_read_frames(fw_optick_decoder *self, fw_optick_fields *in);
void fw_optick_read_tags(fw_optick_decoder *self, fw_optick_fields *in);
void fw_optick_read_fiber_sync(fw_optick_decoder *self, fw_optick_fields *in);

/* gpu.c */
void fw_optick_take_gpu(fw_optick_decoder *self, int64_t time_ns, const fw_optick_later *later,
                        fw_reader text);
void fw_optick_finish_gpu(fw_optick_decoder *self);

/* kernel.c */
void fw_optick_read_switches(fw_optick_decoder *self, fw_optick_fields *in);
void fw_optick_read_thread_sync(fw_optick_decoder *self, fw_optick_fields *in);
void fw_optick_read_syscalls(fw_optick_decoder *self, fw_optick_fields *in);
void fw_optick_take_switch(fw_optick_decoder *self, int64_t time_ns, const fw_optick_later *later);
void fw_optick_take_syscall(fw_optick_decoder *self, int64_t time_ns, const fw_optick_later *later);

/* stacks.c */
void fw_optick_read_symbols(fw_optick_decoder *self, fw_optick_fields *in);
void fw_optick_read_stacks(fw_optick_decoder *self, fw_optick_fields *in);
void fw_optick_read_sampling_tree(fw_optick_decoder *self, fw_optick_fields *in);
void fw_optick_take_stack(fw_optick_decoder *self, int64_t time_ns, const fw_optick_later *later,
                          fw_reader symbols);

/* summary.c */
void fw_optick_read_handshake(fw_optick_decoder *self, fw_optick_fields *in);
void fw_optick_read_summary(fw_optick_decoder *self, fw_optick_fields *in);
void fw_optick_attach(fw_optick_decoder *self, const char *name, const uint8_t *data, size_t size);
void fw_optick_give_attachments(fw_optick_decoder *self, int64_t time_ns);
