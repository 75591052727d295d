/*
 * The client's side of what passes before the first operation (docs/wire-protocol.md): the tag
 * API's ids, the probe, and between two of ours the set-up. It settles the connection's terms, and
 * where the server is stock it names the flags that do not match.
 */
#pragma once

#include "iodemo/ops/io.h"

/* Outlives its connection, and serves the next one to the same server. */
struct greeting {
    void (*done)(struct conn *conn); /* runs when the connection is fit for traffic */
    bool succeeded_before;           /* then bad data or silence is not down to a flag */
};

/* These take a connection whose `greeting` is set. */
void greeting_start(struct conn *conn);
void greeting_on_stream_id(struct conn *conn, uint32_t id);
void greeting_on_reply(struct conn *conn, struct incoming *message);

/* Logs what a greeting that ran out of time suggests, if it suggests anything. */
void greeting_explain_timeout(const struct conn *conn);
