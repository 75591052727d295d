#include "runner/run/supervisor.h"

#include "common/base/clock.h"

bool supervisor_runs(const struct supervisor *run, enum role role)
{
    for (size_t i = 0; i < run->process_count; i++) {
        if (run->processes[i].role == role && run->processes[i].task.running)
            return true;
    }
    return false;
}

bool supervisor_is_over(const struct supervisor *run)
{
    if (run->state.stopped_early)
        return true;
    /* One that a fault has killed is about to start again. */
    for (size_t i = 0; i < run->process_count; i++) {
        if (run->processes[i].ended_by == ENDED_BY_FAULT)
            return false;
    }
    return run->start != 0 && !supervisor_runs(run, ROLE_CLIENT);
}

static void notice_lost_hosts(struct supervisor *run)
{
    struct run_state *state = &run->state;

    for (size_t i = 0; i < state->plan->host_count; i++) {
        const struct remote *remote = &run->remotes[i];

        if (remote->state != REMOTE_LOST)
            continue;
        state_problem(state, STOP_RIG, "lost %s: %s", remote->host->spec->name,
                      remote->why_lost.text);
        /* What the others logged after that may be no more than the host's absence. */
        if (state->started != 0 && state->ended == 0)
            state->ended = fmax(remote->last_heard, state->started);
    }
}

static void on_deadline(struct ev_loop *loop, ev_timer *watcher, int events)
{
}

bool supervisor_poll(struct supervisor *run, double deadline)
{
    enum run_phase phase = run->state.phase;
    ev_timer timer;

    if ((phase < PHASE_STOPPING && supervisor_is_over(run)) || clock_mono() >= deadline)
        return false;
    ev_now_update(EV_DEFAULT);
    ev_timer_init(&timer, on_deadline, fmin(deadline - clock_mono(), 1e9), 0);
    ev_timer_start(EV_DEFAULT, &timer);
    ev_run(EV_DEFAULT, EVRUN_ONCE);
    ev_timer_stop(EV_DEFAULT, &timer);
    /* The preflight reports the hosts that it loses, with everything else that it finds. */
    if (phase == PHASE_RUNNING || phase == PHASE_STOPPING)
        notice_lost_hosts(run);
    return true;
}

void supervisor_sleep(struct supervisor *run, double deadline)
{
    while (supervisor_poll(run, deadline))
        continue;
}

bool supervisor_succeeds(struct supervisor *run, struct remote *remote, json_t *command,
                         double deadline)
{
    struct task task;

    task_start(&task, NULL, remote, command);
    while (task.running && supervisor_poll(run, deadline))
        continue;
    task_forget(&task);
    return task.exit == EXIT_PASS;
}

void supervisor_close(struct supervisor *run, struct remote *remotes, size_t count, double timeout)
{
    double deadline = clock_mono() + timeout;

    for (size_t i = 0; i < count; i++)
        remote_quit(&remotes[i]);
    for (struct remote *remote = remotes; remote < remotes + count; remote++) {
        while (remote->state != REMOTE_LOST && remote_launcher_running(remote) &&
               supervisor_poll(run, deadline))
            continue;
    }
    for (size_t i = 0; i < count; i++)
        remote_close(&remotes[i]);
}
