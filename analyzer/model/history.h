/* The faults of a run in order of time, and what they mean for any moment of it. */
#pragma once

#include "analyzer/input/event.h"
#include "analyzer/model/impact.h"
#include "analyzer/model/reach.h"

#define FAULT_LEAD 1.0 /* seconds before a fault in which errors count as its own */

struct fault {
    double start, end;            /* at its widest */
    double held_from, held_until; /* when it surely held */
    struct fault_record record;   /* its latest, with strings of its own and no `shown` */
    char *shown;                  /* that, as JSON text, which takes a tenth of the memory */
    bool stacked, moves_gids;     /* by its target's `carries` or `members`, and by its `gids` */
    double recorded_end;          /* as planned, if it was never restored */
    struct place place;
    bool applied, restored;
    struct reach reach;
    struct impact impact;

    /* The latest end of the restored and of the other faults, up to and with this one. */
    double restored_until, unrestored_until;
};

/* Faults that overlap make one span. */
struct span {
    double start, end;
    double time_before;  /* the length of all earlier spans */
    size_t first, count; /* its faults */
};

/* A zeroed history has no record of faults. */
struct history {
    bool recorded;                   /* it is known which faults there were, even if none */
    const struct manifest *manifest; /* or NULL */
    double grace, max_pause;
    double now; /* in a run that goes on: an open fault has lasted until then. Else 0 */
    struct fault *faults;
    size_t count, capacity;
    struct span *spans;
    size_t span_count;
};

/* Takes an event from a file of faults. */
void history_take(struct history *history, const struct event *event);

/* Call it after taking events and before asking, as often as need be. */
void history_settle(struct history *history);

/* Whether its last record is yet to come. */
static inline bool fault_is_open(const struct fault *fault)
{
    return fault->record.state < FAULT_RESTORED;
}

/* When the earliest such one started, or NAN. */
double history_open_since(const struct history *history);

void history_free(struct history *history);

/* How many faults, or spans, have started by then. */
size_t history_started(const struct history *history, double time);
size_t history_spans_started(const struct history *history, double time);

/* The end of the last span that has started by then, or -INFINITY. */
double history_last_end(const struct history *history, double time);

/*
 * Steps an index back to the fault before it, unless all before it had ended by that time:
 *
 *     for (size_t i = history_started(history, to); history_earlier(history, &i, from);)
 */
bool history_earlier(const struct history *history, size_t *index, double time);

/* Whether it reaches those connections, its step expects them to stop, and it is not known to have
 * hit nothing. */
bool fault_may_stop(const struct fault *fault, const struct path *path);

/* Whether an error at that time is under a fault that reaches them. With no record of faults, it
 * is. */
bool history_covers(const struct history *history, const struct path *path, double time,
                    double grace);

/* The same, for any connection. */
bool history_excuses(const struct history *history, double time, double grace);

/* The seconds between two times in which no fault gave those connections cause to stop. */
double history_unexcused(const struct history *history, const struct path *path, double from,
                         double to);

/* The seconds between two times that were under no fault. */
double history_healthy(const struct history *history, double from, double to);

/* Whether a fault that could have killed that process did so then. */
bool history_explains_restart(const struct history *history, const char *process, double time);

/* Such as "0.2 s after fault 3". NULL if there is nothing to say; else the caller frees it. */
char *history_context(const struct history *history, double time);
