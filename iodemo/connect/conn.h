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
    bool answers_pings;
    bool keeps_order;      /* all its messages take one TCP socket, from host memory */
    bool close_stops_peer; /* no lane lets the peer reach our memory once we have closed it */
    uint64_t chunk, control_size, timeout_ns;
    uint64_t client_window; /* 0 on a client */

    TAILQ_HEAD(, io) ios; /* oldest first */
    uint64_t in_flight;   /* operations */
    uint32_t newest_sn;   /* on a server, of the requests so far */
    uint64_t held_bytes;
    uint64_t longest_received; /* payload; up to here, both sides' chunk sizes are known to agree */
    struct tally done, reported;

    /* For iodemo/ops/account.h. */
    struct ledger ledger;
    uint64_t bytes_in_flight;
    uint64_t cleared; /* every operation that started before then has succeeded, and one then too */
    uint64_t laps, ping_lap;
    uint32_t overdue_sn; /* that the last ping named, on either side */
    bool pinging, reported_loss;
    bool client_has_all; /* by its goodbye, it has completed each operation that the server got */

    enum close_reason leaving_for; /* while an orderly end is under way */
    bool said_goodbye;             /* so an error is no more than that end */
    const char *reason;            /* why it ended */
    enum close_reason closed_for;  /* the same if it was on purpose, or else CLOSE_UNKNOWN */
    bool was_established;
    uint64_t deadline;    /* the role's while it is live */
    bool closing, parked; /* the first: UCX has not finished closing the endpoint */

    void *owner;     /* for the role */
    uint64_t number; /* in records: on a client, that of its place on the command line */
    struct address peer, local;
    struct address_exchange *exchange; /* under --wireup address */
    char name[LOG_SOURCE_SIZE];        /* as in the log */
    struct hash_node id_node, endpoint_node;
    TAILQ_ENTRY(conn) link;
};

/* A control message that has arrived. It is valid only during the call that delivers it. */
struct incoming {
    struct wire_header header;
    const void *bytes;
    size_t length;

    /* An active message's payload: its data, or what to fetch it with. */
    void *data;
    size_t data_length;
    bool must_fetch, fetched;
};

/* How a role hears of its connections. */
struct conn_handlers {
    /* These may run inside UCX's progress. */
    void (*on_endpoint)(struct conn *conn);
    void (*on_stream_id)(struct conn *conn, uint32_t id);
    void (*on_message)(struct conn *conn, struct incoming *message);

    /* This never does. It is the last that the role hears of a connection. */
    void (*on_ended)(struct conn *conn);
};

/* It has no endpoint yet. */
struct conn *conn_new(struct worker *worker, const struct address *peer);

/* Makes the endpoint, with error handling added to the parameters, and tells the role. */
void conn_open(struct conn *conn, ucp_ep_params_t *params);

/* As conn_open, to the peer's socket address. The source may be NULL. */
void conn_dial(struct conn *conn, const struct address *source);

static inline bool conn_is_live(const struct conn *conn)
{
    return conn->state <= CONN_ESTABLISHED;
}

/* Of one that has ended. */
static inline bool conn_has_failed(const struct conn *conn)
{
    return conn->closed_for == CLOSE_UNKNOWN;
}

/* These find only live connections. */
struct conn *conn_by_id(const struct worker *worker, uint32_t id);
struct conn *conn_by_endpoint(const struct worker *worker, ucp_ep_h ep);

/* Logs it, and returns the fields of its `connected` record. */
json_t *conn_establish(struct conn *conn, const char *api);

/* These do nothing to a connection that is not live. A failure's reason must be a constant. */
void conn_close(struct conn *conn, enum close_reason reason);
void conn_fail(struct conn *conn, const char *reason);
void conn_fail_status(struct conn *conn, const char *call, ucs_status_t status);

/* Logs an error about the peer's conduct, and fails the connection with this reason. */
#define CONN_REFUSED "protocol error"
PRINTF(2) void conn_refuse(struct conn *conn, const char *format, ...);

/* Writes a `conn` record. Consumes the fields, which may be NULL. */
void conn_record(const struct conn *conn, enum conn_event event, json_t *fields);

/* The same for one that has ended, with its reason and its ledger. */
void conn_record_end(const struct conn *conn, enum conn_event event, json_t *fields);

/* Frees a draining connection if nothing of it is left. */
void conn_release(struct conn *conn);
