/* Other processes. A pid and a start time name one process for good, whoever gets the pid next. */
#pragma once

#include "common/base/base.h"

/* From /proc/PID/stat. */
struct proc_stat {
    pid_t pid, parent;
    uint64_t started; /* clock ticks after boot */
};

enum process_state {
    PROCESS_GONE,
    PROCESS_RUNNING,  /* no thread is stopped */
    PROCESS_CHANGING, /* some are */
    PROCESS_STOPPED,
};

/* False if there is no such process. */
bool process_read(pid_t pid, struct proc_stat *process);

enum process_state process_state(const struct proc_stat *process);

/* Returns 0 or an errno: ESRCH if the process has gone. */
int process_signal(const struct proc_stat *process, int signal);

/* Whether /proc shows this process's own PID namespace, as all of the above need. */
bool process_table_is_ours(void);
