/*
 * What io_run needs to know of a client's traffic while it runs: its speed, and whether every
 * connection works. The verdict is the analyzer's. Nothing here does I/O.
 *
 * Our client tells of each change in a connection, so silence means that it works or is idle. Of a
 * stock client there are only the report lines.
 */
#pragma once

#include <jansson.h>
#include <stdbool.h>

struct meter_conn {
    bool has_connected;
    bool up;        /* connected, and not stalled */
    bool proven;    /* seen to work during the watch. Under churn, no moment has them all up */
    double since;   /* when `up` last changed */
    double allowed; /* while it is stalled: the seconds that a slow link may take for its bytes */
};

/* A zeroed one has been watching since time 0. Times are those at which lines arrive. */
struct traffic_meter {
    double bytes_per_second;
    double watched_from;
    double last_report; /* or the client's first word; 0 before that */
    double last_step;   /* of its start: its first word with UCX set up, or a connection's first */

    struct meter_conn *conns;
    size_t count;
    double interval, stall_time;
    bool has_moved;
    bool owes_report; /* it was overdue with one when the watch began, and still is */
};

/* Forgets the client, whose life is over. */
void meter_reset(struct traffic_meter *meter);

/* Any record of a client. */
void meter_add_record(struct traffic_meter *meter, const json_t *record, double now);

/* Any line of a client that writes no records. */
void meter_add_line(struct traffic_meter *meter, const char *line, double now);

/* Bytes a second in its last report, or 0 once the next is overdue. */
double meter_speed(const struct traffic_meter *meter, double now);

/* From now on, every connection has to be seen to work again. */
void meter_watch(struct traffic_meter *meter, double now);

/* The same for only those that are stalled or down. */
void meter_watch_stopped(struct traffic_meter *meter, double now);

/* Whether every connection has been seen to work, and the client owes no report. */
bool meter_flows(const struct traffic_meter *meter, double now);

/* The most that is allowed to any connection. */
double meter_allowed(const struct traffic_meter *meter);

/* When the oldest stop that is still awaited began, or `now` if none is known. */
double meter_stopped_since(const struct traffic_meter *meter, double now);
