/* How each life of a process ended. */
#include <signal.h>

#include "analyzer/checks/checks.h"

void check_recorded_corruption(const struct run *run, struct findings *out)
{
    /* A log that tells of it too says more. */
    for (const struct process *process = run->processes; process < run->processes + run->count;
         process++) {
        if (process->corruption && !process->death_logged)
            findings_add_shaped(out, CHECK_CORRUPTION, process->corruption_place,
                                "data corruption: %.1000s", process->corruption);
    }
}

static enum exit_status status_of(const struct process *process)
{
    const char *status = process_ending(process).status;

    return name_index(exit_status_names, status ? status : "");
}

static bool ran_its_time(const struct process *process)
{
    return status_of(process) == STATUS_RUN_TIME || status_of(process) == STATUS_SIGNAL;
}

static void check_exit_code(const struct process *process, double code, struct place place,
                            struct findings *out)
{
    const char *role = role_names[process->role], *status = process_ending(process).status;

    if (code == EXIT_INCONCLUSIVE)
        findings_add(
            out, CHECK_RIG, place,
            "the rig failed: the %s exited with status 3, since it lost some of its output", role);
    else if (code == EXIT_CORRUPTION && !findings_have(out, CHECK_CORRUPTION))
        findings_add(out, CHECK_CORRUPTION, place, "data corruption: the %s exited with status 4",
                     role);
    else if (code != EXIT_CORRUPTION && fabs(code) > 0)
        findings_add(out, CHECK_EXIT, place, "the %s exited with status %.0f%s%s", role, code,
                     status ? ": " : "", status ? status : "");
}

/* A run that was stopped early is no pass, and what the stop did to a process is no cause. */
static bool follows_from_stop(const struct run *run, const struct process *process,
                              const struct life *life)
{
    bool asked = life->ended_by == ENDED_BY_STOP;

    /* io_run is in a hurry then, and what it found has a finding of its own. */
    if (run->manifest->stopped == STOP_FAILURE && life->ended_by == ENDED_BY_KILL)
        return true;
    if (run->manifest->stopped == STOP_NONE || life->ended_by == ENDED_BY_KILL)
        return false;
    if (life->signal)
        return asked && life->signal == SIGTERM;
    return life->exit == EXIT_PASS || (asked && life->exit == EXIT_FAIL) ||
           (life->exit == STOCK_EXIT_ON_SIGNAL && ran_its_time(process));
}

/* Each way out of here but the first adds a finding, or has one already. */
static void check_life(const struct run *run, const struct process *process,
                       const struct life *life, struct findings *out)
{
    struct place place = {.file = process->name, .line = process->last.line, .time = life->ended};
    const char *role = role_names[process->role];
    /* Stock's client has the same exit code when it gives up. */
    bool gave_up = life->exit == STOCK_EXIT_ON_SIGNAL && !ran_its_time(process);
    /* It still runs, or a problem of the rig says why nothing more is known. */
    bool no_end = isnan(life->ended) && isnan(life->exit) && !life->signal &&
                  (run->manifest->live || json_array_size(run->manifest->problems));

    if ((life_ended_in_order(life) && !gave_up) || no_end || follows_from_stop(run, process, life))
        return;
    if (life->ended_by == ENDED_BY_KILL)
        findings_add(out, CHECK_EXIT, place,
                     "the %s hung: it ignored the request to stop, and had to be killed", role);
    else if (life->signal && !process->death_logged)
        findings_add(out, CHECK_CRASH, place, "the %s crashed: signal %d (%s)", role, life->signal,
                     strsignal(life->signal));
    else if (!life->signal && isnan(life->exit))
        findings_add(out, CHECK_RIG, place_in(process->name), "how the %s ended was never learned",
                     role);
    else if (!life->signal && life->exit != EXIT_PASS)
        check_exit_code(process, life->exit, place, out);
    else if (!life->signal && !findings_have(out, CHECK_EARLY_END))
        findings_add(out, CHECK_EARLY_END, place, "the %s ended by itself, before it was asked to",
                     role);
}

void check_exits(const struct run *run, const struct process *process, struct findings *out)
{
    const struct life *last = process->files->life;
    struct ending ending = process_ending(process);

    if (last) {
        for (const struct life *life = run->manifest->lives; life <= last; life++) {
            if (!strcmp(life->log, last->log))
                check_life(run, process, life, out);
        }
    } else if (!isnan(ending.code)) {
        check_exit_code(process, ending.code, process->last, out);
    } else if (ending.status && status_of(process) != STATUS_OK && !ran_its_time(process)) {
        findings_add(out, CHECK_EXIT, ending.place, "the %s gave up: %s", role_names[process->role],
                     ending.status);
    }
}
