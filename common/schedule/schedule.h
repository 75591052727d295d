/*
 * A fault schedule, as io_injector and io_run's scenarios give it; docs/schedules.md has the form.
 * Parsing looks at nothing but the JSON. common/schedule/timeline.h turns a schedule into faults
 * and times.
 */
#pragma once

#include <jansson.h>
#include <sys/types.h>

#include "common/base/strlist.h"
#include "common/records/fault_kind.h"

#define SCHEDULE_VERSION 1
#define SCHEDULE_MAX_STEPS 1000
#define SCHEDULE_MAX_INTERFACES 64 /* in one step */
#define SCHEDULE_MAX_SECONDS 1e8

enum fault_direction {
    DIRECTION_BOTH,
    DIRECTION_IN,
    DIRECTION_OUT,
};

extern const char *const fault_direction_names[];

/* Seconds. A fixed time has min == max, and only a fixed downtime can be INFINITY. */
struct time_range {
    double min, max;
};

/* One item of "faults". Its strings belong to its JSON. */
struct schedule_step {
    json_t *json; /* the item, with its keys in their proper spelling */
    enum fault_kind kind;
    enum fault_expect expect;
    struct strlist interfaces; /* for a scenario, the caller may fill in an empty list */
    bool in_turn;
    struct time_range downtime, uptime;
    uint64_t cycles; /* or UNITS_ENDLESS */

    const char *probe;                       /* or NULL */
    double confirm_timeout, restore_timeout; /* 0 leaves them to io_injector */

    struct strlist down, up; /* exec: argv, placeholders unfilled */
    double timeout;          /* exec */
    enum fault_direction direction;
    double percent;   /* loss, corrupt */
    uint64_t packets; /* corrupt; or UNITS_ENDLESS */
    pid_t pid;        /* pause; 0 if the dialect leaves it for later */

    const char *host, *process; /* scenarios only; or NULL */
    bool wait_for_recovery;     /* scenarios only */
};

struct schedule {
    json_t *json;
    bool has_seed;
    uint64_t seed; /* at most INT64_MAX; without has_seed, the caller picks one */
    struct time_range initial_delay;
    uint64_t cycles; /* passes over the steps, or UNITS_ENDLESS */
    bool random_order;
    struct schedule_step *steps;
    size_t count;
};

enum schedule_dialect {
    SCHEDULE_STANDALONE,
    SCHEDULE_DRIVEN,   /* io_injector --driven: a pause needs no "pid" */
    SCHEDULE_SCENARIO, /* adds io_run's kinds and keys; "interfaces" and "faults" may be absent */
};

/*
 * `where` names the object in errors, as in common/options/config.h. On success the schedule holds
 * a reference to the object, and needs schedule_free; on failure it is not written.
 */
bool schedule_parse(json_t *object, const char *where, enum schedule_dialect dialect,
                    struct schedule *schedule, struct error *error);

void schedule_free(struct schedule *schedule);

/* Reads a list of names, or one string of them. Adds nothing if the key is absent. */
bool schedule_get_interfaces(json_t *object, const char *where, struct strlist *interfaces,
                             struct error *error);

/* Reads "pid". Leaves the output alone if the key is absent. */
bool schedule_get_pid(json_t *object, const char *where, pid_t *pid, struct error *error);
