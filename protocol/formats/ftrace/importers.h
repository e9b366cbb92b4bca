#pragma once
#include "formats/common/import.h"

extern const fw_importer fw_trace_dat_importer, fw_ftrace_text_importer;
