/* Perfetto's protobuf traces. */
#pragma once
#include "formats/common/import.h"

extern const fw_importer fw_perfetto_importer;
