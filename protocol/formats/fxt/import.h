/* The Fuchsia trace format, FXT. */
#pragma once
#include "formats/common/import.h"

extern const fw_importer fw_fxt_importer;
