#include "link/address.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"

static const char scheme[] = "framewake://";
static const char form[] = "framewake://TOKEN@HOST:PORT/FINGERPRINT";
#define ALPHANUMERIC "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

static bool copy_part(char *out, size_t capacity, const char *start, const char *end,
                      const char *allowed) {
    size_t size = (size_t)(end - start);
    if (!size || size >= capacity || strspn(start, allowed) < size)
        return false;
    fw_text_set(out, size + 1, start);
    return true;
}

bool fw_endpoint_parse(const char *text, fw_endpoint *endpoint, fw_error *err) {
    const char *colon = strrchr(text, ':');
    uint64_t port;
    if (colon && fw_parse_count(colon + 1, UINT16_MAX, &port)) {
        bool bracketed = text[0] == '[' && colon[-1] == ']';
        bool is_ipv6 = bracketed && strchr(text, ':') != colon;
        endpoint->port = (uint16_t)port;
        if (copy_part(endpoint->host, sizeof endpoint->host, text + bracketed, colon - bracketed,
                      is_ipv6 ? ALPHANUMERIC ".:%" : ALPHANUMERIC ".-_"))
            return true;
    }
    return fw_fail(err, "'%s' is not HOST:PORT, such as 127.0.0.1:%d or [::1]:%d", text,
                   FW_DEFAULT_PORT, FW_DEFAULT_PORT);
}

fw_endpoint_text fw_endpoint_show(const fw_endpoint *endpoint) {
    fw_endpoint_text shown;
    snprintf(shown.text, sizeof shown.text, strchr(endpoint->host, ':') ? "[%s]:%u" : "%s:%u",
             endpoint->host, endpoint->port);
    return shown;
}

bool fw_address_parse(const char *text, fw_address *address, fw_error *err) {
    if (!fw_starts_with(text, scheme))
        return fw_fail(err, "an address has the form %s", form);
    const char *token = text + strlen(scheme);
    const char *at = strchr(token, '@');
    if (!at || !copy_part(address->token, sizeof address->token, token, at, ALPHANUMERIC "-_.~"))
        return fw_fail(err, "the address has no valid token: its form is %s", form);
    const char *end = at + strcspn(at, "/");
    fw_endpoint_text place;
    if (!copy_part(place.text, sizeof place.text, at + 1, end, ALPHANUMERIC ".-_:[]%") ||
        !fw_endpoint_parse(place.text, &address->endpoint, err))
        return fw_fail(err, "the address has no valid HOST:PORT: its form is %s", form);
    const char *fingerprint = end + (*end == '/');
    if (strlen(fingerprint) != FW_FINGERPRINT_DIGITS ||
        strspn(fingerprint, "0123456789abcdefABCDEF") != FW_FINGERPRINT_DIGITS)
        return fw_fail(err, "the address must end in a fingerprint of %d hex digits: was it cut?",
                       FW_FINGERPRINT_DIGITS);
    for (size_t i = 0; i <= FW_FINGERPRINT_DIGITS; i++)
        address->fingerprint[i] = (char)tolower((unsigned char)fingerprint[i]);
    return true;
}

/* Of the address at `start`, less the punctuation of a sentence or a link around it. */
static size_t address_length(const char *start) {
    size_t length = strspn(start, ALPHANUMERIC ":/@.-_~[]%");
    while (!isalnum((unsigned char)start[length - 1]))
        length--;
    return length;
}

fw_server_key fw_server_key_of(const fw_address *address) {
    fw_server_key key;
    FW_TEXT_SET(key.text, address->fingerprint);
    return key;
}

bool fw_address_has_key(const fw_address *address, fw_server_key key) {
    return strcmp(fw_server_key_of(address).text, key.text) == 0;
}

bool fw_endpoints_equal(const fw_endpoint *a, const fw_endpoint *b) {
    return a->port == b->port && strcmp(a->host, b->host) == 0;
}

/* Two servers that were cloned with their identity would each get a part of one recording. */
static bool add_address(fw_address_list *list, const fw_address *address, fw_error *err) {
    for (size_t i = 0; i < list->count; i++) {
        fw_address *known = &list->items[i];
        if (!fw_address_has_key(known, fw_server_key_of(address)))
            continue;
        if (!fw_endpoints_equal(&known->endpoint, &address->endpoint))
            return fw_fail(err,
                           "%s and %s have the same fingerprint: list a server once, and give "
                           "each its own identity.pem",
                           fw_endpoint_show(&known->endpoint).text,
                           fw_endpoint_show(&address->endpoint).text);
        *known = *address;
        return true;
    }
    if (list->count == FW_MAX_SERVERS)
        return fw_fail(err, "a list may name only %d servers", FW_MAX_SERVERS);
    FW_PUSH(*list, *address);
    return true;
}

