/* Judges a time in which a client's connection moved no data, and lays it at the faults' door. */
#pragma once

#include "analyzer/model/run.h"

struct outage {
    const char *peer; /* NULL for all of the client's servers; it must outlive the run's report */
    int conn;         /* or -1 for all connections to the peer */
    struct place since;
    double detected; /* the first error, or NAN */
    double until;
    bool open;       /* it lasted until the end of the run */
    bool deliberate; /* it began with start-up or with a close on purpose */
    bool estimated;  /* `since` is only the last report; data may have moved until a fault hit */
};

/* Checks liveness alone. Returns whether that failed. */
bool outage_check_liveness(struct run *run, struct process *client, const struct outage *outage);

/* Also checks detection and recovery, and adds to the impact of the faults behind it. */
bool outage_judge(struct run *run, struct process *client, struct outage outage);
