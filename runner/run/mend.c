#include "runner/run/mend.h"

#include <math.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "runner/plan/command.h"
#include "runner/run/console.h"

#define DEATH_WAIT 1.0 /* the journal is the old injector's until it has died */

static void ignore_output(struct task *task, enum stream stream, const char *data, size_t length)
{
}

static bool has_started(const struct run *run, const void *remote)
{
    return ((const struct remote *)remote)->state != REMOTE_STARTING;
}

static bool task_is_over(const struct run *run, const void *task)
{
    return !((const struct task *)task)->running;
}

static bool has_closed(const struct run *run, const void *remote)
{
    return !remote_launcher_running(remote);
}

static bool succeeds(struct run *run, struct remote *remote, json_t *command)
{
    struct task task = {ignore_output};

    task_start(&task, remote, command);
    run_wait(run, task_is_over, &task, clock_mono() + run->scenario->start_timeout);
    task_forget(&task);
    return task.exit == EXIT_PASS;
}

static void mend(struct run *run, const struct plan_host *host)
{
    struct remote remote;

    run_wait(run, NULL, NULL, clock_mono() + DEATH_WAIT);
    remote_open(&remote, run->plan, host, NULL, run->directory);
    run_wait(run, has_started, &remote, INFINITY);
    if (succeeds(run, &remote, command_injector(run->plan, host, INJECTOR_REPLAY)))
        console_event(run_elapsed(run), "no fault is left on %s", host->spec->name);
    else
        run_problem(run, "a fault may be left on %s; run io_injector --reset there",
                    host->spec->name);
    succeeds(run, &remote, json_pack("{s[ss]}", "argv", "rmdir", host->scratch));
    remote_quit(&remote);
    run_wait(run, has_closed, &remote, clock_mono() + run->scenario->stop_timeout);
    remote_close(&remote);
}

void mend_hosts(struct run *run)
{
    for (size_t i = 0; !run->scenario->lab && i < run->plan->host_count; i++) {
        const struct remote *remote = &run->remotes[i];

        if (remote->state == REMOTE_LOST && remote->launcher_died && run->injectors[i].busy)
            mend(run, remote->host);
    }
}
