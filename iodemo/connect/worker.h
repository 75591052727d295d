/* What a client and a server share: the worker, buffers, connections, timers, and the way out. */
#pragma once

#include "iodemo/connect/hash_table.h"
#include "iodemo/memory/buffer.h"
#include "iodemo/process/stats.h"
#include "iodemo/ucx/poller.h"

struct conn;
struct worker;
struct incoming;

struct role_ops {
    const char *name; /* as in the exit line */
    double tick_seconds;

    /* These three may run inside UCX's progress. */
    void (*on_endpoint)(struct conn *conn);
    void (*on_stream_id)(struct conn *conn, uint32_t id);
    void (*on_message)(struct conn *conn, struct incoming *message);

    /* The rest never do. on_ended is the last that the role hears of a connection. */
    void (*on_ended)(struct conn *conn);
    uint64_t (*step)(struct worker *worker);   /* as poller.step; may be NULL */
    void (*tick)(struct worker *worker);       /* keeps deadlines */
    void (*on_stop)(struct worker *worker);    /* start ending every connection */
    void (*on_cleanup)(struct worker *worker); /* the worker is about to go; may be NULL */

    /* Prints an interval's report lines, and returns the role's own fields for its record. */
    json_t *(*report)(struct worker *worker, double seconds);
};

struct worker {
    const struct settings *settings;
    const struct role_ops *role;
    struct poller poller;
    struct memory memory;
    struct buffer_pool pool;
    struct stats stats;
    uint64_t descriptor_limit;
    bool called_ucp; /* since the last step */

    /* conn.c */
    TAILQ_HEAD(, conn) live, ending, draining;
    struct hash_table by_id, by_endpoint;
    uint32_t last_id;
    uint64_t last_serial, established, parked;
    uint64_t held_bytes; /* of buffers, by live connections */

    /* io.c and transfer.c */
    struct hash_table awaiting_reply;
    TAILQ_HEAD(, io) spare_ios;
    LIST_HEAD(, transfer) spare_transfers;

    struct hash_table known_workers; /* address_exchange.c */
    struct inbox *inbox;             /* NULL for a client of active messages */
    struct quarantine *quarantine;

    uint64_t started, last_report, last_trim;
    uint64_t stopped;   /* when the stop began, or 0 */
    const char *status; /* for the exit line */
    int code;
    ev_timer tick, report;
    ev_async stop_request;
};

/* Exits if the process cannot be set up. */
void worker_open(struct worker *worker, const struct settings *settings,
                 const struct role_ops *role);

/* Runs until a stop has ended every connection. */
void worker_run(struct worker *worker);

/* Starts an orderly end, if it has not started. Not inside UCX's progress. */
void worker_stop(struct worker *worker, const char *status, int code);

/* Whether this share of --exit-time has passed since the stop began. */
bool worker_stopping_for(const struct worker *worker, double share);

#define WORKER_DRAIN_SHARE (1 / 3.0) /* operations in flight may finish */
#define WORKER_GOODBYE_SHARE 0.55    /* the peer may answer a goodbye */
#define WORKER_CLOSE_SHARE 0.7       /* UCX may return its requests */

/* Prints the last report and the summary, cleans up, and returns the exit code. */
int worker_finish(struct worker *worker);

/* Prints the same, and ends the process at once, from anywhere. */
_Noreturn void worker_abort(struct worker *worker, const char *status, int code);

/* The descriptors that so many connections need. */
uint64_t worker_descriptors_for(uint64_t connections);
