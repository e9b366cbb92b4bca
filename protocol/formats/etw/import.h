#pragma once
#include "formats/common/import.h"

extern const fw_importer fw_etl_importer;
