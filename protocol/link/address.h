/* framewake://TOKEN@HOST:PORT/FINGERPRINT: where a server is, who we are, and who it must be. */
#pragma once
#include "base/buffer.h"
#include "base/error.h"

enum { FW_FINGERPRINT_DIGITS = 64, FW_DEFAULT_PORT = 7373 };

typedef struct {
    char host[256]; /* An IPv6 address has no brackets here. */
    uint16_t port;
} fw_endpoint;

typedef struct {
    char token[129];
    fw_endpoint endpoint;
    char fingerprint[FW_FINGERPRINT_DIGITS + 1]; /* SHA-256 of the certificate, in hex. */
} fw_address;

typedef struct {
    char text[272];
} fw_endpoint_text;

bool fw_endpoint_parse(const char *text, fw_endpoint *endpoint, fw_error *err);
fw_endpoint_text fw_endpoint_show(const fw_endpoint *endpoint);

/* Errors never repeat the text, because it holds a secret. */
bool fw_address_parse(const char *text, fw_address *address, fw_error *err);
/* Finds the one address in a file's contents, however an editor saved them. */
bool fw_address_find(const uint8_t *contents, size_t size, fw_address *address, fw_error *err);
/* `source` is an address, or a file that holds one. */
bool fw_address_load(const char *source, fw_address *address, fw_error *err);
/* The caller frees the result. */
char *fw_address_show(const fw_address *address);
