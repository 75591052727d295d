/*
 * Waiting for the clients' traffic. No wait gives up before the analyzer can tell traffic that is
 * late from traffic that has stopped. Times are on the monotonic clock.
 */
#pragma once

#include "runner/run/supervisor.h"

/* Whether every connection of every running client has worked since the last traffic_watch. */
bool traffic_flows(const struct supervisor *run);
void traffic_watch(struct supervisor *run);

/* These two return whether it flows, in a run that goes on. */
bool traffic_await(struct supervisor *run, double deadline);

/* If it does, this moves the run's origin, so that a slow start costs none of its duration. */
bool traffic_await_start(struct supervisor *run);

/* When to give up on traffic that stopped at `since`, or whose faults ended then after `down` s. */
double traffic_limit(const struct supervisor *run, double since, double down);

/* Waits for each connection that is stalled or down to move: until its own limit, or `at_least`. */
void traffic_await_end(struct supervisor *run, double at_least);
