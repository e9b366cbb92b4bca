/* Made-up .etl files, for tests and for fuzzing's seeds. */
#pragma once
#include "base/buffer.h"
#include "formats/etw/record.h"

/* The clock is 10 MHz. Records' ticks are given as counted from the start. */
enum { FW_TEST_ETL_START = 10000000, FW_TEST_ETL_BUFFER_BYTES = 1024, FW_TEST_ETL_CPUS = 4 };
/* Places in the file. */
enum {
    FW_TEST_ETL_EVENTS_LOST = 152,
    FW_TEST_ETL_FREQUENCY = 360,
    FW_TEST_ETL_CLOCK = 376,
    FW_TEST_ETL_BUFFERS_LOST = 380,
};
enum { FW_TEST_ETL_LOSS = 0x02, FW_TEST_ETL_COMPRESSED = 0x40 };

typedef struct {
    fw_buffer file;
    fw_buffer records; /* Of the buffer that is being filled. */
} fw_test_etl;

/* Has the first buffer, with the logfile header. */
fw_test_etl fw_test_etl_new(void);
void fw_test_etl_free(fw_test_etl *etl);

/* A reader of a string literal, which may have zeros in it. */
#define FW_BYTES(literal) fw_reader_of(literal, sizeof(literal) - 1)

/* Of kind 17, which has no pid or tid. */
void fw_test_etl_kernel(fw_test_etl *etl, int64_t ticks, unsigned group, unsigned opcode,
                        unsigned version, fw_reader payload);
/* Of kind 19. Its `schema` and `traits` are given without the size that begins them. */
void fw_test_etl_event(fw_test_etl *etl, const fw_etw_record *event);
/* Makes a buffer of the records so far. Gives its offset. */
size_t fw_test_etl_flush(fw_test_etl *etl, unsigned cpu, unsigned flags);

void fw_test_xpress(fw_buffer *out, const uint8_t *bytes, size_t size);
