#include "runner/run/run.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "runner/run/console.h"
#include "runner/run/faults.h"
#include "runner/run/mend.h"
#include "runner/run/preflight.h"
#include "runner/run/progress.h"
#include "runner/run/rundir.h"
#include "runner/run/script.h"

#define TICK 0.25
#define ORPHAN_WAIT 1.5 /* for each role, once io_run has been killed */
#define UNDO_WAIT 1.0   /* before clients are stopped; the injectors are waited for again later */
#define INJECTOR_WAIT 120.0 /* a site's command may be slow to raise a port */

double run_elapsed(const struct run *run)
{
    return run->start != 0 ? clock_mono() - run->start : -1;
}

void run_problem(struct run *run, const char *format, ...)
{
    char text[2048];
    va_list args;

    va_start(args, format);
    vsnprintf(text, sizeof(text), format, args);
    va_end(args);
    if (strlist_contains(&run->problems, text))
        return;
    strlist_add(&run->problems, text);
    console_error("%s", text);
}

void run_stop(struct run *run, const char *reason)
{
    if (run->stopped_early || run->stopping)
        return;
    run->stopped_early = reason;
    if (run->under_way && !run->bad_setup)
        console_event(run_elapsed(run), "stopping early: %s",
                      strcmp(reason, "rig") ? reason : "the rig has failed");
}

static size_t count_processes(const struct run *run)
{
    return run->plan->process_count + run->plan->host_count;
}

static bool role_has_ended(const struct run *run, const void *role)
{
    for (size_t i = 0; i < count_processes(run); i++) {
        if (run->processes[i].role == *(const enum role *)role && run->processes[i].task.running)
            return false;
    }
    return true;
}

bool run_is_over(const struct run *run)
{
    bool restarting = false;

    for (size_t i = 0; i < run->plan->process_count; i++) {
        const struct process *process = &run->processes[i];

        restarting |= process->entry && !strcmp(process->ended_by, "fault");
    }
    return run->stopped_early ||
           (run->start != 0 && !restarting && role_has_ended(run, &(enum role){ROLE_CLIENT}));
}

/* The preflight reports the hosts that it loses, with everything else that it finds. */
static void notice_lost_hosts(struct run *run)
{
    for (size_t i = 0; run->under_way && i < run->plan->host_count; i++) {
        const struct remote *remote = &run->remotes[i];

        if (remote->state != REMOTE_LOST)
            continue;
        run_problem(run, "lost %s: %s", remote->host->spec->name, remote->why_lost.text);
        run_stop(run, "rig");
        /* What the others logged after that may be no more than the host's absence. */
        if (run->started != 0 && run->ended == 0)
            run->ended = fmax(remote->last_heard, run->started);
    }
}

static void on_deadline(struct ev_loop *loop, ev_timer *watcher, int events)
{
}

bool run_wait(struct run *run, bool (*condition)(const struct run *run, const void *argument),
              const void *argument, double deadline)
{
    ev_timer timer;
    bool holds = false;

    ev_now_update(EV_DEFAULT);
    ev_timer_init(&timer, on_deadline, fmin(deadline - clock_mono(), 1e9), 0);
    ev_timer_start(EV_DEFAULT, &timer);
    for (;;) {
        notice_lost_hosts(run);
        if (!run->stopping && run_is_over(run))
            break;
        holds = condition && condition(run, argument);
        if (holds || clock_mono() >= deadline)
            break;
        ev_run(EV_DEFAULT, EVRUN_ONCE);
    }
    ev_timer_stop(EV_DEFAULT, &timer);
    return holds;
}

static bool all_ready(const struct run *run, const void *unused)
{
    for (size_t i = 0; i < count_processes(run); i++) {
        if (run->processes[i].task.running && !run->processes[i].ready)
            return false;
    }
    return true;
}

