/* The parts of the Perfetto importer that read what the system recorded. */
#pragma once
#include "formats/perfetto/part.h"

extern const fw_perfetto_part fw_perfetto_kernel_part, fw_perfetto_stages_part,
    fw_perfetto_gpu_counters_part, fw_perfetto_frames_part;

static inline ProtobufCBinaryData fw_perfetto_rest_of(fw_reader r) {
    return (ProtobufCBinaryData){fw_reader_left(&r), (uint8_t *)r.data + r.pos};
}
