/*
 * Decides whether each error line of one log is excused.
 *
 * Faults are known before a line is taken, but start-up, churn and teardown only when the run has
 * been resolved. Lines that those could excuse wait, as do those whose cause may yet come: the
 * first and the last few hundred. Lines between them count as mid-run at once. In the rare case
 * that this was wrong, the log has to be read again.
 */
#pragma once

#include "analyzer/checks/checks.h"

/* `phases_known` is for the second reading. */
struct excuses *excuses_new(const struct run *run, const struct process *process,
                            bool phases_known);

/* Takes an EVENT_MESSAGE. Fails if an allow-list pattern is too slow to be run on it. */
bool excuses_take(struct excuses *excuses, const struct event *event, struct error *error);

/* In a followed run: settles the lines up to a time whose phases are known. */
void excuses_settle_until(struct excuses *excuses, double time);

/* Once the run is resolved. */
bool excuses_need_second_reading(const struct excuses *excuses);

/* Settles the lines that wait, and moves the findings and the counts to the run's list. */
void excuses_finish(struct excuses *excuses, struct findings *out);

void excuses_free(struct excuses *excuses);
