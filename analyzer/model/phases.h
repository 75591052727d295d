/* Where a moment lies in the run: at start-up, at teardown, or at a close that was made on purpose.
 */
#pragma once

#include "analyzer/model/run.h"

/* Once all logs are read: sets the end of each client, and the run's start, end and churn. */
void phases_resolve(struct run *run);

/* When the client was meant to stop, or NAN. */
double phases_planned_end(const struct run *run, const struct process *client);

/* When the process is known to have ended in order, or by io_run's account; or NAN. */
double phases_known_end(const struct process *process);

/* Each tells whether some part of the time from `from` to `to` is in that phase for the process. */
bool phases_startup(const struct run *run, const struct process *process, double from, double to);
bool phases_teardown(const struct run *run, const struct process *process, double from, double to);
bool phases_churn(const struct run *run, double from, double to, double grace);

/*
 * Whether a server's line is about a connection that its client had given up under a fault. The
 * server learns of that only from a retransmission or a keep-alive, which can take minutes.
 */
bool phases_given_up(const struct run *run, struct text line, double time);
bool phases_any_given_up(const struct run *run);
