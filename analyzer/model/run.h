/* All that is known of a run. */
#pragma once

#include "analyzer/input/allow.h"
#include "analyzer/input/report_line.h"
#include "analyzer/input/settings.h"
#include "analyzer/model/history.h"
#include "analyzer/model/series.h"
#include "common/records/histogram.h"

/* Seconds before a client's end from which connection errors are teardown. */
#define TEARDOWN 3.0

/* Times in order; those that lie close together are kept as one. A zeroed list is empty. */
struct moments {
    double *times;
    size_t count, capacity;
};

/*
 * One process's log and records; a restarted process goes on in the same files. While logs are
 * read, each belongs to one thread. Times are on the run's clock, and NAN if not known.
 */
struct process {
    char *name;                        /* the log's file name */
    char *stem;                        /* and that without .log or .gz */
    char *path;                        /* or NULL if the log is missing */
    char *records_name, *records_path; /* or NULL */
    enum role role;
    double clock_offset;
    const json_t *entry; /* its last one in run.json, or NULL */

    char *command_line; /* or NULL */
    char ucx_version[32];
    uint64_t version; /* the same, from version_parse; or 0 */
    struct cadence cadence;
    bool has_records;
    bool growth_judged;       /* it has readings of enough cycles to tell a leak */
    bool zone_unknown;        /* it has only -H stamps */
    bool crash_logged;        /* its log tells of a crash or of corruption */
    struct place first, last; /* lines of the log that have a stamp */
    struct place exit;        /* the line that tells of an orderly end */
    char *exit_status;        /* what a client's says, or NULL */
    double exit_code;         /* from the records */
    double first_io;          /* of a client */
    double last_connected;    /* of a server: its last report with a connection */
    double last_busy;         /* its last report with a request, or a completed I/O */
    double end;               /* of a client: when its run was over, or should have been */
    struct strlist servers;   /* the addresses at the server's end of its connections */
    struct moments churn;
    json_t *given_up; /* of a client: by local address, when it lost a connection under a fault */

    double ops, bytes;
    double healthy_bytes, healthy_seconds; /* of the intervals that no fault touched */
    double rss_first, rss_last, fds_first, fds_last;
    struct histogram latency;
    struct series series;

    struct traffic *traffic; /* of a client */
    struct trouble *trouble;
    struct findings findings;
    struct findings corruption; /* from the records, which repeat what the log says */
    struct error *refusal;      /* an allow-list pattern could not be run on it */
};

struct run {
    const struct settings *settings;
    const struct allow_list *allow;
    json_t *manifest; /* or NULL */
    struct history history;
    struct strlist fault_files; /* paths */
    struct process *processes;
    size_t count, clients;

    double duration;   /* NAN if it is not known, or the logs are still growing */
    double start, end; /* of the clients */
    struct moments churn;

    uint64_t *hits; /* for each allow-list entry */
    struct findings findings;
    struct strlist notes;
};

void moments_add(struct moments *moments, double time);

/* Whether one of them lies between two times. */
bool moments_between(const struct moments *moments, double from, double to);

void process_init(struct process *process, const char *name, enum role role);

/* Takes the first that makes sense. */
void process_set_ucx_version(struct process *process, struct text version);

/* Adds an interval to its totals and its series. */
void process_add_sample(struct process *process, const struct history *history,
                        const struct sample *sample);

/* Whether io_run stopped the run early for a reason that is no fault of the library. */
bool run_was_cut_short(const struct run *run);

void run_free(struct run *run);
