/*
 * A channel is a place on the client's command line for one connection. It connects, follows the
 * progress of its traffic, leaves in order, and connects again after each loss.
 */
#pragma once

#include "iodemo/ops/io.h"
#include "iodemo/roles/backlog.h"
#include "iodemo/roles/dispatch.h"
#include "iodemo/roles/loop.h"

enum channel_state {
    CHANNEL_DOWN,   /* until `due` */
    CHANNEL_QUEUED, /* for its turn to connect */
    CHANNEL_CONNECTING,
    CHANNEL_UP,      /* until `due`, under --churn */
    CHANNEL_LEAVING, /* its operations are finishing */
    CHANNEL_CLOSING, /* it has said goodbye */
};

struct channel {
    struct dispatch_lane lane;
    struct channel_set *set;
    struct remote_server *server;
    struct conn *conn; /* whose owner it is */
    enum channel_state state;
    bool has_connected; /* so bad data or silence in a handshake is not down to a flag */
    bool moving;        /* it has completed something since it connected or stalled */
    bool lost;          /* its last connection, or attempt, failed */
    bool reported_timeout;
    uint64_t last_progress, due;
    uint64_t last_duration; /* of its latest operation */
    uint64_t cleared;       /* as a connection's, over all of them; or 0 */
    uint64_t served;        /* by the server's count, as it answered the goodbye; or 0 */
    uint64_t index, attempts;
    uint64_t succeeded; /* on the connections that have ended */
    TAILQ_ENTRY(channel) link;

    struct channel_interval {
        struct tally done; /* but for what its connection has yet to report */
        uint64_t latency_sum[OP_KINDS], latency_max[OP_KINDS];
    } interval;
};

struct remote_server {
    struct dispatch_group group;
    const struct server_spec *spec;
    struct channel *channels;
    TAILQ_HEAD(, channel) queued;
    unsigned connecting;
    uint64_t last_answer; /* to a handshake, a goodbye or an operation; 0 if it was never reached */
};

/* A worker's channels. */
struct channel_set {
    struct worker_loop *loop;
    struct dispatch dispatch;
    struct remote_server *servers;
    struct channel *channels;
    size_t count;
    bool may_connect; /* a queued channel's turn may have come */
    uint64_t stall_ns, churn_random;
    struct backlog backlog;
};

void channel_set_open(struct channel_set *set, struct worker_loop *loop,
                      const struct settings *settings);
void channel_set_free(struct channel_set *set);
void channel_set_connect_queued(struct channel_set *set);

/* At the end: says of each server that was never reached, or is lost, that it is. */
bool channel_set_is_whole(const struct channel_set *set);

/* Has it connect when its turn comes. */
void channel_enqueue(struct channel *channel);

/* Starts an orderly close. The goodbye follows its last operation, unless it is said sooner. */
void channel_leave(struct channel *channel, enum close_reason reason);
void channel_say_goodbye(struct channel *channel);

/* Declares a stall, if the channel has been without progress for long enough. */
void channel_check_stall(struct channel *channel, uint64_t now);

/* Its connection's name and counts, for the log. */
#define CHANNEL_DESCRIPTION_SIZE (LOG_SOURCE_SIZE + 64 * OP_KINDS)
const char *channel_describe(const struct conn *conn, char text[CHANNEL_DESCRIPTION_SIZE]);

void channel_on_connected(struct channel *channel);

/* `due` is before its start if only this process, held up, kept it waiting. That is a stall too. */
void channel_on_started(struct channel *channel, const struct io *io, uint64_t due);
void channel_on_completed(struct channel *channel, const struct io *io);
void channel_on_goodbye_done(struct channel *channel, uint64_t served);
void channel_on_ended(struct channel *channel);
