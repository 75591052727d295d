/*
 * Runs memory jobs on the open device, as struct memory_backend's `start` and `poll`.
 *
 * A launch and its event cost more than a typical job's work. So a job only queues when it starts,
 * and each poll launches all that have queued as batches, on a fixed set of lanes: a stream and an
 * event each, with one batch at a time. No call waits or allocates, and the driver's launch queue,
 * which blocks when it is full, never fills.
 */
#pragma once

#include "iodemo/memory/backend.h"

bool jobs_open(char *why);

/* No job may be busy. */
void jobs_close(void);

enum memory_state jobs_start(struct memory_job *job, char *why);
bool jobs_poll(memory_job_handler *finished, char *why);
