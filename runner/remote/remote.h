/* io_run's end of the line to one host's agent, and the tasks that it runs there. */
#pragma once

#include <sys/queue.h>

#include "runner/plan/plan.h"
#include "runner/remote/message.h"

enum remote_state {
    REMOTE_UNUSED,
    REMOTE_STARTING,
    REMOTE_READY, /* its facts and its clock are known */
    REMOTE_DONE,
    REMOTE_LOST,
};

struct task;

struct task_ops {
    void (*on_start)(struct task *task);
    void (*on_output)(struct task *task, enum task_stream stream, const char *data, size_t length);
    void (*on_end)(struct task *task);
};

/* The caller keeps it until it has ended, or is forgotten. */
struct task {
    const struct task_ops *ops; /* NULL collects its output, for task_output */
    struct bytes output[STREAM_COUNT];
    LIST_ENTRY(task) link;
    struct remote *remote;
    int id;
    bool running;
    pid_t pid;            /* 0 until the agent has told it */
    int exit, signal;     /* -1 and 0 unless it ended that way */
    struct error failure; /* why it could not start, or "" */
};

struct remote {
    struct plan_host *host;
    const char *directory;
    enum remote_state state;
    struct error why_lost;
    bool fell_silent;  /* is why */
    json_t *facts;     /* its REPORT_FACTS */
    double last_heard; /* when the last ping that it answered was sent, on our steady clock */

    const struct scenario *scenario;
    ev_child launcher;
    ev_timer tick;
    struct pipe_writer orders;
    char *orders_path; /* or NULL */
    struct pipe_reader reports, errors;
    struct lines report_line, error_line;
    struct strlist stray_lines; /* the last that were not reports */
    LIST_HEAD(, task) tasks;
    bool heard_hello;
    int last_id, pongs;
    double start_timeout, time_left, best_round_trip;
    json_t *clock_steps;                 /* the plan's, once it has told its monotonic clock */
    double first_wall_ahead, wall_ahead; /* of that clock, then and now */
    double last_mono;
};

/* Starts the launcher. Files from the host go to `directory`, and its clock offset to the plan. */
void remote_open(struct remote *remote, const struct plan *plan, struct plan_host *host,
                 const char *directory, double start_timeout);

/* Whether it is starting, or runs a task. */
bool remote_is_busy(const struct remote *remote);

/* Asks the agent to end. It is over when the launcher is no longer running. */
void remote_quit(struct remote *remote);
bool remote_launcher_running(const struct remote *remote);

/* Ends a launcher that is still there, forgets its tasks, and frees the rest. */
void remote_close(struct remote *remote);

/* Consumes the command (command.h). If the host is lost, its tasks end with no exit or signal. */
void task_start(struct task *task, const struct task_ops *ops, struct remote *remote,
                json_t *command);

/* Sends it a line, to which this adds the newline. NULL closes its input. */
void task_input(struct task *task, const char *line);
void task_signal(struct task *task, int signal);

const char *task_output(const struct task *task, enum task_stream stream);

/* Frees its output. Nothing more is heard of it, and the agent ends it when it quits. */
void task_forget(struct task *task);

/* How it ended, as in "exited with status 2". */
struct error task_describe_end(const struct task *task);
