/* What the parts of the exporter share. */
#pragma once
#include "base/map.h"
#include "formats/common/export.h"
#include "formats/perfetto/trace.pb-c.h"

/* Sets an optional number of a protobuf-c message. */
#define FW_PF_SET(message, field, value) ((message).has_##field = true, (message).field = (value))

enum { FW_PF_STATE_CLEARED = 1, FW_PF_NEEDS_STATE = 2 };
enum { FW_PF_EVENT_SEQUENCE = 1, FW_PF_SAMPLE_SEQUENCE };

typedef struct {
    fw_export *export;
    int64_t shift_ns;     /* Perfetto has no times below 0. */
    int32_t *pids, *tids; /* By id: distinct, and within 31 bits. Row 0 is idle. */
    FW_ARRAY(char *) texts;
} fw_pf_writer;

static inline uint64_t fw_pf_out_time(const fw_pf_writer *writer, int64_t time_ns) {
    return (uint64_t)FW_MAX(time_ns + writer->shift_ns, 0);
}

/* A thread of no known process stands for its own. */
static inline int32_t fw_pf_out_pid(const fw_pf_writer *writer, uint32_t thread) {
    uint32_t process = writer->export->threads.items[thread].process;
    return process ? writer->pids[process] : writer->tids[thread];
}

/* Copies as UTF-8, for a message. They are valid until the next packet is put. */
char *fw_pf_out_bytes(fw_pf_writer *writer, const char *bytes, size_t size);
char *fw_pf_out_text(fw_pf_writer *writer, const char *text);
void fw_pf_out_packet(fw_pf_writer *writer, const Pf__TracePacket *packet);

/* Each part takes its kinds of event in order of start, and writes what is left as it closes. */

typedef struct fw_pf_slice_writer fw_pf_slice_writer;
fw_pf_slice_writer *fw_pf_out_slices_open(fw_pf_writer *writer);
/* Anything but scheduling and samples. */
void fw_pf_out_slices_add(fw_pf_slice_writer *slices, const fw_export_event *event);
void fw_pf_out_slices_close(fw_pf_slice_writer *slices);

typedef struct fw_pf_cpu_writer fw_pf_cpu_writer;
fw_pf_cpu_writer *fw_pf_out_cpus_open(fw_pf_writer *writer);
void fw_pf_out_cpus_add(fw_pf_cpu_writer *cpus, const fw_export_event *event);
void fw_pf_out_cpus_close(fw_pf_cpu_writer *cpus);

typedef struct fw_pf_sample_writer fw_pf_sample_writer;
fw_pf_sample_writer *fw_pf_out_samples_open(fw_pf_writer *writer);
void fw_pf_out_samples_add(fw_pf_sample_writer *samples, const fw_event *sample);
void fw_pf_out_samples_close(fw_pf_sample_writer *samples);
