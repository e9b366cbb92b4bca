/* Who the server is and who may use it: a certificate and two tokens, made at the first start and
 * kept in the data directory. */
#pragma once
#include "link/tls.h"

typedef enum { FW_ROLE_NONE, FW_ROLE_AGENT, FW_ROLE_CLIENT } fw_role;

typedef struct {
    fw_tls_config *tls;
    char agent_token[sizeof((fw_address){0}).token], client_token[sizeof((fw_address){0}).token];
} fw_access;

/* Free `access` even if this fails. */
bool fw_access_load(fw_access *access, const char *directory, fw_error *err);
void fw_access_free(fw_access *access);

fw_role fw_access_role(const fw_access *access, const char *token);
/* Writes agent.address and client.address. */
bool fw_access_publish(const fw_access *access, const char *directory, const fw_endpoint *endpoint,
                       fw_error *err);
