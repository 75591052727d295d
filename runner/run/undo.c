#include "runner/run/undo.h"

#include "common/base/clock.h"
#include "runner/plan/command.h"
#include "runner/run/console.h"

#define RETRY_WAIT 0.5

/* A replay passes over what a live injector or guardian holds, and the check then refuses it. */
static bool is_clean(struct supervisor *run, struct remote *remote, double deadline)
{
    const struct plan *plan = run->state.plan;

    return supervisor_succeeds(run, remote, command_injector(plan, remote->host, INJECTOR_REPLAY),
                               deadline) &&
           supervisor_succeeds(run, remote, command_injector(plan, remote->host, INJECTOR_CHECK),
                               deadline);
}

static bool undo_on(struct supervisor *run, struct remote *remote)
{
    double deadline = clock_mono() + run->scenario->start_timeout;

    while (remote->state == REMOTE_READY && clock_mono() < deadline) {
        if (is_clean(run, remote, deadline)) {
            console_event("no fault is left on %s", remote->host->spec->name);
            return true;
        }
        supervisor_sleep(run, clock_mono() + RETRY_WAIT);
    }
    return false;
}

static void give_up(struct supervisor *run, const struct remote *remote)
{
    state_problem(&run->state, STOP_NONE, UNDO_ADVICE, remote->host->spec->name);
}

void undo_through_agents(struct supervisor *run)
{
    for (struct run_process *injector = run->processes;
         injector < run->processes + run->process_count; injector++) {
        if (!injector->busy || injector->task.running)
            continue;

        bool undone = undo_on(run, injector->remote);

        if (injector->remote->state != REMOTE_READY)
            continue;
        injector->busy = 0;
        if (!undone)
            give_up(run, injector->remote);
    }
}

static bool has_open_fault(const struct supervisor *run, const struct plan_host *host)
{
    for (size_t i = 0; i < run->process_count; i++) {
        if (run->processes[i].busy && run->processes[i].remote->host == host)
            return true;
    }
    return false;
}

void undo_through_launchers(struct supervisor *run, bool everywhere)
{
    const struct plan *plan = run->state.plan;
    /* Copies, so that the run keeps its clock offsets. */
    AUTO_FREE struct plan_host *hosts = xcalloc(plan->host_count, sizeof(*hosts));
    AUTO_FREE struct remote *remotes = xcalloc(plan->host_count, sizeof(*remotes));
    size_t count = 0;

    /* The local lab's links end with the run. */
    for (size_t i = 0; i < plan->host_count && !run->scenario->lab; i++) {
        if (everywhere ? !json_array_size(plan->hosts[i].faults)
                       : !has_open_fault(run, &plan->hosts[i]))
            continue;
        hosts[count] = plan->hosts[i];
        console_event("looking for a fault left on %s", hosts[count].spec->name);
        /* A silent host is probably still out of reach, and its agent undoes the fault unasked. */
        remote_open(&remotes[count], plan, &hosts[count], run->state.directory,
                    !everywhere && run->remotes[i].fell_silent ? run->scenario->silence
                                                               : run->scenario->start_timeout);
        count++;
    }
    for (struct remote *remote = remotes; remote < remotes + count; remote++) {
        while (remote_is_busy(remote) && supervisor_poll(run, INFINITY))
            continue;
        if (!undo_on(run, remote))
            give_up(run, remote);
        /* A killed agent has left its folder. */
        if (remote->host->scratch)
            supervisor_succeeds(run, remote,
                                json_pack("{s[ss]}", "argv", "rmdir", remote->host->scratch),
                                clock_mono() + run->scenario->stop_timeout);
    }
    supervisor_close(run, remotes, count, run->scenario->stop_timeout);
}
