/*
 * The checks, which alone turn the model into findings. Each is a row of one table, and its
 * functions are pure: they read the model, and add to the findings.
 */
#pragma once

#include "analyzer/checks/findings.h"
#include "analyzer/model/run.h"

/* While events come, and before the model takes this one. A file of faults has no process. */
typedef void event_check(const struct run *run, const struct process *process,
                         const struct event *event, struct findings *out);
typedef void outage_check(const struct run *run, const struct outage *outage, struct findings *out);
typedef void hit_check(const struct run *run, const struct hit *hit, struct findings *out);
typedef void pace_check(const struct run *run, const struct pace_change *change,
                        struct findings *out);

/* Once the run is resolved. They are called by rank, and see what earlier ones have found. */
typedef void process_check(const struct run *run, const struct process *process,
                           struct findings *out);
typedef void run_check(const struct run *run, struct findings *out);

/* docs/verdicts.md says when each holds. */
enum claim {
    CLAIM_NONE,
    CLAIM_DATA,
    CLAIM_COMPLETION,
    CLAIM_ISOLATION,
    CLAIM_RECOVERY,
    CLAIM_STEADINESS,
    CLAIM_FAULTS,
    CLAIM_LOGS,
    CLAIMS,
};

/* What was measured for a claim, whether or not it held. It starts zeroed. */
struct measure {
    bool checked;
    struct error summary; /* a phrase with its numbers, or why it was not checked */
    json_t *numbers;      /* an empty object, for the same numbers under names of their own */
};

typedef void claim_measure(const struct run *run, struct measure *out);

/*
 * A function reports under its own check, unless what it looks at turns out to show another: a
 * silent log in a run that was interrupted is `cut-short`.
 */
struct check_row {
    const char *name;
    enum claim claim;  /* that it breaks */
    bool spoils;       /* after it, the other claims on the traffic cannot be said to have held */
    bool inconclusive; /* it does not fail a run */
    bool lasting;      /* what it finds does not pass, so all that comes later may follow from it */
    bool stands_alone; /* what it finds follows from no other finding */
    enum topic topic;  /* of the log lines that fall under it */
    bool excusable;    /* an allow-list may excuse those */

    event_check *on_event; /* all but routine lines, messages, connections and intervals */
    outage_check *on_outage;
    hit_check *on_hit;
    pace_check *on_pace;
    process_check *each_process;
    run_check *whole_run;
};

extern const struct check_row checks[CHECK_NONE + 1];

/* CHECK_NONE for TOPIC_NONE. */
enum check check_of_topic(enum topic topic);

/* evidence.c */
event_check check_file_event;
run_check check_logs_present;

/* lifetime.c */
event_check check_restart;
process_check check_some_traffic, check_early_end, check_log_lasts;

/* exits.c */
run_check check_recorded_corruption;
process_check check_exits;

/* operations.c */
event_check check_overtaken;
process_check check_lost, check_enough;
run_check check_ledgers;

/* lapses.c */
run_check check_lapses;

/* traffic.c */
outage_check check_stall;
hit_check check_recovery, check_detection;

/* speed.c */
pace_check check_throughput;
process_check check_collapse;

/* leaks.c */
event_check check_growth_at_restart;
process_check check_growth;

/* steadiness.c */
claim_measure measure_steadiness;

/* rig.c */
event_check check_injector_event;
run_check check_rig, check_injectors, check_cut_short;

/* hits.c */
run_check check_faults_hit;

/* limits.c */
run_check check_max_counts, check_baseline, check_unmeasured;
