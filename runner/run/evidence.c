#include "runner/run/evidence.h"

#include "common/base/clock.h"
#include "common/base/files.h"
#include "common/records/run_files.h"
#include "runner/plan/command.h"
#include "runner/run/console.h"

#define PROCESSES_MOST 32
#define EXAMINE_WAIT 3.0
#define STATE_WAIT 0.5 /* a process that is stopped, or blocked in UCX, never answers */
#define POLL 0.05

struct inquiry {
    LIST_ENTRY(inquiry) link;
    char *file;
    char *heading;               /* or NULL */
    struct task task;            /* that examines */
    struct run_process *process; /* whose testimony follows, or NULL */
    bool asked;                  /* for that */
    double deadline;
};

static LIST_HEAD(, inquiry) inquiries;
static json_t *hosts_examined; /* a key for each file */

/* Consumes the file's name, and the command if there is one. */
static struct inquiry *inquire(struct remote *remote, char *file, json_t *command, double wait)
{
    struct inquiry *inquiry = xcalloc(1, sizeof(*inquiry));

    inquiry->file = file;
    inquiry->deadline = clock_mono() + wait;
    LIST_INSERT_HEAD(&inquiries, inquiry, link);
    if (command)
        task_start(&inquiry->task, NULL, remote, command);
    return inquiry;
}

/* For an inquiry that holds no process. Only a run that stops early is in a hurry. */
static double patience(const struct supervisor *run)
{
    return run->state.stopped_early ? EXAMINE_WAIT
                                    : fmax(EXAMINE_WAIT, run->scenario->stop_timeout);
}

static void examine_host_of(const struct supervisor *run, const struct run_process *process)
{
    const struct plan_host *host = process->remote->host;
    AUTO_FREE char *file =
        xasprintf("host_%s_%ss.txt", host->spec->name, role_names[process->role]);

    if (!hosts_examined)
        hosts_examined = json_object();
    if (json_object_get(hosts_examined, file) || process->remote->state != REMOTE_READY)
        return;
    json_object_set_new(hosts_examined, file, json_true());
    inquire(process->remote, xstrdup(file),
            command_examine_host(run->state.plan, host, process->role), patience(run));
}

static void examine(const struct supervisor *run, struct run_process *process, const char *why)
{
    const struct task *task = &process->task;
    AUTO_STRLIST words = {0};

    strlist_addf(&words, "%d", task->pid);

    struct inquiry *inquiry = inquire(process->remote, xasprintf("%s.txt", process->plan->name),
                                      task->running && task->pid
                                          ? command_examine(process->remote->host, "stacks", &words)
                                          : NULL,
                                      EXAMINE_WAIT);

    inquiry->process = process;
    inquiry->heading =
        xasprintf("%s at %.3f, %.1f s into the run: %s\n%s%s\n", process->label, clock_steady(),
                  clock_mono() - run->start, why, task->running ? "" : "It ",
                  task->running ? "" : task_describe_end(task).text);
    examine_host_of(run, process);
}

static bool is_named_in(const struct run_process *process, const json_t *finding)
{
    const struct plan_process *plan = process->plan;

    if (!strncmp(field_text(finding, "file"), plan->name, strlen(plan->name)))
        return true;
    for (size_t i = 0; plan->role == ROLE_SERVER && i < plan->host->interface_count; i++) {
        const char *address = plan->host->interfaces[i].address;
        AUTO_FREE char *peer =
            xasprintf(strchr(address, ':') ? "[%s]:%d" : "%s:%d", address, plan->port);

        if (strstr(field_text(finding, "message"), peer))
            return true;
    }
    return false;
}

static bool is_concerned(const struct supervisor *run, const struct run_process *process)
{
    FOR_EACH_ITEM(finding, json_object_get(run->so_far, "findings")) {
        if (is_named_in(process, finding))
            return true;
    }
    /* One that failed, or that was asked to end and has not. */
    return process->failed || (process->task.running && process->ended_by == ENDED_BY_STOP);
}

