/* Reads the files of one process. Different processes may be read at the same time. */
#pragma once

#include "analyzer/model/run.h"

/* Call it first: where there are records, traffic is judged from them and not from the log. */
void scan_records(struct run *run, struct process *process);

void scan_log(struct run *run, struct process *process);

/* Judges the log's error lines afresh, now that the phases of the run are known. */
void scan_log_again(struct run *run, struct process *process);
