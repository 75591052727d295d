/*
 * Follows a client's connections and operations, from its records or else from its report lines.
 * Only a client's completions prove traffic: a stock server also counts requests that failed.
 *
 * A run can have any number of outages, so they are not kept. Each is shown to the observer as it
 * ends, and what it tells of a fault is added to that fault's impact.
 */
#pragma once

#include "analyzer/model/lapse.h"
#include "analyzer/model/moments.h"
#include "analyzer/model/pace.h"

/* Seconds before a client's end from which connection errors are teardown. */
#define TEARDOWN 3.0
/* Seconds that a client may take to start, UCX included, before that counts as no traffic. */
#define SLOW_START 60.0

/* A time in which some of a client's connections moved no data. */
struct outage {
    const char *peer; /* NULL for all of the client's servers */
    int conn;         /* or -1 for all connections to the peer */
    struct place since;
    struct standing standing;
    double failed;    /* when the first of them did, or NAN */
    bool by_deadline; /* that was the client's own doing, and UCX had reported nothing */
    double until;
    double healthy; /* its seconds in which no fault gave it cause */
    double slack;   /* how many of those TCP's back-off or its workload accounts for */
    double shown;   /* the same as `healthy` of the longest within it that was shown on its own */
    double paused;  /* from when it waited for an answer, or NAN */
    double
        unexplained_silence; /* after its faults, that back-off and workload do not account for */
    double allowed;          /* how long a wait its workload accounts for */
    double at_least_rate; /* or, if that is not known yet, how long its bytes take at LEAST_RATE */
    bool open;            /* it lasted until the end of the run */
    bool deliberate;      /* it began with start-up or with a close on purpose */
    bool in_handshake;    /* after such a close, nothing but connecting again held it up */
    bool estimated; /* `since` is only the last report; data may have moved until a fault hit */
    bool over_tcp;  /* as far as records tell */
};

/* An outage, and a fault behind it. */
struct hit {
    const struct outage *outage;
    size_t fault;    /* its number, from 1 */
    bool first;      /* no earlier fault is behind the outage too */
    double detect;   /* until UCX reported an error, or NAN */
    double deadline; /* or until the client gave up without one */
    double waited;   /* from the fault's end until the outage's, not counting later faults */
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
    double failed;      /* the first error since, or NAN */
    bool by_deadline;
    struct standing standing;
    double shown; /* as in an outage, since */
    struct pace pace;
};

/* One connection, as records show it. */
struct connection {
    uint32_t peer;
    struct standing standing;
    bool over_tcp, has_been_up, down;
    struct outage outage; /* while it is down */
    double idle_since; /* then, when it connected again; NAN if it has not, or has stalled since */
    double down_for;   /* in all */
};

struct traffic {
    const char *log;
    struct history *history;
    struct observer *observer;
    bool from_records;
    bool uses_rdma;    /* on some connection, as far as records tell */
    double interval;   /* between reports */
    double rate;       /* operations a second that it was asked to start; 0 at full speed */
    double stall_time; /* a longer stall has a record; INFINITY without records */
    double patience, retry_interval; /* as in its cadence */
    double started;
    double first_io; /* or NAN */

    struct flow all, *peers;
    size_t peer_count;
    struct connection *connections;
    size_t connection_count, connections_up;
    uint64_t reconnects;
    double ready; /* when the last of them first came up */
    double last_stall, last_allowed;

    double ops, seconds; /* of its whole intervals */
    double flowed;       /* seconds for which its best connection worked */
    double longest_stop;
    struct lapses lapses;
    struct moments late_failures; /* that a fault explains, though its grace was over */
    struct place last;            /* the last record */
    double report_error;          /* the first error since the last report line, or NAN */
    bool report_deadline;

    /* For each fault that has started, whether it is known if the client ran right through it. */
    bool *decided;
    size_t decided_count, first_undecided;
};

void traffic_init(struct traffic *traffic, const char *log, struct path path,
                  struct history *history, struct observer *observer);

/* From a log. An error is any sign that a connection was lost. */
void traffic_line_start(struct traffic *traffic, struct place place);
void traffic_line_error(struct traffic *traffic, double time, bool by_deadline);
void traffic_line_report(struct traffic *traffic, const struct event *event);

/* From records. An interval is `whole` unless the client was stopped in it. */
void traffic_record_start(struct traffic *traffic, const struct event *event);
void traffic_record_conn(struct traffic *traffic, const struct event *event);
void traffic_record_interval(struct traffic *traffic, const struct event *event, bool whole);

/* Whether its records have only their start, which is written before UCX is set up. */
static inline bool traffic_is_starting(const struct traffic *traffic)
{
    return traffic->last.time == traffic->started;
}

/* When its start-up was over: it had moved data, and all connections that ever came up had. */
static inline double traffic_under_way(const struct traffic *traffic)
{
    return isfinite(traffic->ready) && traffic->ready > traffic->first_io ? traffic->ready
                                                                          : traffic->first_io;
}

/* Shows what is still open at the client's end. */
void traffic_finish(struct traffic *traffic, double end);

/* The faults' impacts point into it. */
void traffic_free(struct traffic *traffic);

/* The rest is for the files behind this header. */

void traffic_finish_lines(struct traffic *traffic, double end);
void traffic_finish_records(struct traffic *traffic, double end);

/* How long a usual window of operations takes, at the speed so far. */
double traffic_window_seconds(const struct traffic *traffic);

/* NULL if there are too many. The pointer holds until the next call. */
struct flow *traffic_peer(struct traffic *traffic, struct text name);

/* Takes an interval of the whole client. `all_moving`: none of its connections stood still. */
void traffic_sample(struct traffic *traffic, const struct sample *sample, bool all_moving);

void flow_moved(struct flow *flow, struct place place);

/* What a flow's outage looks like if it ends then. */
struct outage flow_outage(const struct traffic *traffic, const struct flow *flow, double until);

/* Measures an outage and shows it. The second also finds the faults that caused it. */
void outage_show(struct traffic *traffic, struct outage *outage);
void outage_attribute(struct traffic *traffic, struct outage *outage);

/* These add what no fault explains to the lapses: once for an outage, and for each failure in it.
 */
void outage_note_pause(struct traffic *traffic, const struct outage *outage);
void outage_note_failure(struct traffic *traffic, const struct outage *outage, struct place place,
                         bool by_deadline);
