/* Runs an importer on bytes, through the real encoder, and says in words what came of it. An id
 * that is used before it is defined, or a stream that a server would refuse, ends the program. */
#pragma once
#include "formats/common/import.h"

/* A line for each event, gap, process, thread and notice, in the order given, such as
 *
 *   tid 50: begin 'Frame' at 10
 *   gfx: span 'gfx' at 20 for 5 by 50 submit -8 run -2 seqno=7
 *   thread 50 'game' of 50
 *
 * with times counted from the origin; or only "error: ..." if it failed. With a NULL importer, the
 * format is found as the CLI finds it. The caller frees the text. */
char *fw_import_bytes(const fw_importer *importer, const void *bytes, size_t size);
/* The same checks without the words, for a fuzz target. Returns whether it was imported. */
bool fw_import_quietly(const fw_importer *importer, const void *bytes, size_t size);
