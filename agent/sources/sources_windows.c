#include "sources/source.h"

const fw_source *const fw_sources[FW_SOURCES] = {&fw_etw_source, &fw_threads_source,
                                                 &fw_rings_source};
