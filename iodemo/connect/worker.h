/*
 * What the connections of one thread share: an event loop, a UCP worker, buffers and counters. Only
 * that thread touches it.
 */
#pragma once

#include "iodemo/connect/hash_table.h"
#include "iodemo/memory/quarantine.h"
#include "iodemo/ucx/poller.h"

#define WORKER_AWAITED_TAGS 65536

struct worker {
    struct demo_process *process;
    const struct settings *settings;
    struct heartbeat *heartbeat;
    struct ev_loop *ev;
    struct poller poller;
    struct memory memory;
    struct buffer_pool pool;
    struct quarantine quarantine;
    struct stats stats; /* of this interval */
    bool called_ucp;    /* since the last step */
    uint64_t stopped;   /* when the stop began, or 0 */

    /* Connections. */
    const struct conn_handlers *handlers;
    ucp_listener_h listener; /* a server's, under --wireup sockaddr */
    TAILQ_HEAD(, conn) live, ending, draining;
    struct hash_table by_id, by_endpoint;
    json_t *endpoints_made; /* under --wireup address: a count for each hash of a peer's address */
    uint32_t last_id;
    uint64_t last_serial, established, parked;
    uint64_t held_bytes; /* of buffers, by live connections */

    /* Their I/Os. */
    struct hash_table awaiting_reply;
    TAILQ_HEAD(, io) spare_ios;
    LIST_HEAD(, transfer) spare_transfers;
    uint64_t *awaited_tags; /* for tag_was_awaited */
};

/* Waits for the link, and starts UCX. Exits if it cannot. */
void worker_open(struct worker *worker, struct demo_process *process, uint64_t features);
void worker_close(struct worker *worker);

/* Whether this share of --exit-time has passed since the stop began. */
bool worker_stopping_for(const struct worker *worker, double share);

#define WORKER_DRAIN_SHARE (1 / 3.0) /* operations in flight may finish */
#define WORKER_GOODBYE_SHARE 0.55    /* the peer may answer a goodbye */
#define WORKER_CLOSE_SHARE 0.7       /* UCX may return its requests */
