/*
 * --wireup address: the two sides swap worker addresses over a TCP connection of their own, and
 * each makes an endpoint from the other's. That connection then stays open, and its end is the end
 * of the UCP connection, as with UCX's own connection manager.
 */
#pragma once

#include "iodemo/connect/conn.h"

/* Each starts the swap for a connection that has no endpoint yet. The second takes the socket. */
void address_exchange_connect(struct conn *conn, const struct address *source);
void address_exchange_accept(struct conn *conn, int fd);

void address_exchange_close(struct conn *conn);