static void start_role(struct run *run, enum role role)
{
    for (size_t i = 0; i < count_processes(run) && !run->stopped_early; i++) {
        struct process *process = &run->processes[i];

        if (process->role == role &&
            (process->plan || json_array_size(run->plan->hosts[process - run->injectors].faults)))
            process_start(process);
    }
}

/* An injector locks its targets now, and is given its first fault once traffic flows. */
static bool start_servers_and_injectors(struct run *run)
{
    double timeout = run->scenario->start_timeout;

    start_role(run, ROLE_SERVER);
    start_role(run, ROLE_INJECTOR);
    if (!run_wait(run, all_ready, NULL, clock_mono() + timeout) && !run->stopped_early) {
        for (size_t i = 0; i < count_processes(run); i++) {
            const struct process *process = &run->processes[i];

            if (process->task.running && !process->ready)
                run_problem(run, "%s is not ready after %g s (\"timeouts.start\"); see %s",
                            process->label, timeout, process->files[STREAM_LOG]);
        }
        run_stop(run, "rig");
    }
    run_wait(run, NULL, NULL, clock_mono() + run->scenario->client_wait);
    return !run->stopped_early;
}

static bool end_role(struct run *run, enum role role, int signal, const char *ended_by, double wait)
{
    for (size_t i = 0; i < count_processes(run); i++) {
        if (run->processes[i].role == role)
            process_end(&run->processes[i], signal, ended_by);
    }
    return run_wait(run, role_has_ended, &role, clock_mono() + wait);
}

static void stop_processes(struct run *run)
{
    const struct scenario *scenario = run->scenario;
    double patience =
        fmin(scenario->stop_timeout, getppid() == run->parent ? INFINITY : ORPHAN_WAIT);

    run->stopping = true;
    end_role(run, ROLE_INJECTOR, 0, "stop", UNDO_WAIT);
    if (run->started != 0 && run->ended == 0)
        run->ended = clock_wall();
    for (int role = ROLE_CLIENT; role >= ROLE_SERVER; role--) {
        if (!end_role(run, role, SIGINT, "stop", patience) &&
            !end_role(run, role, SIGKILL, "kill", scenario->stop_timeout + scenario->silence))
            run_problem(run, "a %s outlives SIGKILL", role_names[role]);
    }
    if (!end_role(run, ROLE_INJECTOR, 0, "stop", INJECTOR_WAIT))
        run_problem(run, "an injector has not ended; check its host with io_injector --reset");
}

static bool launchers_ended(const struct run *run, const void *unused)
{
    for (size_t i = 0; i < run->plan->host_count; i++) {
        if (run->remotes[i].state != REMOTE_LOST && remote_launcher_running(&run->remotes[i]))
            return false;
    }
    return true;
}

static void close_hosts(struct run *run)
{
    const struct scenario *scenario = run->scenario;

    /* Every log is complete, so a host that is lost from here on spoils nothing. */
    run->under_way = false;
    run->stopping = true;
    for (size_t i = 0; i < scenario->hosts.count; i++)
        remote_quit(&run->remotes[i]);
    run_wait(run, launchers_ended, NULL, clock_mono() + scenario->stop_timeout + scenario->silence);
}

static void run_traffic(struct run *run)
{
    run->under_way = true;
    rundir_write(run);
    if (start_servers_and_injectors(run)) {
        run->start = clock_mono();
        run->started = clock_wall();
        start_role(run, ROLE_CLIENT);
        console_event(0, "servers are listening; clients started");
        rundir_write(run);
        faults_run(run);
    }
    stop_processes(run);
    mend_hosts(run);
    console_status("");
    rundir_write(run);
}

static void on_signal(struct ev_loop *loop, ev_signal *watcher, int events)
{
    run_stop(watcher->data, "interrupted");
}

static void on_tick(struct ev_loop *loop, ev_timer *watcher, int events)
{
    progress_update(watcher->data);
}

