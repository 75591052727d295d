#include "runner/run/faults.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/records/records.h"
#include "runner/run/console.h"

#define KILL_RECORDS "faults-kill.jsonl"
#define OVERDUE_AFTER 600.0 /* the injector keeps its own deadlines; this is for one that hangs */
#define LIMIT_MARGIN 1.5    /* for the analyzer to see its limit passed */

struct sequence {
    struct run *run;
    double origin, last_end; /* of the schedule, and of its latest fault, on the monotonic clock */
    int kill_records;        /* -1 before the first kill */
    json_int_t kills, targets;
    size_t owed; /* how many more faults it takes until each planned step has run once */
};

/* Returns how many faults it takes to run once each step that fits, and names the other steps. */
static size_t count_owed(const struct plan *plan)
{
    size_t steps = plan->scenario->schedule.count, unseen = steps, owed = 0;
    bool *seen = xcalloc(steps, sizeof(*seen));
    struct timeline timeline;
    struct timeline_fault fault;

    plan_start_timeline(plan, &timeline);
    for (size_t count = 1;
         unseen && count < PLAN_MOST_FAULTS && plan_next_fault(plan, &timeline, &fault); count++) {
        if (seen[fault.step])
            continue;
        seen[fault.step] = true;
        unseen--;
        owed = count;
    }
    for (size_t i = 0; i < steps; i++) {
        if (!seen[i])
            console_error("warning: the schedule's faults[%zu] gets no turn within \"duration\", "
                          "so this run does not test it",
                          i);
    }
    free(seen);
    return owed;
}

static bool traffic_flows(const struct run *run, const void *unused)
{
    for (size_t i = 0; i < run->plan->process_count; i++) {
        const struct process *process = &run->processes[i];

        if (process->role == ROLE_CLIENT && process->task.running && !process->traffic.flowing)
            return false;
    }
    return true;
}

static bool is_idle(const struct run *run, const void *injector)
{
    return !((const struct process *)injector)->busy;
}

static bool has_ended(const struct run *run, const void *process)
{
    return !((const struct process *)process)->task.running;
}

static bool is_back(const struct run *run, const void *argument)
{
    const struct process *process = argument;

    return process->role == ROLE_SERVER ? process->ready : process->task.pid != 0;
}

static void write_kill_record(struct sequence *sequence, enum record_type type, json_t *fields)
{
    struct run *run = sequence->run;
    struct error error;

    if (sequence->kill_records < 0) {
        char *path = xasprintf("%s/" KILL_RECORDS, run->directory);

        sequence->kill_records = records_open(path, &error);
        free(path);
        records_write(sequence->kill_records, RECORD_START,
                      json_pack("{si ss sI}", "pid", getpid(), "version", IODEMO_VERSION, "seed",
                                (json_int_t)run->scenario->seed));
    }
    if (!records_write(sequence->kill_records, type, fields) || sequence->kill_records < 0) {
        run_problem(run, "cannot write " KILL_RECORDS ": %s", strerror(errno));
        run_stop(run, "rig");
    }
}

/* A state is also the name of the field that says when it was reached. */
static void reach_state(struct sequence *sequence, json_t *record, const char *state)
{
    json_object_update_new(record, json_pack("{ss sf}", "state", state, state, clock_wall()));
    write_kill_record(sequence, RECORD_FAULT, json_incref(record));
}

static void kill_and_restart(struct sequence *sequence, struct process *victim, double downtime)
{
    struct run *run = sequence->run;
    double now = clock_wall(), restart = clock_mono() + downtime;
    double timeout = run->scenario->start_timeout;
    json_t *record =
        json_pack("{sI ss so ss sf sf}", "id", sequence->kills++, "kind", "kill", "target",
                  json_sprintf("pid %d", victim->task.pid), "process", victim->plan->name,
                  "planned_start", now, "planned_end", now + downtime);

    reach_state(sequence, record, "applied");
    process_end(victim, SIGKILL, "fault");
    if (run_wait(run, has_ended, victim, clock_mono() + timeout)) {
        reach_state(sequence, record, "confirmed");
        run_wait(run, NULL, NULL, restart);
    }
    if (!run->stopped_early && !victim->task.running) {
        reach_state(sequence, record, "reverted");
        process_start(victim);
        if (run_wait(run, is_back, victim, clock_mono() + timeout))
            reach_state(sequence, record, "restored");
    }
    if (!run->stopped_early && !json_object_get(record, "restored")) {
        json_object_update_new(record, json_pack("{ss ss}", "state", "not_restored", "error",
                                                 "the process did not come back in time"));
        write_kill_record(sequence, RECORD_FAULT, json_incref(record));
        run->path_lost = true;
    }
    json_decref(record);
}

static void inject(struct run *run, const struct timeline_fault *fault,
                   const struct process *victim)
{
    const struct schedule_step *step = &run->scenario->schedule.steps[fault->step];
    const struct plan_step *bound = &run->plan->steps[fault->step];
    struct process *injector = &run->injectors[bound->host - run->plan->hosts];
    json_t *order =
        json_pack("{si sf}", "step", (int)bound->injector_step, "downtime", fault->downtime);

    if (victim)
        json_object_update_new(
            order, json_pack("{si ss}", "pid", victim->task.pid, "process", victim->plan->name));
    if (fault->interface_count)
        json_object_set_new(order, "interfaces", json_array());
    for (size_t i = 0; i < fault->interface_count; i++)
        json_array_append_new(json_object_get(order, "interfaces"),
                              json_string(fault->interfaces[i]));

    char *text = json_dumps(order, JSON_COMPACT | JSON_REAL_PRECISION(15));
    char *line = xasprintf("%s\n", text);
    double overdue = clock_mono() + fault->downtime + OVERDUE_AFTER + step->confirm_timeout +
                     step->restore_timeout + 10 * step->timeout;

    injector->busy = plan_count_targets(fault);
    task_input(&injector->task, line);
    if (!run_wait(run, is_idle, injector, overdue) && clock_mono() >= overdue) {
        run_problem(run, "%s has not finished its fault", injector->label);
        run_stop(run, "rig");
    }
    free(line);
    free(text);
    json_decref(order);
}

