/* Writes version 26 as the stock GUI wants it. */
#pragma once
#include "formats/common/export.h"
#include "formats/optick/wire.h"

extern const fw_exporter fw_optick_exporter;

/* For a socket: plain records, without the closing Null. `board` must outlive the result. */
fw_exporter fw_optick_burst_exporter(const uint32_t *board);

void fw_optick_put_envelope(fw_buffer *out, fw_optick_record_type type, uint64_t payload_bytes);
void fw_optick_put_string(fw_buffer *out, const char *text);