/* The caller has blocked the signals that it wants caught. */
static void watch(struct run *run)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    static ev_signal signals[ARRAY_SIZE(numbers)];
    static ev_timer tick;
    sigset_t blocked;

    sigprocmask(SIG_BLOCK, NULL, &blocked);
    for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
        ev_signal_init(&signals[i], on_signal, numbers[i]);
        signals[i].data = run;
        if (sigismember(&blocked, numbers[i]))
            ev_signal_start(EV_DEFAULT, &signals[i]);
    }
    sigprocmask(SIG_UNBLOCK, &blocked, NULL);
    ev_timer_init(&tick, on_tick, TICK, TICK);
    tick.data = run;
    ev_timer_start(EV_DEFAULT, &tick);
}

static int outcome(const struct run *run)
{
    if (run->bad_setup)
        return EXIT_USAGE | RUN_NOTHING_TO_JUDGE;
    if (run->failed)
        return EXIT_FAIL;
    return (run->problems.count || run->stopped_early || run->path_lost ? EXIT_INCONCLUSIVE
                                                                        : EXIT_PASS) |
           (run->started != 0 ? 0 : RUN_NOTHING_TO_JUDGE);
}

static void open_hosts(struct run *run, struct lab_host *lab)
{
    const struct plan *plan = run->plan;

    for (size_t i = 0; i < plan->process_count; i++)
        process_init(&run->processes[i], run, &plan->processes[i],
                     &run->remotes[plan->processes[i].host - plan->hosts]);
    for (size_t i = 0; i < run->plan->host_count; i++) {
        process_init(&run->injectors[i], run, NULL, &run->remotes[i]);
        if (run->resetting ? json_array_size(plan->hosts[i].faults) : plan_uses(&plan->hosts[i]))
            remote_open(&run->remotes[i], plan, &plan->hosts[i],
                        run->scenario->lab ? &lab[i] : NULL, run->directory);
    }
}

static void free_run(struct run *run)
{
    for (size_t i = 0; i < count_processes(run); i++) {
        task_forget(&run->processes[i].task);
        process_free(&run->processes[i]);
    }
    for (size_t i = 0; i < run->plan->host_count; i++)
        remote_close(&run->remotes[i]);
    free(run->processes);
    free(run->remotes);
    json_decref(run->history);
    strlist_free(&run->problems);
}

int run_execute(struct plan *plan, const char *directory, enum run_mode mode, bool will_analyze)
{
    const struct scenario *scenario = plan->scenario;
    struct lab_host lab[HOSTS_MAX_IN_LAB + 2] = {0};
    struct error error;
    static struct run run;

    if (scenario->lab && !lab_create(plan, lab, &error)) {
        console_error("%s", error.text);
        if (mode == RUN_TRAFFIC)
            rundir_release(directory);
        return EXIT_USAGE | RUN_NOTHING_TO_JUDGE;
    }
    run = (struct run){
        .plan = plan,
        .scenario = scenario,
        .directory = directory,
        .parent = getppid(),
        .resetting = mode == RUN_RESET,
        .remotes = xcalloc(scenario->hosts.count, sizeof(*run.remotes)),
        .processes = xcalloc(plan->process_count + scenario->hosts.count, sizeof(*run.processes)),
        .history = json_array(),
        .faults_planned = will_analyze || scenario->schedule.count ? plan_count_faults(plan) : -1,
    };
    run.injectors = run.processes + plan->process_count;
    watch(&run);
    open_hosts(&run, lab);

    bool sound = preflight(&run);

    if (sound && mode != RUN_RESET)
        progress_show_hosts(&run);
    if (sound && mode == RUN_WRITE_SCRIPTS && !script_write_all(plan, directory, &error))
        run_problem(&run, "%s", error.text);
    run.bad_setup = run.problems.count;
    if (sound && mode == RUN_TRAFFIC)
        run_traffic(&run);
    else if (mode == RUN_TRAFFIC)
        rundir_release(directory);
    close_hosts(&run);

    int code = outcome(&run);

    free_run(&run);
    return code;
}
