/* What the Perfetto importer gives to each of its parts. A part sees every packet in file order,
 * defers what it wants, and gets that back in time order. A new part is a row in import.c. */
#pragma once
#include "formats/common/ordering.h"
#include "formats/perfetto/trace.pb-c.h"

enum {
    FW_PERFETTO_REALTIME = 1,
    FW_PERFETTO_MONOTONIC = 3,
    FW_PERFETTO_MONOTONIC_RAW = 5,
    FW_PERFETTO_BOOTTIME = 6,
};

typedef struct fw_perfetto_sequence fw_perfetto_sequence;

typedef struct {
    fw_import *import;
    fw_ordering *ordering;
    /* From SystemInfo, which may come anywhere in the file; empty or 0 without it. */
    char os[64], release[128];
    uint32_t cpus;
    /* A part that made a frame set says so. Otherwise the trace is cut into seconds. */
    bool has_frames;
} fw_perfetto;

typedef struct {
    const Pf__TracePacket *fields;
    fw_perfetto_sequence *sequence;
    /* False if it has no timestamp. One whose clock cannot be converted reaches no part. */
    bool has_time;
    int64_t time_ns; /* On the trace's clock. */
} fw_perfetto_packet;

typedef struct {
    void *(*open)(fw_perfetto *trace);
    /* Each packet, in file order, once its interned data applies. */
    void (*read)(void *self, const fw_perfetto_packet *packet);
    /* What this part deferred, in time order. */
    fw_deferred_taker *take;
    /* After the last of that; `import->end_ns` is the trace's end. May be NULL. Not called if the
     * import fails. */
    void (*finish)(void *self);
    void (*free)(void *self);
} fw_perfetto_part;

/* For use in `read`. `part` is the caller's own. */
void fw_perfetto_defer(fw_perfetto *trace, const fw_perfetto_part *part, int64_t time_ns,
                       const void *bytes, size_t size);

/* A message that lasts until this `read` or `take` returns, and is not freed. NULL if it is
 * damaged, which is counted and reported here. */
void *fw_perfetto_unpack(fw_perfetto *trace, const ProtobufCMessageDescriptor *type,
                         ProtobufCBinaryData bytes);

/* To the trace's clock, by the snapshots read so far. False if none relates the two; the event is
 * then counted as lost here. */
bool fw_perfetto_convert(fw_perfetto *trace, uint32_t clock, uint64_t time, int64_t *time_ns);

/* By their field numbers in InternedData. */
typedef enum {
    FW_PERFETTO_GRAPHICS_CONTEXTS = 23,
    FW_PERFETTO_GPU_SPECIFICATIONS = 24,
    FW_PERFETTO_GPU_COUNTER_DESCRIPTORS = 47,
} fw_perfetto_table;

/* The whole entry, still packed, from the packet's sequence. `data` is NULL if there is none. */
ProtobufCBinaryData fw_perfetto_interned(const fw_perfetto_packet *packet, fw_perfetto_table table,
                                         uint64_t iid);

/* What the process tree and the descriptors say. By the time of `take`, that is all that they say.
 * Only processes and threads that events need are added to the import's tables. */

/* NULL or 0 if it is not known. */
const char *fw_perfetto_thread_name(const fw_perfetto *trace, uint64_t tid);
uint64_t fw_perfetto_pid_of(const fw_perfetto *trace, uint64_t tid);
/* The process's id in the import's table. The name that the file gives it is set again at the end,
 * so it wins over any other. */
uint32_t fw_perfetto_process(fw_perfetto *trace, uint64_t pid, int64_t time_ns);
/* `pid` is 0 if it is not known. Valid until the next fw_threads_forget(), which no part calls. */
fw_thread *fw_perfetto_thread(fw_perfetto *trace, uint64_t pid, uint64_t tid, int64_t time_ns);
