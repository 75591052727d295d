/* Checks what a peer sends, and decides what a message that cannot be right leads to. */
#pragma once

#include "iodemo/ops/io.h"

#define PROTOCOL_TOO_LONG SIZE_MAX /* the length of a message that UCX had to truncate */

/* Checks a control message that has arrived, and hands it to the role. */
void protocol_deliver(struct conn *conn, struct incoming *message);

/* Between two of ours, a request or reply of another length is a violation. */
bool protocol_check_length(struct conn *conn, const struct incoming *message);

/* Wrong padding is corruption. */
void protocol_check_padding(const struct conn *conn, const struct incoming *message);

/* A payload, or a chunk of it, had another length than it should have. */
void protocol_wrong_length(struct io *io, size_t expected, size_t length);

/*
 * On a client this is corruption. On a server it is only if the peer is one of ours that validates;
 * any other may just be confused, and only loses its connection. The I/O may be NULL.
 */
PRINTF(4)
void protocol_violation(struct conn *conn, const struct io *io, const char *kind,
                        const char *format, ...);

/* A symptom that more likely means that the peer has other flags. EXIT_USAGE on a client. */
PRINTF(2) void protocol_flags_differ(struct conn *conn, const char *format, ...);
