#include "runner/run/process.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "runner/plan/command.h"
#include "runner/run/console.h"
#include "runner/run/run.h"

#define STOCK_SIGNALLED 255 /* how the stock client exits after SIGINT */

static void fail(struct process *process, const char *reason)
{
    process->run->failed = true;
    if (!process->run->scenario->keep_going)
        run_stop(process->run, reason);
}

static void on_corruption(struct process *process)
{
    console_event(run_elapsed(process->run), "%s found corrupt data", process->label);
    fail(process, "corruption");
}

static void on_log_line(void *context, const char *line)
{
    struct process *process = context;

    if (*line && !process->refused_usage) {
        process->refused_usage = process->stock && !strncmp(line, "Usage: ", 7);
        if (!process->refused_usage)
            error_format(&process->last_line, "%.400s", line);
    }
    /* A developer's build of UCX waits for a debugger after a crash. */
    if (strstr(line, "Process frozen")) {
        console_event(run_elapsed(process->run), "%s crashed, and is frozen", process->label);
        fail(process, "crash");
    }
    if (!process->stock)
        return;
    if (strstr(line, "started listener"))
        process->ready = true;
    if (strstr(line, "ERROR") && strstr(line, "data corruption"))
        on_corruption(process);
    traffic_add_line(&process->traffic, line, clock_mono());
}

static void on_fault_record(struct process *injector, const json_t *record)
{
    struct run *run = injector->run;
    bool lost = field_is(record, "state", "not_restored");
    bool failed = lost || field_is(record, "state", "not_applied");

    if (failed)
        console_event(run_elapsed(run), "the fault on %s was not %s: %s",
                      field_text(record, "target"), lost ? "restored" : "applied",
                      field_text(record, "error"));
    if ((failed || field_is(record, "state", "restored")) && injector->busy)
        injector->busy--;
    run->path_lost |= lost;
}

static void on_record(void *context, const char *line)
{
    struct process *process = context;
    json_t *record = json_loads(line, 0, NULL);

    if (field_is(record, "type", "start"))
        process->reported_pid = (pid_t)field_amount(record, "pid");
    if (field_is(record, "type", process->role == ROLE_INJECTOR ? "start" : "listen"))
        process->ready = true;
    else if (field_is(record, "type", "interval") && process->role == ROLE_CLIENT)
        traffic_add_interval(&process->traffic, record, clock_mono());
    else if (field_is(record, "type", "corruption"))
        on_corruption(process);
    else if (field_is(record, "type", "fault"))
        on_fault_record(process, record);
    json_decref(record);
}

static void lose_file(struct process *process, enum stream stream)
{
    run_problem(process->run, "cannot write %s/%s: %s", process->run->directory,
                process->files[stream], strerror(errno));
    run_stop(process->run, "rig");
}

static void save(struct process *process, enum stream stream, const char *data, size_t length)
{
    while (length && process->fds[stream] >= 0) {
        ssize_t written = TEMP_FAILURE_RETRY(write(process->fds[stream], data, length));

        if (written < 0) {
            lose_file(process, stream);
            close(process->fds[stream]);
            process->fds[stream] = -1;
            return;
        }
        data += written;
        length -= written;
    }
}

static void on_output(struct task *task, enum stream stream, const char *data, size_t length)
{
    struct process *process = container_of(task, struct process, task);

    save(process, stream, data, length);
    lines_feed(&process->lines[stream], data, length,
               stream == STREAM_LOG ? on_log_line : on_record, process);
}

/* The process ended with nobody asking it to. */
static void judge_end(struct process *process, const char *how)
{
    const struct task *task = &process->task;
    struct run *run = process->run;
    bool refused = task->exit == EXIT_USAGE || process->refused_usage || *task->failure.text ||
                   (process->role != ROLE_CLIENT && !process->ready && task->exit > 0);

    if (refused || process->role == ROLE_INJECTOR) {
        run_problem(run, "%s %s%s%s", process->label, how, *process->last_line.text ? ": " : "",
                    process->last_line.text);
        run->bad_setup |= refused && !run->faults_done && !run->failed;
        run_stop(run, "rig");
        return;
    }
    console_event(run_elapsed(run), "%s %s", process->label, how);
    if (task->exit != EXIT_PASS || process->role == ROLE_SERVER)
        fail(process, task->exit == EXIT_CORRUPTION ? "corruption" : "crash");
}

