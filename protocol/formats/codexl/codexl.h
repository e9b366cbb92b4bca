/* Frame traces of AMD's CodeXL and GPU PerfStudio. docs/codexl.md says what becomes what. */
#pragma once
#include "formats/common/export.h"
#include "formats/common/import.h"

extern const fw_importer fw_codexl_importer;
extern const fw_exporter fw_codexl_exporter;
