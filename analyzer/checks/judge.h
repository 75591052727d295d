/* Gives events to the model, and shows the checks what the model makes of them. */
#pragma once

#include "analyzer/checks/excuses.h"

/* Of one process. Different judges may take events on different threads. */
struct judge {
    struct observer observer;
    struct run *run;
    struct process *process;
    struct excuses *excuses;
    struct findings findings;
    struct error refusal; /* why the allow-list cannot be used on its log, or "" */
};

/* Also initialises the run's process of that index. */
void judge_init(struct judge *judge, struct run *run, size_t index);

/* As process_take. False if an allow-list pattern could not be run: see `refusal`. */
bool judge_take(struct judge *judge, const struct event *event);

/* An event from a file of faults, as for history_take. */
void judge_take_fault(struct run *run, const struct event *event, struct findings *out);

/* Once the run is resolved and its traffic is finished: gathers all findings, and sorts them. */
void judge_conclude(const struct run *run, struct judge judges[], struct findings *out);

void judge_free(struct judge *judge);
