/* A capture, written in another tool's format. */
#pragma once
#include "formats/common/export.h"
#include "store/capture.h"
#include "store/output.h"

/* Warns of what the format cannot hold. `scratch_directory` may be NULL. */
bool fw_export_capture(fw_capture *capture, const fw_exporter *exporter,
                       const char *scratch_directory, const fw_output *output, fw_error *err);
