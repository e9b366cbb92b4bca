/* Writes Perfetto's protobuf traces. docs/perfetto.md says what becomes what. */
#pragma once
#include "formats/common/export.h"

extern const fw_exporter fw_perfetto_exporter;
