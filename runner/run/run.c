#include "runner/run/run.h"

#include "common/base/clock.h"
#include "common/base/wake.h"
#include "runner/remote/lab.h"
#include "runner/run/console.h"
#include "runner/run/evidence.h"
#include "runner/run/faults.h"
#include "runner/run/live.h"
#include "runner/run/preflight.h"
#include "runner/run/script.h"
#include "runner/run/traffic.h"
#include "runner/run/undo.h"

#define TICK 0.25
#define FAILED_WAIT                                                                                \
    3.2                /* for each role, once the run has failed: just over io_demo's --exit-time */
#define CORE_SPEED 5e6 /* bytes a second at which core files come from a host, at least */
#define ORPHAN_WAIT 1.5 /* for each role, once io_run has been killed */
#define UNDO_WAIT 1.0   /* before clients are stopped; the injectors are waited for again later */
#define INJECTOR_WAIT 120.0 /* a site's command may be slow to raise a port */
#define CLEAN_UP_TIMES 10   /* of "timeouts.stop"; unregistering much memory is slow */

static void add_processes(struct supervisor *run)
{
    const struct plan *plan = run->state.plan;

    run->processes = xcalloc(plan->process_count + plan->host_count, sizeof(*run->processes));
    for (size_t i = 0; i < plan->process_count; i++)
        process_init(&run->processes[run->process_count++], &run->state, &plan->processes[i],
                     &run->remotes[plan->processes[i].host - plan->hosts]);
    for (size_t i = 0; i < plan->host_count; i++) {
        if (json_array_size(plan->hosts[i].faults))
            process_init(&run->processes[run->process_count++], &run->state, NULL,
                         &run->remotes[i]);
    }
}

static void start_role(struct supervisor *run, enum role role)
{
    for (size_t i = 0; i < run->process_count && !run->state.stopped_early; i++) {
        if (run->processes[i].role == role)
            process_start(&run->processes[i]);
    }
}

static void await_ready(struct supervisor *run)
{
    double timeout = run->scenario->start_timeout, deadline = clock_mono() + timeout;

    for (size_t i = 0; i < run->process_count; i++) {
        const struct run_process *process = &run->processes[i];

        while (process->task.running && !process->ready && supervisor_poll(run, deadline))
            continue;
        if (process->task.running && !process->ready && !run->state.stopped_early)
            state_problem(&run->state, STOP_NONE,
                          "%s is not ready after %g s (\"timeouts.start\"); see %s", process->label,
                          timeout, process->keeper.files[STREAM_LOG]);
    }
    if (run->state.problems.count)
        state_stop(&run->state, STOP_RIG);
}

/* Returns whether all have ended within the timeout. */
static bool end_role(struct supervisor *run, enum role role, enum ended_by ended_by, double timeout)
{
    double deadline = clock_mono() + timeout;

    for (size_t i = 0; i < run->process_count; i++) {
        if (run->processes[i].role == role)
            process_end(&run->processes[i], ended_by);
    }
    while (supervisor_runs(run, role) && supervisor_poll(run, deadline))
        continue;
    return !supervisor_runs(run, role);
}

/* Returns whether all have ended, once those that were only cleaning up have had longer. */
static bool await_clean_up(struct supervisor *run, enum role role, double timeout)
{
    double deadline = clock_mono() + timeout;

    for (size_t i = 0; i < run->process_count; i++) {
        while (process_is_cleaning_up(&run->processes[i]) && supervisor_poll(run, deadline))
            continue;
    }
    return !supervisor_runs(run, role);
}

static bool any_is_paused(const struct supervisor *run)
{
    for (size_t i = 0; i < run->process_count; i++) {
        if (run->processes[i].busy && run->processes[i].pauses)
            return true;
    }
    return false;
}

static bool stops_for_failure(const struct run_state *state)
{
    return state->stopped_early == STOP_CRASH || state->stopped_early == STOP_CORRUPTION ||
           state->stopped_early == STOP_FAILURE;
}

