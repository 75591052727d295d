/* Listens, with retries, and turns connection requests into connections within the limits. */
#pragma once

#include "iodemo/connect/conn.h"

struct listener {
    struct worker *worker;
    bool listening;
    ev_io exchange; /* under --wireup address, in place of the worker's UCP listener */
    uint64_t failures, next_attempt;
    bool full; /* a refusal has been logged, and none has been accepted since */
};

/* Tries to listen, if it is not listening and the time has come. False on giving up. */
bool listener_tick(struct listener *listener);

/* At a stop. From then on, requests are refused. */
void listener_stop(struct listener *listener);
