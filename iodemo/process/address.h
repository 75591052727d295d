/* Socket addresses as users write them: a name, an IPv4 address, or an IPv6 one in brackets. */
#pragma once

#include <sys/socket.h>

#include "common/base/base.h"

#define ADDRESS_TEXT_SIZE 80
#define ADDRESS_MAX_COUNT 64512

struct address {
    struct sockaddr_storage storage;
    socklen_t length;
    char text[ADDRESS_TEXT_SIZE]; /* numeric, with the port */
};

/* HOST[:PORT], or with a count HOST[:PORT[:COUNT]]. `port` is the default. IPv4 is preferred. */
bool address_parse(const char *text, unsigned port, struct address *address, unsigned *count,
                   struct error *error);

void address_set(struct address *address, const struct sockaddr_storage *storage);

/* Whether the IP addresses are the same, whatever the ports. */
bool address_same_host(const struct sockaddr *a, const struct sockaddr *b);

/* A TCP socket of the address's family that does not block, or -1. */
static inline int address_new_socket(const struct address *address)
{
    return socket(address->storage.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

static inline const struct sockaddr *address_socket(const struct address *address)
{
    return (const struct sockaddr *)&address->storage;
}