void evidence_begin(struct supervisor *run, const char *why)
{
    size_t count = run->state.plan->process_count, examined = 0;
    AUTO_FREE bool *concerned = xcalloc(count, sizeof(*concerned));
    bool roles[TRAFFIC_ROLES] = {0};

    if (!LIST_EMPTY(&inquiries))
        return;
    run->has_evidence = true;
    console_event("taking evidence: %s", why);
    for (size_t i = 0; i < count; i++) {
        concerned[i] = is_concerned(run, &run->processes[i]);
        roles[run->processes[i].role] |= concerned[i];
        if (concerned[i] && examined++ < PROCESSES_MOST)
            examine(run, &run->processes[i], why);
    }
    /* Every client is a peer of every server. */
    for (size_t i = 0; i < count; i++) {
        struct run_process *process = &run->processes[i];
        bool is_peer = roles[process->role == ROLE_CLIENT ? ROLE_SERVER : ROLE_CLIENT] ||
                       !roles[process->role];

        if (!concerned[i] && is_peer && process->task.running && examined++ < PROCESSES_MOST)
            examine(run, process, why);
    }
}

static void save(const struct supervisor *run, const struct inquiry *inquiry)
{
    AUTO_FREE char *path = xasprintf("%s/" RUN_EVIDENCE "/%s", run->state.directory, inquiry->file);
    FILE *file = files_make_parents(path) ? fopen(path, "ae") : NULL;

    if (!file)
        return;
    fprintf(file, "%s%s", inquiry->heading ? inquiry->heading : "",
            task_output(&inquiry->task, STREAM_LOG));
    if (inquiry->task.remote && inquiry->task.exit != EXIT_PASS)
        fprintf(file, "This is incomplete: its examiner %s.\n",
                task_describe_end(&inquiry->task).text);
    if (inquiry->process)
        testimony_print(&inquiry->process->testimony, file);
    fclose(file);
}

/* The state is asked for after the stacks, which would otherwise show only its being written. */
static bool is_done(struct inquiry *inquiry)
{
    struct run_process *process = inquiry->process;

    if (!inquiry->asked && inquiry->task.running && clock_mono() < inquiry->deadline)
        return false;
    if (!process || process->stock || !process->task.running)
        return true;
    if (!inquiry->asked) {
        inquiry->asked = true;
        inquiry->deadline = clock_mono() + STATE_WAIT;
        testimony_expect(&process->testimony);
        task_signal(&process->task, SIGURG);
    }
    return process->testimony.answered || clock_mono() >= inquiry->deadline;
}

void evidence_step(struct supervisor *run)
{
    for (struct inquiry *inquiry = LIST_FIRST(&inquiries), *next; inquiry; inquiry = next) {
        next = LIST_NEXT(inquiry, link);
        if (!is_done(inquiry))
            continue;
        save(run, inquiry);
        task_signal(&inquiry->task, SIGKILL);
        task_forget(&inquiry->task);
        LIST_REMOVE(inquiry, link);
        free(inquiry->file);
        free(inquiry->heading);
        free(inquiry);
    }
}

void evidence_await(struct supervisor *run)
{
    for (evidence_step(run); !LIST_EMPTY(&inquiries); evidence_step(run))
        supervisor_poll(run, clock_mono() + POLL);
}

void evidence_conclude(struct supervisor *run)
{
    for (size_t i = 0; i < run->state.plan->process_count; i++) {
        const struct run_process *process = &run->processes[i];

        if (process->testimony.frames.count && process->remote->state == REMOTE_READY)
            inquire(process->remote, xasprintf("%s" RUN_CRASH_SUFFIX, process->plan->name),
                    command_examine(process->remote->host, "frames", &process->testimony.frames),
                    patience(run));
        if (process->testimony.frames.count || json_object_size(hosts_examined) < PROCESSES_MOST)
            examine_host_of(run, process);
    }
    evidence_await(run);
}