/* Counts the addresses in `*found`. */
static bool find_in_line(char *line, fw_address_list *list, size_t *found, fw_error *err) {
    while (*line == ' ' || *line == '\t' || (*line & 0x80)) /* The last is for a BOM. */
        line++;
    char *start = *line == '#' ? NULL : strstr(line, scheme);
    if (start)
        start[strcspn(start, "#")] = 0;
    for (size_t length; start; start = strstr(start + length, scheme)) {
        length = address_length(start);
        if (length < strlen(scheme)) /* Only a mention. */
            continue;
        char *text = fw_format("%.*s", (int)length, start);
        fw_address address;
        bool ok = fw_address_parse(text, &address, err) && add_address(list, &address, err);
        free(text);
        if (!ok)
            return false;
        ++*found;
    }
    return true;
}

static bool find_in_text(char *text, fw_address_list *list, fw_error *err) {
    size_t found = 0;
    char *line;
    for (size_t number = 1; (line = fw_text_split(&text, '\n')); number++) {
        if (find_in_line(line, list, &found, err))
            continue;
        fw_error cause = *err;
        bool is_alone = number == 1 && !(text && strstr(text, scheme));
        return is_alone ? false : fw_fail(err, "line %zu: %s", number, cause.message);
    }
    return found || fw_fail(err, "holds no address of the form %s", form);
}

bool fw_addresses_find(const uint8_t *contents, size_t size, fw_address_list *list, fw_error *err) {
    /* An address is ASCII, so dropping NULs reads UTF-16 too. */
    char *text = fw_alloc(size + 1);
    for (size_t i = 0, kept = 0; i < size; i++)
        if (contents[i])
            text[kept++] = (char)contents[i];
    bool ok = find_in_text(text, list, err);
    free(text);
    return ok;
}

/* Part of an address, or a token alone. */
static bool may_be_secret(const char *source) {
    size_t digits = strspn(source, "0123456789abcdef");
    return strchr(source, '@') || (digits >= 16 && !source[digits]);
}

static bool load_item(const char *item, fw_address_list *list, fw_error *err) {
    if (strstr(item, scheme))
        return fw_addresses_find((const uint8_t *)item, strlen(item), list, err);
    fw_buffer contents = {0};
    bool ok = fw_read_file(AT_FDCWD, item, 64 * FW_KIB, &contents);
    if (!ok && errno == ENOENT && may_be_secret(item))
        fw_error_set(err, "an address has the form %s", form);
    else if (!ok)
        fw_error_set(err, "cannot read the address file %s: %s; give %s or a file that holds one",
                     item, strerror(errno), form);
    else if (!(ok = fw_addresses_find(contents.data, contents.size, list, err)))
        fw_error_prefix(err, item);
    fw_buffer_free(&contents);
    return ok;
}

/* A file's name may have a comma, and so may a comment among lines of addresses. */
static bool load_source(char *source, fw_address_list *list, fw_error *err) {
    if (!strchr(source, ',') || strchr(source, '\n') || fw_file_exists(source))
        return load_item(source, list, err);
    for (char *item; (item = fw_text_split(&source, ','));) {
        item += strspn(item, " ");
        if (*item && !load_item(item, list, err))
            return false;
    }
    return true;
}

bool fw_addresses_load(const char *sources, fw_address_list *list, fw_error *err) {
    *list = (fw_address_list){0};
    char *copy = fw_copy_text(sources), *rest = copy;
    bool ok = true;
    for (char *source; ok && (source = fw_text_split(&rest, FW_SOURCE_SEPARATOR));)
        ok = load_source(source, list, err);
    free(copy);
    if (ok && list->count)
        return true;
    free(list->items);
    *list = (fw_address_list){0};
    return ok && fw_fail(err, "the list of servers is empty");
}

bool fw_address_load(const char *source, fw_address *address, fw_error *err) {
    fw_address_list list;
    if (!fw_addresses_load(source, &list, err))
        return false;
    *address = list.items[0];
    free(list.items);
    return list.count == 1 || fw_fail(err, "more than one address: leave only the one to use");
}

char *fw_address_show(const fw_address *address) {
    return fw_format("%s%s@%s/%s", scheme, address->token,
                     fw_endpoint_show(&address->endpoint).text, address->fingerprint);
}
