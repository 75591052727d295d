/*
 * One connection, on either side.
 *
 *   HANDSHAKE -> ESTABLISHED -> ENDING -> DRAINING -> freed
 *       `------------------------^
 *
 * Only the first two are live, and nothing is sent on any other. Ending one is safe anywhere: it
 * only marks it. After UCX's progress has returned, the role is told and the endpoint is closed by
 * force. It then drains until UCX has returned every request; those it keeps are parked.
 */
#pragma once

#include "iodemo/connect/worker.h"
#include "iodemo/verify/wire.h"

enum conn_state {
    CONN_HANDSHAKE,
    CONN_ESTABLISHED,
    CONN_ENDING,
    CONN_DRAINING,
};

struct conn {
    struct worker *worker;
    enum conn_state state;
    ucp_ep_h ep;
    const struct api *api; /* on a server, NULL until the client has shown which it uses */
    uint32_t id, peer_id;

    /* What the handshake settled. */
    bool extended; /* the peer is one of ours */
    bool validate;
    bool fill; /* even if not validating, because the peer is */
    uint64_t chunk, control_size, timeout_ns;

    TAILQ_HEAD(, io) ios; /* oldest first */
    uint64_t in_flight;   /* reads and writes */
    uint32_t newest_sn;   /* on a server, of the requests so far */
    uint64_t held_bytes;
    uint64_t longest_received; /* payload; up to here, both sides' chunk sizes are known to agree */
    struct tally done, reported;

    const char *farewell; /* once set, an error is an orderly end for this reason */
    const char *reason;   /* why it ended */
    bool deliberate, was_established;
    uint64_t created, deadline; /* the deadline is the role's while live */
    bool closing, parked;       /* the first: UCX has not finished closing the endpoint */

    struct client_handshake *handshake; /* on a client; it leads to the channel that holds it */
    uint64_t number; /* in records: on a client, that of its place on the command line */
    struct address peer, local;
    struct address_exchange *exchange; /* under --wireup address */
    char name[ADDRESS_TEXT_SIZE + 64]; /* as in the log */
    struct hash_node id_node, endpoint_node;
    TAILQ_ENTRY(conn) link;
};

/* It has no endpoint yet. */
struct conn *conn_new(struct worker *worker, const struct address *peer);

/* Makes the endpoint, with error handling added to the parameters, and tells the role. */
void conn_open(struct conn *conn, ucp_ep_params_t *params);

/* Starts a client's way to conn_open. The source may be NULL. */
void conn_dial(struct conn *conn, const struct address *source);

static inline bool conn_is_live(const struct conn *conn)
{
    return conn->state <= CONN_ESTABLISHED;
}

/* These find only live connections. */
struct conn *conn_by_id(const struct worker *worker, uint32_t id);
struct conn *conn_by_endpoint(const struct worker *worker, ucp_ep_h ep);

/* Logs it, and returns the fields of its `connected` record. */
json_t *conn_establish(struct conn *conn);

/* These do nothing to a connection that is not live. The reason must be a constant. */
void conn_close(struct conn *conn, const char *reason);
void conn_fail(struct conn *conn, const char *reason);
void conn_fail_status(struct conn *conn, const char *call, ucs_status_t status);

/* Logs an error about the peer's conduct, and fails the connection. */
PRINTF(2) void conn_refuse(struct conn *conn, const char *format, ...);

/* Checks a control message that has arrived, and hands it to the role. */
void conn_deliver(struct conn *conn, struct incoming *message);

/* Writes a `conn` record. Consumes the fields, which may be NULL. */
void conn_record(const char *peer, uint64_t number, const char *event, json_t *fields);

/* For the worker: takes ENDING connections to DRAINING, and keeps the deadlines of those. */
void conn_close_ended(struct worker *worker);
void conn_watch_draining(struct worker *worker, bool last_call);

/* For io.c: frees a draining connection if nothing of it is left. */
void conn_release(struct conn *conn);
