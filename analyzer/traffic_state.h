/* What traffic.c, traffic_lines.c and traffic_records.c share. */
#pragma once

#include "analyzer/model/outage.h"
#include "analyzer/model/pace.h"
#include "analyzer/model/traffic.h"

#define PEERS_MAX 4096

/* All of a client's traffic, or that with one server, as periodic reports show it. */
struct flow {
    char *peer;         /* NULL for the whole client */
    struct place moved; /* the last report with data, or the client's start */
    bool idle;          /* a later report had none */
    bool reported;      /* an outage of one of its connections has failed the run since */
    double detected;    /* the first error since, or NAN */
    struct pace pace;
};

/* One connection, as records show it. */
struct link {
    uint32_t peer;
    bool down, deliberate;
    struct place since;
    double detected;
};

struct traffic {
    struct run *run;
    struct process *client;
    struct flow all, *peers;
    size_t peer_count;
    struct link *links;
    size_t link_count;

    struct place last;   /* the last report or record */
    double stall_time;   /* a longer stall has a record; INFINITY without records */
    double report_error; /* the first error since the last report, or NAN */

    /* For each fault, whether it is settled if the client ran right through it. */
    bool *judged;
    size_t faults_judged; /* all before this one are */
};

/* NULL if there are too many. The pointer holds until the next call. */
struct flow *traffic_peer(struct traffic *traffic, struct text name);

/* Takes an interval of the whole client. `all_moving`: none of its connections stood still. */
void traffic_sample(struct traffic *traffic, const struct sample *sample, bool all_moving);

/* What a flow's outage looks like if it ends then. */
struct outage flow_outage(const struct flow *flow, double until);

void flow_moved(struct flow *flow, struct place place);

void traffic_finish_lines(struct traffic *traffic);
void traffic_finish_records(struct traffic *traffic);
