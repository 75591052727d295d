/*
 * The client. client.c starts and completes operations, slot.c keeps each connection up, and
 * client_report.c prints how they are doing.
 */
#pragma once

#include "iodemo/roles/client_handshake.h"
#include "iodemo/roles/dispatch.h"

enum slot_state {
    SLOT_DOWN,   /* until `due` */
    SLOT_QUEUED, /* for its turn to connect */
    SLOT_CONNECTING,
    SLOT_UP,      /* until `due`, under --churn */
    SLOT_LEAVING, /* its operations are finishing */
    SLOT_PARTING, /* it has said goodbye */
};

/* A place on the command line for one connection, which is filled again after each loss. */
struct slot {
    struct dispatch_lane lane;
    struct target *target;
    struct conn *conn;
    enum slot_state state;
    bool moving; /* it has completed something since it connected or stalled */
    bool lost;   /* its last connection, or attempt, failed */
    bool reported_timeout;
    uint64_t last_progress, due;
    uint64_t last_duration; /* of its latest operation */
    uint64_t index, attempts;
    const char *leaving_for;
    struct greeting greeting;
    TAILQ_ENTRY(slot) link;

    uint64_t submitted[2]; /* on this connection, by whether they are reads */
    struct tally done, reported;
    uint64_t latency_sum[2], latency_max[2]; /* of this interval, for -V */
};

/* A server. */
struct target {
    struct dispatch_group group;
    const struct server_spec *spec;
    struct slot *slots;
    TAILQ_HEAD(, slot) queued;
    unsigned connecting;
    uint64_t last_answer; /* to a greeting, a goodbye or an operation; 0 if it was never reached */
};

struct client {
    struct engine engine;
    struct dispatch dispatch;
    struct workload workload;
    struct target *targets;
    struct slot *slots;
    bool may_connect; /* a queued slot's turn may have come */
    uint32_t last_sn;
    uint64_t stall_ns, churn_random;
    uint64_t schedule_start; /* under --rate */
    double schedule_offset;  /* of the next intended start, in ns */
};

/* Returns the exit code. */
int client_run(const struct settings *settings);

static inline struct client *client_of(struct engine *engine)
{
    return container_of(engine, struct client, engine);
}

static inline struct slot *slot_of(const struct conn *conn)
{
    return container_of(conn->greeting, struct slot, greeting);
}

/* slot.c */
void slot_connect_queued(struct client *client);
void slot_tick(struct client *client, struct slot *slot);
void slot_on_ended(struct conn *conn);

/* Call before the dispatcher hears of a completion, if the slot is not moving or has been slow. */
void slot_resumed(struct client *client, struct slot *slot);

/* Starts an orderly close. The reason goes into the record. */
void slot_leave(struct client *client, struct slot *slot, const char *reason);

/* Call these when a leaving slot has nothing in flight, and when its goodbye is answered. */
void slot_say_goodbye(struct client *client, struct slot *slot);
void slot_on_goodbye_done(struct client *client, struct slot *slot);

/* client_report.c: as role.report. */
json_t *client_report(struct engine *engine, double seconds);
