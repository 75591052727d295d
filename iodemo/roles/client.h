/*
 * The client. client.c starts and completes operations, channel.c keeps each connection up, and
 * client_report.c prints how they are doing.
 */
#pragma once

#include "iodemo/roles/client_handshake.h"
#include "iodemo/roles/dispatch.h"

enum channel_state {
    CHANNEL_DOWN,   /* until `due` */
    CHANNEL_QUEUED, /* for its turn to connect */
    CHANNEL_CONNECTING,
    CHANNEL_UP,      /* until `due`, under --churn */
    CHANNEL_LEAVING, /* its operations are finishing */
    CHANNEL_CLOSING, /* it has said goodbye */
};

/* A place on the command line for one connection, which is filled again after each loss. */
struct channel {
    struct dispatch_lane lane;
    struct remote_server *server;
    struct conn *conn;
    enum channel_state state;
    bool moving; /* it has completed something since it connected or stalled */
    bool lost;   /* its last connection, or attempt, failed */
    bool reported_timeout;
    uint64_t last_progress, due;
    uint64_t last_duration; /* of its latest operation */
    uint64_t index, attempts;
    const char *leaving_for;
    struct client_handshake handshake;
    TAILQ_ENTRY(channel) link;

    uint64_t submitted[2]; /* on this connection, by whether they are reads */
    struct tally done, reported;
    uint64_t latency_sum[2], latency_max[2]; /* of this interval, for -V */
};

/* A server. */
struct remote_server {
    struct dispatch_group group;
    const struct server_spec *spec;
    struct channel *channels;
    TAILQ_HEAD(, channel) queued;
    unsigned connecting;
    uint64_t last_answer; /* to a handshake, a goodbye or an operation; 0 if it was never reached */
};

struct client {
    struct worker worker;
    struct dispatch dispatch;
    struct workload workload;
    struct remote_server *servers;
    struct channel *channels;
    bool may_connect; /* a queued channel's turn may have come */
    uint32_t last_sn;
    uint64_t stall_ns, churn_random;
    uint64_t schedule_start; /* under --rate */
    double schedule_offset;  /* of the next intended start, in ns */
};

/* Returns the exit code. */
int client_run(const struct settings *settings);

static inline struct client *client_of(struct worker *worker)
{
    return container_of(worker, struct client, worker);
}

static inline struct channel *channel_of(const struct conn *conn)
{
    return container_of(conn->handshake, struct channel, handshake);
}

/* channel.c */
void channel_connect_queued(struct client *client);
void channel_tick(struct client *client, struct channel *channel);
void channel_on_ended(struct conn *conn);

/* Call before the dispatcher hears of a completion, if the channel is not moving or has been slow.
 */
void channel_resumed(struct client *client, struct channel *channel);

/* Starts an orderly close. The reason goes into the record. */
void channel_leave(struct client *client, struct channel *channel, const char *reason);

/* Call these when a leaving channel has nothing in flight, and when its goodbye is answered. */
void channel_say_goodbye(struct client *client, struct channel *channel);
void channel_on_goodbye_done(struct client *client, struct channel *channel);

/* client_report.c: as role.report. */
json_t *client_report(struct worker *worker, double seconds);
