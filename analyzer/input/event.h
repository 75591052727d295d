/*
 * What the files of a run say, as typed events. An event only tells; it never judges. Times are on
 * the run's clock, and a figure that is not known is NAN. What an event points to is valid until
 * its source gives the next one.
 */
#pragma once

#include "analyzer/input/lookup.h"
#include "analyzer/input/report_line.h"
#include "analyzer/input/usage.h"
#include "common/records/fault_kind.h"
#include "common/records/ledger.h"

struct place {
    const char *file; /* NULL for the run as a whole; it lives as long as the inputs */
    uint64_t line;    /* or 0 */
    double time;
    double lasted; /* from then, if it is that of a finding with a length; else 0 */
};

static inline struct place place_in(const char *file)
{
    return (struct place){.file = file, .time = NAN};
}

static inline struct place place_until(struct place place, double until)
{
    place.lasted = until - place.time;
    return place;
}

#define NOWHERE place_in(NULL)

/* A process tells its story twice. Stock's has only a log. */
enum witness {
    WITNESS_LOG,
    WITNESS_RECORDS,
    WITNESSES,
};

enum event_type {
    EVENT_ROUTINE, /* it says nothing but its time */

    /* Of a process. Those up to EVENT_MESSAGE make up the bulk of its files. */
    EVENT_CONN,
    EVENT_INTERVAL,
    EVENT_TALLY,   /* an interval's latency and ledger, for the brief ones before it */
    EVENT_MESSAGE, /* a line of a log that is no other event */
    EVENT_START,
    EVENT_COMMAND,    /* text */
    EVENT_VERSION,    /* text: UCX's */
    EVENT_LANES,      /* text: such as "cfg#2 tag(tcp/eth0)  stream(tcp/eth0)", from UCX */
    EVENT_CORRUPTION, /* text */
    EVENT_OVERTAKEN,  /* text */
    EVENT_EXIT,       /* text: the status, if it gives one */

    /* Of an injector. */
    EVENT_FAULT,
    EVENT_INJECTOR_ERROR, /* text */
    EVENT_INJECTOR_EXIT,

    /* Of the file itself. The text is a sentence that says what is wrong with it. */
    EVENT_NO_LOG,
    EVENT_DAMAGE,
    EVENT_BAD_FAULT_FILE,
};

/* What a process reported for one interval. */
struct sample {
    double from, to;
    double ops, bytes;
    double p50, p99; /* seconds */
    double rss, fds;
    struct usage usage;
};

/* A client's traffic with one server. */
struct peer_counts {
    const char *peer;
    double connections, ops, bytes;
};

/* All that is known of a fault so far. It replaces what earlier events said of the same one. */
struct fault_record {
    struct place first; /* of the first of those events, by which the fault is known */
    bool is_new;        /* this is that event */
    enum fault_kind kind;
    enum fault_state state;
    enum fault_expect expect;
    double step; /* its index among those of its injector */
    double planned_start, planned_end, applied, confirmed, reverted, restored;
    double matched;              /* packets */
    double path_rate;            /* bytes per second through the target before the fault */
    double rate_during;          /* and while it held */
    double sent_rate;            /* the part of path_rate that left the host */
    json_t *shown;               /* the fields that reports show */
    const char *process, *error; /* or ""; they belong to `shown` */
};

struct event {
    enum event_type type;
    enum witness witness;
    struct place place; /* a line with no stamp has the time of the one before */
    enum line_stamp stamp;
    struct text text;
    bool understood; /* some of its file, up to here, is in the format that it should have */

    /* Of a client's start and interval records. */
    const struct peer_counts *peers;
    size_t peer_count;

    union {
        struct {
            const char *command, *ucx_version, *ucx_path; /* all of these are only in records */
            double interval, stall_time;
        } start;
        struct {
            enum conn_event what;
            enum close_reason reason;
            struct text local, peer;
            /* The rest is only in records, whose `local` and `peer` are whole strings. */
            double number, since, cleared, backlog, bytes_in_flight, served;
            bool by_deadline;
            const json_t *transports, *ledger; /* or NULL */
        } conn;
        struct {
            struct sample sample;
            bool connected;                  /* it has a connection */
            bool some_stalled;               /* only in records */
            const json_t *latency[OP_KINDS]; /* likewise, for histogram_merge_json */
            const json_t *ledger;            /* likewise, or NULL */
            double abandoned;
            struct report_line line; /* only in logs */
        } interval;
        struct {
            const char *peer;
            double conn, waited, bytes_in_flight;
            bool certain; /* neither a slow link nor a fault can explain it */
        } overtaken;
        struct {
            double code;
            bool faults_failed; /* an injector: that is why */
        } exit;
        struct {
            const struct log_line *line;
            uint64_t count; /* the line, and those like it that io_run left out */
            bool torn;      /* its end is cut off */
            enum topic topic;
            const struct shape *shape;
            struct lookup *lookup; /* finds the allow-list entries that match it */
        } message;
        struct fault_record fault;
    };
};
