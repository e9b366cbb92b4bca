/* The formats of other tools. A new one is a folder here and a row in formats.c. */
#pragma once
#include "formats/common/export.h"
#include "formats/common/import.h"

/* By content, and consuming nothing. NULL if there is none, with `err` listing those there are. */
const fw_importer *fw_importer_of(fw_input *input, fw_error *err);

/* Ends with NULL. */
extern const fw_exporter *const fw_exporters[];

/* By its name or one of its extensions. Our own format has no exporter, and gives NULL. */
bool fw_exporter_named(const char *name, const fw_exporter **exporter, fw_error *err);
