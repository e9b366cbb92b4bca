/* Captures merged, cut to a range, and written in any format. */
#pragma once
#include "formats/common/export.h"
#include "store/capture.h"
#include "store/output.h"

typedef struct {
    const fw_exporter *exporter; /* NULL for a capture file. */
    int64_t from_ns, to_ns;      /* From the start; INT64_MIN and INT64_MAX leave it open. */
    bool align;
    const char *scratch_directory; /* May be NULL. */
} fw_conversion;

bool fw_convert(fw_capture *const *captures, size_t count, const fw_conversion *conversion,
                const fw_output *output, fw_error *err);
