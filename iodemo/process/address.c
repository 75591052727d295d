#include "iodemo/process/address.h"

#include <arpa/inet.h>
#include <netdb.h>

#include "common/options/units.h"

void address_set(struct address *address, const struct sockaddr_storage *storage)
{
    bool ipv6 = storage->ss_family == AF_INET6;
    char host[64] = "?", port[8] = "0";

    address->storage = *storage;
    address->length = ipv6 ? sizeof(struct sockaddr_in6) : sizeof(struct sockaddr_in);
    getnameinfo(address_socket(address), address->length, host, sizeof(host), port, sizeof(port),
                NI_NUMERICHOST | NI_NUMERICSERV);
    snprintf(address->text, sizeof(address->text), ipv6 ? "[%s]:%s" : "%s:%s", host, port);
}

bool address_same_host(const struct sockaddr *a, const struct sockaddr *b)
{
    if (a->sa_family != b->sa_family)
        return false;
    if (a->sa_family == AF_INET6)
        return IN6_ARE_ADDR_EQUAL(&((const struct sockaddr_in6 *)a)->sin6_addr,
                                  &((const struct sockaddr_in6 *)b)->sin6_addr);
    return a->sa_family == AF_INET && ((const struct sockaddr_in *)a)->sin_addr.s_addr ==
                                          ((const struct sockaddr_in *)b)->sin_addr.s_addr;
}

static bool resolve(const char *host, unsigned port, struct address *address, struct error *error)
{
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV}, *list;
    struct sockaddr_storage storage = {0};
    char service[16];

    snprintf(service, sizeof(service), "%u", port);

    int status = getaddrinfo(host, service, &hints, &list);

    if (status || !list)
        return error_set(error, "unknown host '%s': %s", host, gai_strerror(status));

    /* A server listens on IPv4 unless it is told otherwise. */
    const struct addrinfo *best = list;

    for (const struct addrinfo *entry = list; entry; entry = entry->ai_next) {
        if (best->ai_family != AF_INET && entry->ai_family == AF_INET)
            best = entry;
    }
    memcpy(&storage, best->ai_addr, best->ai_addrlen);
    freeaddrinfo(list);
    address_set(address, &storage);
    return true;
}

static bool parse_field(const char *text, const char *name, unsigned max, unsigned *number,
                        struct error *error)
{
    uint64_t value;

    if (!text)
        return true;
    if (!units_parse_count(text, &value, error) || !value || value > max)
        return error_set(error, "the %s '%s' is not a number from 1 to %u", name, text, max);
    *number = (unsigned)value;
    return true;
}

bool address_parse(const char *text, unsigned port, struct address *address, unsigned *count,
                   struct error *error)
{
    AUTO_FREE char *copy = xstrdup(text + strspn(text, " \t"));
    char *host = copy, *rest = copy;
    struct in6_addr bare;

    for (char *end = copy + strlen(copy); end > copy && strchr(BLANKS, end[-1]);)
        *--end = '\0';
    if (*rest == '[') {
        rest++;
        host = strsep(&rest, "]");
        if (!rest || *strsep(&rest, ":"))
            return error_set(error, "write an IPv6 address as [::1] or [::1]:1337");
    } else if (inet_pton(AF_INET6, rest, &bare) == 1) {
        rest = NULL;
    } else {
        strsep(&rest, ":");
    }
    if (count)
        *count = 1;
    if (!parse_field(strsep(&rest, ":"), "port", UINT16_MAX, &port, error) ||
        (count && !parse_field(strsep(&rest, ":"), "count", ADDRESS_MAX_COUNT, count, error)))
        return false;
    if (rest)
        return error_set(error, "too many colons; an IPv6 address goes in brackets");
    return resolve(host, port, address, error);
}
