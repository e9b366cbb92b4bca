/* A sink's arguments as bytes of this process's own, to be kept for a while. */
#pragma once
#include "wire/block.h"

void fw_put_event_parcel(fw_buffer *out, const fw_event *event);
/* The event points into `cursor` and the bytes. Its time is left to the caller. */
void fw_read_event_parcel(fw_reader r, fw_block_cursor *cursor, fw_event *event);

void fw_put_definition_parcel(fw_buffer *out, const fw_definition *definition);
fw_definition fw_read_definition_parcel(fw_reader r);

void fw_put_gap_parcel(fw_buffer *out, const fw_gap *gap);
fw_gap fw_read_gap_parcel(fw_reader r);
