/*
 * The client's side of what passes before the first operation (docs/wire-protocol.md): the tag
 * API's ids, the probe, and between two of ours the set-up. It settles the connection's terms, and
 * where the server is stock it names the flags that do not match.
 */
#pragma once

#include "iodemo/ops/io.h"

/* Outlives its connection, and serves the next one to the same server. */
struct client_handshake {
    void (*done)(struct conn *conn); /* runs when the connection is fit for traffic */
    bool succeeded_before;           /* then bad data or silence is not down to a flag */
};

/* These take a connection whose `handshake` is set. */
void client_handshake_start(struct conn *conn);
void client_handshake_on_stream_id(struct conn *conn, uint32_t id);
void client_handshake_on_reply(struct conn *conn, struct incoming *message);

/* Logs what a handshake that ran out of time suggests, if it suggests anything. */
void client_handshake_explain_timeout(const struct conn *conn);
