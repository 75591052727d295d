/* io_run's end of the line to one host's agent, and the tasks that it runs there. */
#pragma once

#include <sys/queue.h>

#include "runner/remote/lab.h"
#include "runner/remote/message.h"

enum remote_state {
    REMOTE_UNUSED,
    REMOTE_STARTING,
    REMOTE_READY, /* its facts and its clock are known */
    REMOTE_DONE,
    REMOTE_LOST,
};

/* The caller sets the callbacks, and keeps the task until it is no longer running. */
struct task {
    void (*on_output)(struct task *task, enum stream stream, const char *data, size_t length);
    void (*on_end)(struct task *task); /* or NULL */

    LIST_ENTRY(task) link;
    struct remote *remote;
    int id;
    bool running;
    pid_t pid;            /* 0 until the agent has told it */
    int exit, signal;     /* -1 and 0 unless it ended that way */
    struct error failure; /* why it could not start, or "" */
};

struct remote {
    const struct plan_host *host;
    const char *directory;
    enum remote_state state;
    struct error why_lost;
    bool launcher_died;  /* that is how it was lost, and not by silence */
    json_t *facts;       /* see facts.h; also "scratch" and "ports" */
    double clock_offset; /* the host's clock minus ours */
    double last_heard;   /* on our wall clock */

    const struct scenario *scenario;
    ev_child launcher;
    ev_timer tick;
    struct writer orders;
    char *orders_path; /* or NULL */
    struct reader reports, errors;
    struct lines report_line, error_line;
    struct strlist said; /* the last lines that were not reports */
    LIST_HEAD(, task) tasks;
    bool greeted;
    int last_id, pongs;
    double patience, best_round_trip;
};

/* Starts the launcher. `lab` is NULL for a real host. Files from the host go to `directory`. */
void remote_open(struct remote *remote, const struct plan *plan, const struct plan_host *host,
                 struct lab_host *lab, const char *directory);

/* Asks the agent to end. It is over when the launcher is no longer running. */
void remote_quit(struct remote *remote);
bool remote_launcher_running(const struct remote *remote);

/* Ends a launcher that is still there, and frees the rest. */
void remote_close(struct remote *remote);

/* Consumes the command (command.h). If the host is lost, its tasks end with no exit or signal. */
void task_start(struct task *task, struct remote *remote, json_t *command);

/* NULL closes the task's input. */
void task_input(struct task *task, const char *text);
void task_signal(struct task *task, int signal);

/* Nothing more is heard of the task, which the agent ends when it quits. */
void task_forget(struct task *task);

/* How it ended, as in "exited with status 2". The caller frees it. */
char *task_describe_end(const struct task *task);
