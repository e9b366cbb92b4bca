#include "sessions/access.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "base/file.h"
#include "base/system.h"
#include "base/text.h"

enum { TOKEN_BYTES = 16, MIN_TOKEN_CHARACTERS = 16, MAX_FILE_BYTES = 64 << 10 };

typedef bool secret_maker(fw_buffer *out, fw_error *err);

static bool make_token(fw_buffer *out, fw_error *err) {
    (void)err;
    uint8_t bytes[TOKEN_BYTES];
    char digits[2 * TOKEN_BYTES + 1];
    fw_random_bytes(bytes, sizeof bytes);
    fw_hex(digits, bytes, sizeof bytes);
    fw_put_format(out, "%s\n", digits);
    return true;
}

static bool load_or_make(const char *path, secret_maker *make, fw_buffer *out, fw_error *err) {
    if (fw_read_file(AT_FDCWD, path, MAX_FILE_BYTES, out))
        return true;
    if (errno != ENOENT)
        return fw_fail(err, "cannot read %s: %s", path, strerror(errno));
    return make(out, err) && fw_write_private_file(path, out->data, out->size, err);
}

static bool find_token(const char *text, char *token, size_t capacity) {
    static const char allowed[] =
        "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_.~";
    static const char blank[] = " \t\r\n\xef\xbb\xbf"; /* With a byte-order mark. */
    text += strspn(text, blank);
    size_t size = strspn(text, allowed);
    if (size < MIN_TOKEN_CHARACTERS || size >= capacity || text[size + strspn(text + size, blank)])
        return false;
    fw_text_set(token, size + 1, text);
    return true;
}

static bool load_token(const char *directory, const char *role, char *token, size_t capacity,
                       fw_error *err) {
    char *path = fw_format("%s/%s.token", directory, role);
    fw_buffer contents = {0};
    bool ok = load_or_make(path, make_token, &contents, err) &&
              (find_token(fw_buffer_text(&contents), token, capacity) ||
               fw_fail(err, "%s must hold %d to %zu letters and digits: remove it for a new token",
                       path, MIN_TOKEN_CHARACTERS, capacity - 1));
    fw_buffer_free(&contents);
    free(path);
    return ok;
}

static bool load_identity(fw_access *access, const char *directory, fw_error *err) {
    char *path = fw_format("%s/identity.pem", directory);
    fw_buffer pem = {0};
    fw_error cause;
    if (load_or_make(path, fw_tls_make_identity, &pem, err) &&
        !(access->tls = fw_tls_server_config(fw_buffer_text(&pem), &cause)))
        fw_error_set(err, "%s: %s; restore it, or remove it and hand out the new addresses", path,
                     cause.message);
    fw_buffer_free(&pem);
    free(path);
    return access->tls != NULL;
}

bool fw_access_load(fw_access *access, const char *directory, fw_error *err) {
    if (!load_identity(access, directory, err) ||
        !load_token(directory, "agent", access->agent_token, sizeof access->agent_token, err) ||
        !load_token(directory, "client", access->client_token, sizeof access->client_token, err))
        return false;
    return strcmp(access->agent_token, access->client_token) != 0 ||
           fw_fail(err, "agent.token and client.token in %s are the same: remove one", directory);
}

void fw_access_free(fw_access *access) {
    fw_tls_config_free(access->tls);
    *access = (fw_access){0};
}

fw_role fw_access_role(const fw_access *access, const char *token) {
    bool is_agent = fw_secrets_equal(token, access->agent_token);
    bool is_client = fw_secrets_equal(token, access->client_token);
    return is_agent ? FW_ROLE_AGENT : is_client ? FW_ROLE_CLIENT : FW_ROLE_NONE;
}

static bool publish(fw_address *address, const char *directory, const char *role, const char *token,
                    fw_error *err) {
    FW_TEXT_SET(address->token, token);
    char *path = fw_format("%s/%s.address", directory, role);
    char *shown = fw_address_show(address), *line = fw_format("%s\n", shown);
    fw_buffer old = {0};
    /* A server must start on a full disk too, so that its users can remove something. */
    bool ok = fw_write_private_file(path, line, strlen(line), err) ||
              (fw_read_file(AT_FDCWD, path, MAX_FILE_BYTES, &old) &&
               strcmp(fw_buffer_text(&old), line) == 0);
    fw_buffer_free(&old);
    free(line);
    free(shown);
    free(path);
    return ok;
}

bool fw_access_publish(const fw_access *access, const char *directory, const fw_endpoint *endpoint,
                       fw_error *err) {
    fw_address address = {.endpoint = *endpoint};
    FW_TEXT_SET(address.fingerprint, fw_tls_fingerprint(access->tls));
    bool ok = publish(&address, directory, "agent", access->agent_token, err) &&
              publish(&address, directory, "client", access->client_token, err);
    fw_sync_directory(directory);
    return ok;
}
