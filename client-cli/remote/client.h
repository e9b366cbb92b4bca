/* Requests to a server's HTTP API, each on a connection of its own. They block. */
#pragma once
#include <string.h>

#include "base/json.h"
#include "store/output.h"

typedef struct {
    const char *server; /* An address, or a file with one, which is read at each request. */
    const char *method; /* NULL for GET. */
    /* The route is /api/v1/COLLECTION/ITEM/ACTION?QUERY, less the parts that are NULL. */
    const char *collection, *item, *action;
    const char *query; /* Already encoded. */
    const char *body;  /* JSON, or NULL. */
    bool may_be_slow;  /* The server may work for long before it says anything. */
    /* fw_request_json() gives up once there have been this many interrupts; 0 is never. */
    unsigned interrupts_to_quit;
    int status; /* Set by the request; 0 if no whole answer came. */
} fw_request;

/* The body goes to `output`, whose `progress` is called ten times a second. */
bool fw_request_send(fw_request *request, const fw_output *output, fw_error *err);
/* The caller releases the result. NULL on failure, with `err` set. */
fw_json_value *fw_request_json(fw_request *request, fw_error *err);

/* Whether a session's row is that of a flight recorder itself. */
static inline bool fw_session_is_ring(const fw_json_value *row) {
    const char *ring = fw_json_get_text(row, "ring");
    return *ring && strcmp(ring, fw_json_get_text(row, "id")) == 0;
}
