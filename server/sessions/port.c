#include "sessions/port.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "link/link.h"

/* Returns -1, with errno set, on failure. */
static int listen_at(const struct addrinfo *found, uint16_t port) {
    if (found->ai_family == AF_INET)
        ((struct sockaddr_in *)found->ai_addr)->sin_port = htons(port);
    else
        ((struct sockaddr_in6 *)found->ai_addr)->sin6_port = htons(port);
    int fd = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0), on = 1, off = 0;
    if (fd < 0)
        return -1;
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    if (found->ai_family == AF_INET6)
        setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof off);
    if (bind(fd, found->ai_addr, found->ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0)
        return fd;
    int cause = errno;
    close(fd);
    errno = cause;
    return -1;
}

static int listen_on(const fw_endpoint *wanted, uint16_t previous, fw_error *err) {
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM}, *found;
    int status = getaddrinfo(wanted->host, NULL, &hints, &found);
    if (status != 0) {
        fw_error_set(err, "--listen: cannot find %s: %s", wanted->host, gai_strerror(status));
        return -1;
    }
    int fd = -1, cause = 0;
    for (const struct addrinfo *at = found; at && fd < 0 && cause != EADDRINUSE; at = at->ai_next) {
        if (!wanted->port && previous)
            fd = listen_at(at, previous);
        if (fd < 0 && (fd = listen_at(at, wanted->port)) < 0)
            cause = errno;
    }
    freeaddrinfo(found);
    if (fd < 0 && cause == EADDRINUSE)
        fw_error_set(err, "port %u is in use on %s: choose another with --listen HOST:PORT",
                     wanted->port, wanted->host);
    else if (fd < 0)
        fw_error_set(err, "cannot listen on %s: %s; choose another with --listen HOST:PORT",
                     fw_endpoint_show(wanted).text,
                     cause == EADDRNOTAVAIL ? "it is not an address of this machine"
                                            : strerror(cause));
    return fd;
}

static uint16_t recall_port(const char *path) {
    fw_buffer text = {0};
    uint64_t port = 0;
    bool ok = fw_read_file(AT_FDCWD, path, sizeof "65535", &text) &&
              fw_parse_count(fw_buffer_text(&text), UINT16_MAX, &port);
    fw_buffer_free(&text);
    return ok ? (uint16_t)port : 0;
}

static void remember_port(const char *path, uint16_t port) {
    char digits[sizeof "65535"];
    fw_error ignored; /* The next start just gets another port. */
    snprintf(digits, sizeof digits, "%u", port);
    fw_write_private_file(path, digits, strlen(digits), &ignored);
}

static bool is_reachable(const uv_interface_address_t *interface, int family) {
    const struct sockaddr_in6 *address = &interface->address.address6;
    return !interface->is_internal && address->sin6_family == family &&
           (family == AF_INET || !IN6_IS_ADDR_LINKLOCAL(&address->sin6_addr));
}

static void choose_host(bool has_ipv6, fw_endpoint *endpoint) {
    static const int families[] = {AF_INET, AF_INET6};
    uv_interface_address_t *interfaces;
    int count;
    FW_TEXT_SET(endpoint->host, "127.0.0.1");
    if (uv_interface_addresses(&interfaces, &count) != 0)
        return;
    bool chosen = false;
    for (int family = 0; family <= has_ipv6; family++)
        for (int i = 0; i < count && !chosen; i++)
            if ((chosen = is_reachable(&interfaces[i], families[family])))
                uv_ip_name((const struct sockaddr *)&interfaces[i].address, endpoint->host,
                           sizeof endpoint->host);
    uv_free_interface_addresses(interfaces, count);
}

/* The port is left 0 if the text has none. */
static bool parse_advertised(const char *text, fw_endpoint *endpoint, fw_error *err) {
    bool is_bare_ipv6 = *text != '[' && strchr(text, ':') != strrchr(text, ':');
    char *with_port = fw_format(is_bare_ipv6 ? "[%s]:0" : "%s:0", text);
    bool ok = fw_endpoint_parse(text, endpoint, err) || fw_endpoint_parse(with_port, endpoint, err);
    free(with_port);
    return ok || fw_fail(err, "--advertise: '%s' is not HOST or HOST:PORT", text);
}

static void describe(fw_port *port) {
    struct sockaddr_storage address = {0};
    getsockname(port->fd, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    port->bound = fw_endpoint_of((struct sockaddr *)&address);
    port->on_loopback = fw_is_loopback((struct sockaddr *)&address);
    if (!port->advertised.port)
        port->advertised.port = port->bound.port;
    if (*port->advertised.host)
        return;
    if (strcmp(port->bound.host, "0.0.0.0") == 0 || strcmp(port->bound.host, "::") == 0)
        choose_host(address.ss_family == AF_INET6, &port->advertised);
    else
        FW_TEXT_SET(port->advertised.host, port->bound.host);
}

bool fw_port_open(fw_port *port, const fw_server_options *options, const char *directory,
                  fw_error *err) {
    *port = (fw_port){.fd = -1};
    fw_endpoint wanted = {"127.0.0.1", FW_DEFAULT_PORT};
    if (options->listen && !fw_endpoint_parse(options->listen, &wanted, err)) {
        fw_error_prefix(err, "--listen");
        return false;
    }
    if (options->advertise && !parse_advertised(options->advertise, &port->advertised, err))
        return false;
    char *path = fw_format("%s/port", directory);
    uint16_t previous = recall_port(path);
    port->fd = listen_on(&wanted, previous, err);
    if (port->fd >= 0) {
        describe(port);
        if (port->bound.port != previous)
            remember_port(path, port->bound.port);
    }
    free(path);
    return port->fd >= 0;
}
