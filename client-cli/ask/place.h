/* Where a capture is: in a file here, or on a server. */
#pragma once
#include "base/buffer.h"
#include "shell/arguments.h"
#include "store/import.h"

typedef struct {
    const char *capture; /* A path, or a session's id. */
    const char *server;  /* NULL for a file. */
    const char *symbols; /* Where on this machine to find names for its functions; may be NULL. */
} fw_place;

#define FW_SYMBOLS_OPTION                                                                          \
    { "symbols", "DIR", "Name stripped functions from the files under DIR, by build id" }

/* Whether the server does the work. It never sees our symbols, so with them a session comes here.
 */
static inline bool fw_place_is_served(const fw_place *place) {
    return place->server && !place->symbols;
}

/* Of the operand. --server always means a session; $FRAMEWAKE_SERVER gives way to a file. */
fw_place fw_place_of(const fw_arguments *args);
/* For a place that is not served. A session is fetched, or another tool's file imported, once, in
 * `scratch_directory`, which may be NULL. NULL on failure, with `err` set. */
fw_capture *fw_place_open(const fw_place *place, const char *scratch_directory,
                          const fw_output *output, fw_error *err);

/* Says on standard error: "LEAD framewake COMMAND CAPTURE", ready to paste. */
void fw_place_hint(const fw_place *place, const char *lead, const char *command);
