/*
 * One io_demo over time, through all its lives. Times are on the run's clock, and NAN if not known.
 *
 * Where it has records, the facts are theirs. Its log then adds only what they lack: the lines
 * themselves, and a start or an end that they did not live to tell.
 */
#pragma once

#include "analyzer/input/inputs.h"
#include "analyzer/model/accounts.h"
#include "analyzer/model/given_up.h"
#include "analyzer/model/resources.h"
#include "analyzer/model/series.h"
#include "analyzer/model/traffic.h"
#include "common/records/histogram.h"

/* An orderly end of its present life. */
struct ending {
    struct place place; /* with no line if there was none */
    char *status;       /* or NULL */
    double code;
};

struct process {
    const struct process_files *files;
    const char *name; /* the same as there */
    enum role role;
    const struct manifest *manifest;

    char *command_line; /* or NULL */
    char ucx_version[32];
    char *ucx_path;            /* or NULL */
    struct strlist transports; /* of its connections, as in "tcp/eth0" */
    bool validates;            /* it has -q */
    uint64_t version;          /* the same, from version_parse; or 0 */
    double patience;           /* as in its cadence */

    struct place first, last; /* lines of the log that have a stamp */
    bool zone_unknown;        /* they have only -H stamps */
    double unchanged_for;     /* -s: how long the log has been seen not to grow */
    uint64_t starts[WITNESSES];
    struct ending endings[WITNESSES];
    bool death_logged;             /* its log tells of a crash or of corruption */
    char *corruption;              /* the first that its records tell of, or NULL */
    struct place corruption_place; /* and where */
    char *lost; /* the first operation that its records are certain was lost, or NULL */
    struct place lost_place;
    double end; /* when its run was over, or should have been */

    double last_connected;  /* its last report with a connection */
    double last_busy;       /* and with a request, or a completed I/O */
    struct strlist servers; /* the addresses at the server's end of its connections */
    struct moments churn;
    struct given_up given_up;

    double ops, bytes;
    struct sample latest;                  /* of its present life; zeroed before the first */
    double healthy_bytes, healthy_seconds; /* of the intervals that no fault touched */
    struct accounts accounts;
    struct histogram latency;
    struct series series;
    struct resources resources;
    struct traffic traffic; /* of a server, only `interval` and `first_io` */
};

void process_init(struct process *process, const struct process_files *files,
                  const struct manifest *manifest, struct history *history,
                  struct observer *observer);

/*
 * Takes the events of its two files as they come, each file's in order. Its first record must come
 * before the log's first report, and the history must be settled up to FAULT_LEAD after the event,
 * with the last record of each fault that has started by then. Different processes may take their
 * events on different threads.
 */
void process_take(struct process *process, const struct event *event);

static inline bool process_has_records(const struct process *process)
{
    return process->starts[WITNESS_RECORDS] > 0;
}

/* All its connections. */
static inline const struct path *process_path(const struct process *process)
{
    return &process->traffic.all.standing.path;
}

/* From both witnesses. Its place is the log's if it has one, since that is what people read. */
struct ending process_ending(const struct process *process);

/* When it is known to have ended, in order or by io_run's account. */
double process_known_end(const struct process *process);

/* When a client was meant to stop. */
double process_planned_end(const struct process *process);

void process_free(struct process *process);
