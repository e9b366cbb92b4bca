/* Where our Vulkan layer is, and where Vulkan's loader looks for it. */
#pragma once
#include "base/error.h"

#define FW_LAYER_LIBRARY "libframewake-layer.so"

/* The directory beside this program's that has the layer's manifest under it: PREFIX/share. The
 * caller frees it. NULL if the layer is not there, with `err` set. */
char *fw_layer_data_directory(fw_error *err);
/* The value of XDG_DATA_DIRS, or its default. */
const char *fw_layer_search_path(void);
/* Whether a game started from this environment finds a copy of the layer without our help. */
bool fw_layer_is_on_search_path(void);
