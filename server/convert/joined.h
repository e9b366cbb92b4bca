/* A capture's tables as an exporter sees them: one run of ids for all its streams. */
#pragma once
#include "formats/common/export.h"
#include "store/contents.h"

typedef struct {
    fw_map tracks, symbols; /* From a stream's ids to the export's. */
} fw_joined_ids;

/* Fills the export's facts and tables, whose text stays the capture's. Gives the ids of each
 * stream. */
fw_joined_ids *fw_join_tables(fw_export *export, const fw_capture *capture);
void fw_joined_free(fw_export *export, const fw_capture *capture, fw_joined_ids *ids);
