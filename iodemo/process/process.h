/*
 * What there is one of, whatever the number of workers: the settings, the watchdog, the run's
 * totals with their records, and the exit status. A worker uses the log, the first three fields and
 * these functions. The process knows a worker only by its samples.
 */
#pragma once

#include "iodemo/process/log.h"
#include "iodemo/process/stats.h"
#include "iodemo/process/usage.h"
#include "iodemo/process/watchdog.h"

struct worker_sample {
    struct stats *stats;          /* of the interval that ends; the process clears them */
    uint64_t connections, parked; /* at this moment */
    double buffers;               /* resident bytes of its payload buffers, or NAN */
    double kept_awake;            /* seconds so far for which it was idle, and could not sleep */
    json_t *fields;               /* the role's own, for the record; may be NULL */
};

/* Prints a worker's report lines for an interval, and returns its figures. */
typedef struct worker_sample worker_sampler(void *worker, double seconds);

struct demo_process {
    const struct settings *settings;
    struct watchdog watchdog;
    uint64_t descriptors; /* that it may use */

    worker_sampler *sample;
    void *worker;
    struct worker_sample latest;
    struct stats total;
    uint64_t started, last_report;
    struct cpu_times cpu; /* at the last report */
    enum exit_status status;
    enum exit_code code;
};

/* Starts the watchdog, and opens the log. */
void process_open(struct demo_process *process, const struct settings *settings);

/* Call it before anything that may end the process. */
void process_attach(struct demo_process *process, worker_sampler *sample, void *worker);

/* Set-up is over, so the run's time counts from now, which it returns. */
uint64_t process_start_clock(struct demo_process *process);

/* Ends an interval, and writes its lines and its record. */
void process_report(struct demo_process *process);

/* An orderly end has begun. */
void process_stop(struct demo_process *process, enum exit_status status, enum exit_code code);

/* The run is a failure, whatever its status. */
void process_fail(struct demo_process *process);

/* Writes the last interval and the summary, and returns the exit code. Only clean-up may follow. */
int process_conclude(struct demo_process *process);

/* Writes the same, and ends the process at once, from anywhere. */
_Noreturn void process_abort(struct demo_process *process, enum exit_status status,
                             enum exit_code code);
