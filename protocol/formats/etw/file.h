/* Reads an .etl file: its logfile header, then its records by time, CPU and place in the file. It
 * needs no decoder, and holds one buffer for each CPU. */
#pragma once
#include "formats/common/input.h"
#include "formats/etw/record.h"

enum {
    FW_ETL_MAX_BUFFER_BYTES = 16 << 20,
    FW_ETL_MAX_CPUS = 2048,
    FW_ETL_MAX_HELD_BYTES = 512 << 20,        /* In the buffers that are being merged. */
    FW_ETL_MAX_EXPANSION = 4096,              /* Of a compressed buffer. */
    FW_ETL_MAX_SECONDS = 5 * 366 * 24 * 3600, /* Between the log's start and a record. */
};

typedef struct {
    uint8_t os_major, os_minor, pointer_bytes;
    uint32_t os_build, cpus, cpu_mhz;
    uint32_t buffer_bytes, buffers_written, log_mode;
    uint32_t events_lost, buffers_lost;
    uint32_t clock_type; /* 1 QPC, 2 FILETIME, 3 CPU cycles. */
    uint64_t qpc_frequency;
    int64_t boot_filetime, start_filetime, end_filetime;
    fw_etw_clock clock; /* Its origin is the header's own record, at 0 ns. */
    const char *logger_name, *file_name;
} fw_etl_header;

/* Where a record was. */
typedef struct {
    uint64_t buffer_offset;
    uint32_t offset; /* In the buffer, unpacked. */
    /* It is the first of a buffer that says that its CPU lost events since `previous_ticks`. */
    bool follows_loss;
    int64_t previous_ticks;
} fw_etl_place;

/* What could not be read. It is complete once the records have ended. */
typedef struct {
    uint64_t buffers;         /* That were found whole. */
    bool is_cut;              /* The file ends inside a buffer, or has too few. */
    uint64_t skipped_bytes;   /* Where no buffer was to be found. */
    uint64_t bad_records;     /* Each took the rest of its buffer with it. */
    uint64_t bad_compression; /* Buffers. */
    uint64_t bad_sizes;       /* Of buffers that were read all the same. */
    uint64_t bad_times;       /* Records past FW_ETL_MAX_SECONDS. */
    uint64_t backward_steps;  /* Records that came after a later one. */
} fw_etl_faults;

typedef struct fw_etl_file fw_etl_file;

bool fw_etl_probe(fw_reader head);

/* `input` is borrowed, unwrapped and at its start. NULL if there is no usable logfile header. */
fw_etl_file *fw_etl_open(fw_input *input, fw_error *err);
void fw_etl_close(fw_etl_file *file);

const fw_etl_header *fw_etl_header_of(const fw_etl_file *file);
/* NULL at the end. Valid until the next call. The logfile header's own record is among them. */
const fw_etw_record *fw_etl_next(fw_etl_file *file);
/* Of the record that was given last. */
const fw_etl_place *fw_etl_place_of(const fw_etl_file *file);
const fw_etl_faults *fw_etl_faults_of(const fw_etl_file *file);
/* False, with `err` set, if records were left out because a temporary file failed. */
bool fw_etl_check(const fw_etl_file *file, fw_error *err);
