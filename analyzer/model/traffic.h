/*
 * Follows a client's connections and operations, from its records or else from its report lines.
 * Only a client's completions prove traffic: a stock server also counts requests that failed.
 *
 * A run can have any number of outages, so they are not kept. Each is shown to the observer as it
 * ends, and what it tells of a fault is added to that fault's impact.
 */
#pragma once

#include "analyzer/model/history.h"
#include "analyzer/model/pace.h"

/* Seconds before a client's end from which connection errors are teardown. */
#define TEARDOWN 3.0

/* A time in which some of a client's connections moved no data. */
struct outage {
    const char *peer; /* NULL for all of the client's servers */
    int conn;         /* or -1 for all connections to the peer */
    struct place since;
    double detected; /* the first error, or NAN */
    double until;
    double healthy;  /* its seconds under no fault */
    double shown;    /* the same of the longest outage within it that was shown on its own */
    bool open;       /* it lasted until the end of the run */
    bool deliberate; /* it began with start-up or with a close on purpose */
    bool estimated;  /* `since` is only the last report; data may have moved until a fault hit */
};

/* An outage, and a fault behind it. */
struct hit {
    const struct outage *outage;
    size_t fault;  /* its number, from 1 */
    bool first;    /* no earlier fault is behind the outage too */
    double detect; /* or NAN */
    double waited; /* from the fault's end until the outage's, not counting later faults */
};

struct observer {
    void (*outage)(struct observer *observer, const struct outage *outage);
    void (*hit)(struct observer *observer, const struct hit *hit);
    void (*pace)(struct observer *observer, const struct pace_change *change);
};

/* All of a client's traffic, or that with one server, as periodic reports show it. */
struct flow {
    char *peer;         /* NULL for the whole client */
    struct place moved; /* the last report with data, or the client's start */
    bool idle;          /* a later report had none */
    double detected;    /* the first error since, or NAN */
    double shown;       /* as in an outage, since */
    struct pace pace;
};

/* One connection, as records show it. */
struct connection {
    uint32_t peer;
    bool down, deliberate;
    struct place since;
    double detected;
};

struct traffic {
    const char *log;
    struct history *history;
    struct observer *observer;
    bool from_records;
    double interval;   /* between reports */
    double rate;       /* operations a second that it was asked to start; 0 at full speed */
    double stall_time; /* a longer stall has a record; INFINITY without records */
    double first_io;   /* or NAN */

    struct flow all, *peers;
    size_t peer_count;
    struct connection *connections;
    size_t connection_count;
    struct place last;   /* the last record */
    double report_error; /* the first error since the last report line, or NAN */

    /* For each fault that has started, whether it is known if the client ran right through it. */
    bool *decided;
    size_t decided_count, first_undecided;
};

void traffic_init(struct traffic *traffic, const char *log, struct history *history,
                  struct observer *observer);

/* From a log. An error is any sign that a connection was lost. */
void traffic_line_start(struct traffic *traffic, struct place place);
void traffic_line_error(struct traffic *traffic, double time);
void traffic_line_report(struct traffic *traffic, const struct event *event);

/* From records. An interval is `whole` unless the client was stopped in it. */
void traffic_record_start(struct traffic *traffic, const struct event *event);
void traffic_record_conn(struct traffic *traffic, const struct event *event);
void traffic_record_interval(struct traffic *traffic, const struct event *event, bool whole);

/* Shows what is still open at the client's end. */
void traffic_finish(struct traffic *traffic, double end);

/* The faults' impacts point into it. */
void traffic_free(struct traffic *traffic);

/* The rest is for the files behind this header. */

void traffic_finish_lines(struct traffic *traffic, double end);
void traffic_finish_records(struct traffic *traffic, double end);

/* NULL if there are too many. The pointer holds until the next call. */
struct flow *traffic_peer(struct traffic *traffic, struct text name);

/* Takes an interval of the whole client. `all_moving`: none of its connections stood still. */
void traffic_sample(struct traffic *traffic, const struct sample *sample, bool all_moving);

void flow_moved(struct flow *flow, struct place place);

/* What a flow's outage looks like if it ends then. */
struct outage flow_outage(const struct flow *flow, double until);

/* Measures an outage and shows it. The second also finds the faults that caused it. */
void outage_show(struct traffic *traffic, struct outage *outage);
void outage_attribute(struct traffic *traffic, struct outage *outage);
