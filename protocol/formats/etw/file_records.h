/* The kinds of record in an .etl file's buffers. */
#pragma once
#include "formats/etw/record.h"

/* Enough of any record to have its time. */
enum { FW_ETL_TIMED_BYTES = 48 };

typedef enum { FW_ETL_RECORD, FW_ETL_OBSOLETE, FW_ETL_END, FW_ETL_BAD } fw_etl_found;

/* Of the record that `start` begins with; `otherwise` if it has none. */
int64_t fw_etl_ticks_of(fw_reader start, int64_t otherwise);
/* Consumes a record. Its `cpu` stays as it was, and so do its `ticks` if it has none. */
fw_etl_found fw_etl_read_record(fw_reader *buffer, fw_etw_record *record);
