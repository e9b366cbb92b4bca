/* Function names for sampled addresses, from the modules' files and the PDBs beside them. */
#pragma once
#include "formats/etw/decoder.h"

enum { FW_ETW_MAX_NAMED_MODULES = 2048 };

typedef struct fw_etw_functions fw_etw_functions;

fw_etw_functions *fw_etw_functions_new(void);
void fw_etw_functions_free(fw_etw_functions *functions);
/* As `name_function` of fw_etw_options. */
const char *fw_etw_function_at(fw_etw_functions *functions, const fw_etw_image *image,
                               uint64_t offset, uint64_t *start);
