/* Optick's and Brofiler's files (.opt, .bro, .prof), and recordings of what a game sent. */
#pragma once
#include "formats/common/import.h"

extern const fw_importer fw_optick_importer;