static void apply(struct sequence *sequence, const struct timeline_fault *fault)
{
    struct run *run = sequence->run;
    const struct plan_process *target = run->plan->steps[fault->step].process;
    struct process *victim = target ? &run->processes[target - run->plan->processes] : NULL;
    char *text = plan_describe_fault(run->plan, fault);
    bool kills = run->scenario->schedule.steps[fault->step].kind == FAULT_KILL;

    if (victim && !victim->task.running) {
        console_event(run_elapsed(run), "left out, since the process has ended: %s", text);
        if (sequence->owed && !run->failed)
            run_problem(run, "%s had ended before its fault", victim->label);
        free(text);
        return;
    }
    if (victim && !kills && victim->reported_pid && victim->reported_pid != victim->task.pid) {
        run_problem(run, "%s cannot be paused: its \"wrapper\" or \"program\" must exec io_demo",
                    victim->label);
        run_stop(run, "rig");
        free(text);
        return;
    }
    console_event(run_elapsed(run), "fault %zu: %s", ++run->faults_done, text);
    free(text);
    sequence->targets += (json_int_t)plan_count_targets(fault);
    run->under_fault = true;
    if (victim && kills)
        kill_and_restart(sequence, victim, fault->downtime);
    else
        inject(run, fault, victim);
    run->under_fault = false;
    for (size_t i = 0; i < run->plan->process_count; i++)
        traffic_watch(&run->processes[i].traffic, clock_mono());
}

/* When the analyzer is sure to fail traffic that has not recovered from the latest fault. */
static double recovery_limit(const struct sequence *sequence)
{
    return sequence->last_end + sequence->run->scenario->no_traffic + LIMIT_MARGIN;
}

/* Returns why it ended, in case that was before the last planned fault. */
static const char *follow_schedule(struct sequence *sequence)
{
    struct run *run = sequence->run;
    const struct scenario *scenario = run->scenario;
    double patience = fmax(scenario->duration, scenario->no_traffic + LIMIT_MARGIN), next = 0;
    struct timeline timeline;
    struct timeline_fault fault;

    /* A fault before the first I/O would prove nothing. */
    if (!run_wait(run, traffic_flows, NULL, run->start + patience))
        return "not every connection was seen to move data";
    plan_start_timeline(run->plan, &timeline);
    for (bool first = true; timeline_next(&timeline, &fault); first = false) {
        struct timeline_fault planned = fault;

        /* A slow start moves the whole run, so that it costs no fault. */
        if (first)
            sequence->origin = fmax(sequence->origin, clock_mono() - fault.start);
        else
            fault.start = next - sequence->origin;
        if (!plan_fit_fault(run->plan, &fault)) {
            /* So do slow recoveries, rather than cost a step its only turn. */
            if (!sequence->owed || !plan_fit_fault(run->plan, &planned))
                break;
            fault = planned;
            sequence->origin = next - fault.start;
        }
        run_wait(run, NULL, NULL, sequence->origin + fault.start);
        if (run_is_over(run))
            break;
        apply(sequence, &fault);
        sequence->last_end = clock_mono();
        sequence->owed -= sequence->owed > 0;
        if (run->path_lost)
            return "one was not restored";
        if (scenario->schedule.steps[fault.step].wait_for_recovery) {
            double end = sequence->origin + scenario->duration;

            if (!run_wait(run, traffic_flows, NULL,
                          sequence->owed ? fmax(end, recovery_limit(sequence)) : end))
                return "traffic has not recovered";
            console_event(run_elapsed(run), "traffic flows again");
        }
        next = clock_mono() + fault.uptime;
    }
    return "the next would not end in time";
}

void faults_run(struct run *run)
{
    const struct scenario *scenario = run->scenario;
    struct sequence sequence = {run, .origin = run->start, .kill_records = -1};
    const char *why = NULL;

    if (scenario->schedule.count) {
        sequence.owed = count_owed(run->plan);
        why = follow_schedule(&sequence);
    }
    if (why && sequence.targets < run->faults_planned && !run_is_over(run))
        console_event(run_elapsed(run), "no more faults: %s", why);
    run_wait(run, NULL, NULL, sequence.origin + scenario->duration);

    /* An outage that is still within its limit is neither a pass nor a failure yet. */
    double limit = recovery_limit(&sequence);

    if (sequence.targets && !run_is_over(run) && !traffic_flows(run, NULL) &&
        clock_mono() < limit) {
        console_event(run_elapsed(run), "waiting up to %.0f s more for traffic to recover",
                      ceil(limit - clock_mono()));
        run_wait(run, traffic_flows, NULL, limit);
    }
    /* The analyzer fails the run that never recovered, and minds the one that had no fault. */
    if (sequence.owed && sequence.targets && !run->stopped_early && !run->failed &&
        !run->path_lost && traffic_flows(run, NULL))
        run_problem(run, "the run ended before each step of the schedule had had its turn");
    if (sequence.kill_records >= 0) {
        write_kill_record(&sequence, RECORD_SUMMARY, json_pack("{sI}", "faults", sequence.kills));
        close(sequence.kill_records);
    }
}
