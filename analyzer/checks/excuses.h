/*
 * Decides whether each error line of one log is excused.
 *
 * Faults are known before a log is read, but start-up, churn and teardown only when all have been.
 * Lines that those could excuse wait: the first and the last few hundred. Lines between them count
 * as mid-run at once. In the rare case that this was wrong, the log has to be read a second time.
 */
#pragma once

#include "analyzer/input/line.h"
#include "analyzer/model/run.h"

/* `phases_known` is for the second reading. */
struct trouble *trouble_new(const struct run *run, struct process *process, bool phases_known);

/* Takes a LINE_OTHER, and returns the check that it falls under, excused or not. */
enum check trouble_line(struct trouble *trouble, const struct log_line *line, struct place place,
                        bool torn);

/* Lets go of what only reading needs. */
void trouble_end_of_log(struct trouble *trouble);

/* Once the phases are known. */
bool trouble_needs_second_reading(const struct trouble *trouble);

/* Settles the lines that wait, and moves the findings and the allow-list's hits to the run. */
void trouble_finish(struct trouble *trouble, struct run *run);

/* Takes NULL too. */
void trouble_free(struct trouble *trouble);
