/* An io_demo or an injector of a run: keeps its logs, and reacts to what they say and to its end.
 */
#pragma once

#include "runner/remote/remote.h"
#include "runner/run/meter.h"

struct process {
    struct run *run;
    enum role role;
    const struct plan_process *plan; /* NULL for an injector */
    struct remote *remote;
    struct task task;

    char *label; /* for messages */
    char *files[STREAM_COUNT];
    int fds[STREAM_COUNT];
    struct lines lines[STREAM_COUNT];
    struct error last_line;

    json_t *entry;        /* in the run's history; NULL before the first start */
    const char *ended_by; /* what run.json will say */
    bool ready;           /* a server listens; an injector takes orders */
    size_t busy;          /* an injector: the targets of its fault that have no last record yet */
    pid_t reported_pid;   /* io_demo's own word, or 0; not the task's if a wrapper forked */
    bool stock, refused_usage;
    struct traffic traffic;
};

void process_init(struct process *process, struct run *run, const struct plan_process *plan,
                  struct remote *remote);

/* Starts it, or starts it again. A failure stops the run. */
void process_start(struct process *process);

/* Sends the signal, and notes why it is going to end. An injector is sent the end of its input. */
void process_end(struct process *process, int signal, const char *ended_by);

void process_free(struct process *process);
