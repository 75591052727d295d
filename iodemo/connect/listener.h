/* Listens, with retries, and turns connection requests into connections within the limits. */
#pragma once

#include "iodemo/connect/conn.h"

struct listener {
    struct worker *worker;
    bool listening;
    ucp_listener_h ucp;
    ev_io exchange; /* in its place, under --wireup address */
    uint64_t failures, next_attempt;
    bool full; /* a refusal has been logged, and none has been accepted since */
};

/* Tries to listen, if it is not listening and the time has come. False on giving up. */
bool listener_tick(struct listener *listener);

/* At a stop. From then on, requests are refused. */
void listener_stop(struct listener *listener);

/*
 * Only just before the worker goes. UCX crashes on the request of a TCP connection that it accepted
 * before its listener was destroyed.
 */
void listener_close(struct listener *listener);