/* As the analyzer sees it: a wrapper, or a process that has only just started, dies of SIGINT. */
static bool stopped_cleanly(const struct process *process)
{
    if (process->task.signal == SIGINT && !strcmp(process->ended_by, "stop"))
        return true;
    return process->task.exit == EXIT_PASS || (process->stock && process->role == ROLE_CLIENT &&
                                               process->task.exit == STOCK_SIGNALLED);
}

static void on_end(struct task *task)
{
    struct process *process = container_of(task, struct process, task);

    /* So that a restart does not continue a torn line. */
    for (int stream = 0; stream < STREAM_COUNT; stream++) {
        if (lines_unfinished(&process->lines[stream]) && !strcmp(process->ended_by, "fault"))
            on_output(task, stream, "\n", 1);
    }
    if (task->pid)
        json_object_set_new(process->entry, "pid", json_integer(task->pid));
    if (task->remote->state == REMOTE_LOST)
        return;

    /* A crash that comes just before the kill is still a crash. */
    if (!strcmp(process->ended_by, "fault") && task->signal != SIGKILL)
        process->ended_by = "self";
    json_object_update_new(process->entry,
                           json_pack("{sf ss so* so*}", "ended", clock_wall(), "ended_by",
                                     process->ended_by, "exit",
                                     task->exit >= 0 ? json_integer(task->exit) : NULL, "signal",
                                     task->signal ? json_integer(task->signal) : NULL));

    char *how = task_describe_end(task);

    if (!strcmp(process->ended_by, "self")) {
        judge_end(process, how);
    } else if (!stopped_cleanly(process) && strcmp(process->ended_by, "fault") != 0) {
        console_event(run_elapsed(process->run), "%s %s", process->label, how);
        process->run->failed |= process->plan && !process->run->stopped_early;
    }
    process->ready = false;
    free(how);
}

void process_init(struct process *process, struct run *run, const struct plan_process *plan,
                  struct remote *remote)
{
    const char *host = run->plan->hosts[remote - run->remotes].spec->name;

    *process = (struct process){
        .run = run,
        .role = plan ? plan->role : ROLE_INJECTOR,
        .plan = plan,
        .remote = remote,
        .task = {on_output, on_end},
        .label = xasprintf("%s on %s", plan ? plan->tag : "the injector", host),
        .files = {plan ? xasprintf("%s.log", plan->name) : xasprintf("injector_%s.log", host),
                  plan ? xasprintf("%s.jsonl", plan->name) : xasprintf("faults_%s.jsonl", host)},
        .fds = {-1, -1},
    };
}

static bool create_files(struct process *process)
{
    for (int stream = 0; stream < (process->stock ? 1 : STREAM_COUNT); stream++) {
        char *path = xasprintf("%s/%s", process->run->directory, process->files[stream]);

        process->fds[stream] = open(path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0644);
        if (process->fds[stream] < 0)
            lose_file(process, stream);
        free(path);
        if (process->fds[stream] < 0)
            return false;
    }
    return true;
}

void process_start(struct process *process)
{
    struct run *run = process->run;
    const struct plan_host *host = process->remote->host;

    process->stock = process->plan && host->stock[process->role];
    if (!process->entry && !create_files(process))
        return;

    json_t *command = process->plan ? command_traffic(run->plan, process->plan, run->directory)
                                    : command_injector(run->plan, host, INJECTOR_RUN);
    json_t *argv = json_object_get(process->entry ? process->entry : command, "argv");

    process->entry =
        json_pack("{ss ss sO ss ss* sf}", "role", role_names[process->role], "host",
                  host->spec->name, "argv", argv, "log", process->files[STREAM_LOG], "events",
                  process->stock ? NULL : process->files[STREAM_RECORDS], "started", clock_wall());
    json_array_append_new(run->history, process->entry);
    process->ended_by = "self";
    process->reported_pid = 0;
    *process->last_line.text = 0;
    task_start(&process->task, process->remote, command);
}

void process_end(struct process *process, int signal, const char *ended_by)
{
    if (!process->task.running)
        return;
    /* One that a fault has just killed may not have been reported yet. */
    if (strcmp(process->ended_by, "fault") != 0)
        process->ended_by = ended_by;
    if (process->role == ROLE_INJECTOR)
        task_input(&process->task, NULL);
    else
        task_signal(&process->task, signal);
}

void process_free(struct process *process)
{
    for (int stream = 0; stream < STREAM_COUNT; stream++) {
        if (process->fds[stream] >= 0)
            close(process->fds[stream]);
        free(process->files[stream]);
        lines_free(&process->lines[stream]);
    }
    traffic_watch(&process->traffic, 0);
    free(process->label);
}