/* While the fault still holds, and before any process is told to end. */
static void take_evidence(struct supervisor *run)
{
    const struct run_state *state = &run->state;
    bool suspect = json_array_size(json_object_get(run->so_far, "findings")) ||
                   (!state->stopped_early && (state->process_failed || !traffic_flows(run)));

    if (stops_for_failure(state))
        evidence_begin(run, "the run has failed");
    else if (suspect && !run->has_evidence && state->stopped_early != STOP_RIG)
        evidence_begin(run, "the run ends, and may have failed");
    evidence_await(run);
}

static void stop_role(struct supervisor *run, enum role role, bool orphaned)
{
    const struct scenario *scenario = run->scenario;
    bool hurried = orphaned || stops_for_failure(&run->state);
    double timeout = scenario->stop_timeout;

    if (hurried)
        timeout = fmin(timeout, orphaned ? ORPHAN_WAIT : FAILED_WAIT);
    if (end_role(run, role, ENDED_BY_STOP, timeout) ||
        await_clean_up(run, role, hurried ? 0 : CLEAN_UP_TIMES * timeout))
        return;
    if (!hurried) {
        evidence_begin(run, "a process ignores the request to stop");
        evidence_await(run);
    }
    if (!end_role(run, role, ENDED_BY_KILL, scenario->stop_timeout + scenario->silence))
        state_problem(&run->state, STOP_NONE, "a %s outlives SIGKILL", role_names[role]);
}

static void stop_processes(struct supervisor *run, bool orphaned)
{
    const struct scenario *scenario = run->scenario;
    struct run_state *state = &run->state;

    state->phase = PHASE_STOPPING;
    state->delay = run->origin - run->start;
    if (run->start != 0 && !orphaned)
        take_evidence(run);
    /* A process that is still paused could not end, and would be taken for hung. */
    end_role(run, ROLE_INJECTOR, ENDED_BY_STOP, any_is_paused(run) ? INJECTOR_WAIT : UNDO_WAIT);
    if (state->started != 0 && state->ended == 0)
        state->ended = clock_steady();
    /* Stopping can be slow, and a supervisor that dies meanwhile must not move the end. */
    live_save(run);
    undo_through_agents(run);
    stop_role(run, ROLE_CLIENT, orphaned);
    stop_role(run, ROLE_SERVER, orphaned);
    /* Its guardian then takes over. */
    if (!end_role(run, ROLE_INJECTOR, ENDED_BY_STOP, INJECTOR_WAIT)) {
        state_problem(state, STOP_NONE, "an injector has not ended in %g s", INJECTOR_WAIT);
        end_role(run, ROLE_INJECTOR, ENDED_BY_KILL, scenario->stop_timeout);
    }
    undo_through_agents(run);
    undo_through_launchers(run, false);
    for (size_t i = 0; i < run->process_count; i++)
        keeper_close(&run->processes[i].keeper);
    /* A host that is lost from here on spoils nothing. */
    state->phase = PHASE_CLOSING;
    if (run->start != 0 && !orphaned && !state->bad_setup)
        evidence_conclude(run);
}

static void warn_of_foreign_cores(const struct supervisor *run)
{
    for (size_t i = 0; i < run->state.plan->host_count && run->scenario->core_limit; i++) {
        const char *pattern = field_text(run->remotes[i].facts, "core_pattern");

        if (*pattern == '|' || strchr(pattern, '/'))
            console_error("warning: core files on %s go to %s, by its kernel.core_pattern, and "
                          "not to the log directory",
                          run->remotes[i].host->spec->name, pattern);
    }
}

static void run_traffic(struct supervisor *run, pid_t parent)
{
    struct run_state *state = &run->state;

    state->phase = PHASE_RUNNING;
    warn_of_foreign_cores(run);
    add_processes(run);
    start_role(run, ROLE_SERVER);
    /* An injector locks its targets now, and is given its first fault once traffic flows. */
    start_role(run, ROLE_INJECTOR);
    /* Each run.json but the last has a process with no end, so none of them can pass. */
    state_save(state);
    await_ready(run);
    supervisor_sleep(run, clock_mono() + run->scenario->client_wait);
    if (!state->stopped_early) {
        run->start = run->origin = clock_mono();
        state->started = clock_steady();
        for (size_t i = 0; i < state->plan->host_count; i++)
            state->plan->hosts[i].clock_fixed = true;
        console_start_clock();
        start_role(run, ROLE_CLIENT);
        console_event("servers are listening; clients started");
        live_save(run);
        faults_run(run);
    }
    stop_processes(run, getppid() != parent);
    console_progress("", 0);
}

