/* The formats of other tools. A new one is a folder here and a row in formats.c. */
#pragma once
#include "formats/common/import.h"

/* By content, and consuming nothing. NULL if there is none, with `err` listing those there are. */
const fw_importer *fw_importer_of(fw_input *input, fw_error *err);
