/* The model of a whole run: its faults, its processes, and what follows from them together. */
#pragma once

#include "analyzer/model/process.h"

struct run {
    const struct inputs *inputs;
    const struct settings *settings; /* the same as there */
    const struct manifest *manifest;
    struct history history;
    struct process *processes;
    size_t count, clients;

    /* From run_resolve. */
    double start, end; /* of the clients */

    double looked_at; /* -s: when the logs' sizes were compared with those of an earlier call */
};

/* The caller then initialises each process. */
void run_init(struct run *run, const struct inputs *inputs);

/* Once the processes have taken their events: sets the end of each, and the run's. */
void run_resolve(struct run *run);

/* Whether every client has moved data, and each of its connections has come up. */
bool run_is_under_way(const struct run *run);

void run_free(struct run *run);

/* Each tells whether some part of the time from `from` to `to` is in that phase for the process. */
bool phases_startup(const struct run *run, const struct process *process, double from, double to);
bool phases_teardown(const struct run *run, const struct process *process, double from, double to);
bool phases_churn(const struct run *run, double from, double to, double grace);

/* Whether a connection failed then of a fault whose grace was over. */
bool phases_late_failure(const struct run *run, double from, double to);

/*
 * Whether a client had given up its connection from that address under a fault. The server learns
 * of that only from a retransmission or a keep-alive, which can take minutes.
 */
bool phases_given_up(const struct run *run, struct text address, double time);
bool phases_any_given_up(const struct run *run);

/* What a fault did, from least to most. These need the clients' traffic to be finished. */
enum effect {
    EFFECT_NOT_APPLIED,
    EFFECT_OUTSIDE,
    EFFECT_MISSED,
    EFFECT_UNSEEN,
    EFFECT_RIDDEN_OUT,
    EFFECT_RECONNECTED,
    EFFECT_NOT_RECOVERED,
};

extern const char *const effect_names[];

enum effect fault_effect(const struct run *run, const struct fault *fault);

/* NAN if it is not known, or a connection did not recover. */
double fault_recovery(const struct run *run, const struct fault *fault);

/* starvation.c: for how many of the seconds between two times the records show the client or a
 * server without a core. */
double run_short_of_cpu(const struct run *run, const struct process *client, double from,
                        double to);

/* sums.c: the ledger of all processes of a role. False if some of its operations may be missing. */
bool run_ledger(const struct run *run, enum role role, struct ledger *sum);

/* How many of the clients' I/Os had their bytes checked. */
double run_validated_ops(const struct run *run);

/* The "totals" of verdict.json. */
json_t *run_totals(const struct run *run);