static void on_tick(struct ev_loop *loop, ev_timer *watcher, int events)
{
    struct supervisor *run = watcher->data;

    atomic_fetch_add(run->state.pulse, 1);
    wake_after(run->scenario->silence + MESSAGE_WAKE_MARGIN);
    if (run->processes)
        live_tick(run);
}

static void on_signal(struct ev_loop *loop, ev_signal *watcher, int events)
{
    state_stop(watcher->data, STOP_INTERRUPTED);
}

/* The caller has blocked the signals that it wants caught. */
static void watch(struct supervisor *run)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    static ev_signal signals[ARRAY_SIZE(numbers)];
    static ev_timer tick;
    sigset_t blocked;

    sigprocmask(SIG_BLOCK, NULL, &blocked);
    for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
        ev_signal_init(&signals[i], on_signal, numbers[i]);
        signals[i].data = &run->state;
        if (sigismember(&blocked, numbers[i]))
            ev_signal_start(EV_DEFAULT, &signals[i]);
    }
    sigprocmask(SIG_UNBLOCK, &blocked, NULL);
    ev_timer_init(&tick, on_tick, 0, TICK);
    tick.data = run;
    ev_timer_start(EV_DEFAULT, &tick);
}

static enum exit_code exit_code_of(const struct run_state *state)
{
    if (state->bad_setup)
        return EXIT_USAGE;
    if (state->process_failed)
        return EXIT_FAIL;
    if (state->problems.count || state->stopped_early || state->fault_not_restored)
        return EXIT_INCONCLUSIVE;
    return EXIT_PASS;
}

int run_execute(const struct run_state *initial, enum run_mode mode)
{
    struct plan *plan = initial->plan;
    const struct scenario *scenario = plan->scenario;
    static struct supervisor run;
    struct run_state *state = &run.state;
    pid_t parent = getppid();
    struct error error;

    if (scenario->lab && !lab_create(plan, &error)) {
        console_error("%s", error.text);
        return EXIT_USAGE | RUN_COMPLETE;
    }
    run.state = *initial;
    run.scenario = scenario;
    run.remotes = xcalloc(plan->host_count, sizeof(*run.remotes));
    watch(&run);
    for (size_t i = 0; i < plan->host_count; i++) {
        if (mode == RUN_RESET ? json_array_size(plan->hosts[i].faults) : plan_uses(&plan->hosts[i]))
            remote_open(&run.remotes[i], plan, &plan->hosts[i], state->directory,
                        scenario->start_timeout);
    }

    bool ready = preflight_run(&run, mode == RUN_RESET);

    if (ready && mode == RUN_WRITE_SCRIPTS && !script_write_all(plan, state->directory, &error))
        state_problem(state, STOP_NONE, "%s", error.text);
    state->bad_setup = state->problems.count;
    if (ready && mode == RUN_TRAFFIC)
        run_traffic(&run, parent);
    state->phase = PHASE_CLOSING;
    supervisor_close(&run, run.remotes, plan->host_count,
                     scenario->stop_timeout + scenario->silence +
                         (double)scenario->core_limit / CORE_SPEED);

    bool complete = true;

    /* Last, so that no problem can arise after it. A refused set-up is no run. */
    if (mode == RUN_TRAFFIC && (ready || !state->bad_setup))
        complete = state_save(state) || state->bad_setup;
    return complete ? exit_code_of(state) | RUN_COMPLETE : exit_code_of(state);
}

int run_undo(const struct run_state *initial)
{
    static struct supervisor run;

    run.state = *initial;
    run.state.phase = PHASE_CLOSING;
    run.scenario = initial->plan->scenario;
    watch(&run);
    undo_through_launchers(&run, true);
    for (size_t i = 0; i < run.state.problems.count; i++)
        state_save_abandoned(&run.state, run.state.problems.items[i]);
    return EXIT_INCONCLUSIVE | RUN_COMPLETE;
}
