#include "runner/run/faults.h"

#include "common/base/clock.h"
#include "common/records/records.h"
#include "runner/run/console.h"
#include "runner/run/traffic.h"

#define KILL_RECORDS "faults-kill.jsonl"
#define UNTOLD_TIMEOUT 600.0 /* release 2b08cb9's injector does not tell its own */
#define OVERDUE_AFTER 10.0   /* past all the injector's own deadlines; this is for one that hangs */

struct fault_sequence {
    struct supervisor *run;
    double first_start; /* of the faults since traffic last flowed, on the monotonic clock */
    double last_end;
    int kill_records; /* -1 before the first kill */
    json_int_t kills, targets;
    size_t owed; /* how many more faults it takes until each planned step has run once */
};

static void write_kill_record(struct fault_sequence *sequence, enum record_type type,
                              json_t *fields)
{
    struct supervisor *run = sequence->run;
    struct error error;

    if (sequence->kill_records < 0) {
        AUTO_FREE char *path = xasprintf("%s/" KILL_RECORDS, run->state.directory);

        sequence->kill_records = records_open(path, &error);
        records_write(sequence->kill_records, RECORD_START,
                      json_pack("{si ss sI}", "pid", getpid(), "version", IODEMO_VERSION, "seed",
                                (json_int_t)run->scenario->seed));
    }
    if (!records_write(sequence->kill_records, type, fields) || sequence->kill_records < 0)
        state_problem(&run->state, STOP_RIG, "cannot write " KILL_RECORDS ": %s", strerror(errno));
}

static void reach_state(struct fault_sequence *sequence, json_t *record, enum fault_state state)
{
    field_set_text(record, "state", fault_state_names[state]);
    if (state == FAULT_NOT_RESTORED)
        field_set_text(record, "error", "the process did not come back in time");
    else
        json_object_set_new(record, fault_state_names[state], json_real(clock_wall()));
    write_kill_record(sequence, RECORD_FAULT, json_incref(record));
}

static bool is_back(const struct run_process *process)
{
    return process->role == ROLE_SERVER ? process->ready : process->task.pid != 0;
}

static void kill_and_restart(struct fault_sequence *sequence, struct run_process *victim,
                             double downtime)
{
    struct supervisor *run = sequence->run;
    double now = clock_wall(), restart = clock_mono() + downtime;
    double deadline = clock_mono() + run->scenario->start_timeout;
    json_auto_t *record = json_pack(
        "{sI ss so ss sf sf}", "id", sequence->kills++, "kind", fault_kinds[FAULT_KILL].name,
        "target", json_sprintf("pid %d", victim->task.pid), "process", victim->plan->name,
        "planned_start", now, "planned_end", now + downtime);

    reach_state(sequence, record, FAULT_APPLIED);
    process_end(victim, ENDED_BY_FAULT);
    while (victim->task.running && supervisor_poll(run, deadline))
        continue;
    if (!victim->task.running && !supervisor_is_over(run)) {
        reach_state(sequence, record, FAULT_CONFIRMED);
        supervisor_sleep(run, restart);
    }
    if (!run->state.stopped_early && !victim->task.running) {
        reach_state(sequence, record, FAULT_REVERTED);
        meter_reset(&victim->meter);
        process_start(victim);
        deadline = clock_mono() + run->scenario->start_timeout;
        while (!is_back(victim) && supervisor_poll(run, deadline))
            continue;
        if (is_back(victim) && !supervisor_is_over(run))
            reach_state(sequence, record, FAULT_RESTORED);
    }
    if (!run->state.stopped_early && fault_state_of(record) != FAULT_RESTORED) {
        reach_state(sequence, record, FAULT_NOT_RESTORED);
        run->state.fault_not_restored = true;
    }
}

/* How much longer than its downtime a fault can take, unless the injector hangs. */
static double most_overrun(const struct run_process *injector, const struct schedule_step *step)
{
    double confirm = step->confirm_timeout ?: injector->confirm_timeout ?: UNTOLD_TIMEOUT;
    double restore = step->restore_timeout ?: injector->restore_timeout ?: UNTOLD_TIMEOUT;

    /* It has `restore` once to undo the fault, and once more for the path to return. */
    return confirm + 2 * restore + 10 * step->timeout + OVERDUE_AFTER;
}

static void inject(struct supervisor *run, const struct timeline_fault *fault,
                   const struct run_process *victim)
{
    const struct schedule_step *step = &run->scenario->schedule.steps[fault->step];
    const struct plan_step *bound = &run->state.plan->steps[fault->step];
    struct run_process *injector = run->processes + run->state.plan->process_count;
    json_auto_t *order =
        json_pack("{si sf}", "step", (int)bound->injector_step, "downtime", fault->downtime);

    while (injector->remote->host != bound->host)
        injector++;
    if (victim)
        json_object_update_new(
            order, json_pack("{si ss}", "pid", victim->task.pid, "process", victim->plan->name));
    if (fault->interface_count)
        json_object_set_new(order, "interfaces", json_array());
    for (size_t i = 0; i < fault->interface_count; i++)
        json_array_append_new(json_object_get(order, "interfaces"),
                              json_string(fault->interfaces[i]));

    AUTO_FREE char *text = json_dumps(order, JSON_COMPACT | JSON_REAL_PRECISION(15));
    double overdue = clock_mono() + fault->downtime + most_overrun(injector, step);

    injector->busy = injector->unheard = plan_count_targets(fault);
    injector->ordered_at = clock_steady();
    injector->pauses = victim != NULL;
    task_input(&injector->task, text);
    while (injector->busy && supervisor_poll(run, overdue))
        continue;
    if (injector->busy && clock_mono() >= overdue)
        state_problem(&run->state, STOP_RIG, "%s has not finished its fault", injector->label);
}

static void apply(struct fault_sequence *sequence, const struct timeline_fault *fault)
{
    struct supervisor *run = sequence->run;
    struct run_state *state = &run->state;
    const struct plan_process *target = state->plan->steps[fault->step].process;
    struct run_process *victim = target ? &run->processes[target - state->plan->processes] : NULL;
    AUTO_FREE char *text = plan_describe_fault(state->plan, fault);
    bool by_runner = fault_kinds[run->scenario->schedule.steps[fault->step].kind].by_runner;

    if (target && !victim->task.running) {
        console_event("left out, since the process has ended: %s", text);
        if (sequence->owed && !state->process_failed)
            state_problem(state, STOP_NONE, "%s had ended before its fault", victim->label);
    } else if (target && !by_runner && victim->reported_pid &&
               victim->reported_pid != victim->task.pid) {
        state_problem(state, STOP_RIG,
                      "%s cannot be paused: its \"wrapper\" or \"program\" must exec io_demo",
                      victim->label);
    } else {
        console_event("fault %zu: %s", ++state->faults_done, text);
        sequence->targets += (json_int_t)plan_count_targets(fault);
        run->fault = text;
        if (target && by_runner)
            kill_and_restart(sequence, victim, fault->downtime);
        else
            inject(run, fault, victim);
        run->fault = NULL;
        traffic_watch(run);
    }
}

/* When the analyzer is sure to fail traffic that has not recovered from the latest fault. */
static double recovery_limit(const struct fault_sequence *sequence)
{
    return traffic_limit(sequence->run, sequence->last_end,
                         sequence->last_end - sequence->first_start);
}

/* Returns why it ended, in case that was before the last planned fault. */
static const char *follow_schedule(struct fault_sequence *sequence)
{
    struct supervisor *run = sequence->run;
    const struct scenario *scenario = run->scenario;
    double next = 0;
    struct timeline timeline;
    struct timeline_fault fault;

    plan_start_timeline(run->state.plan, &timeline);
    for (bool first = true; timeline_next(&timeline, &fault); first = false) {
        struct timeline_fault planned = fault;

        /* A start that was too slow to be made up for still costs no fault. */
        if (first)
            run->origin = fmax(run->origin, clock_mono() - fault.start);
        else
            fault.start = next - run->origin;
        if (!plan_fit_fault(run->state.plan, &fault)) {
            /* Slow recoveries move the whole run, rather than cost a step its only turn. */
            if (!sequence->owed || !plan_fit_fault(run->state.plan, &planned))
                break;
            fault = planned;
            run->origin = next - fault.start;
        }
        supervisor_sleep(run, run->origin + fault.start);
        if (supervisor_is_over(run))
            break;
        if (first || traffic_flows(run))
            sequence->first_start = clock_mono();
        apply(sequence, &fault);
        sequence->last_end = clock_mono();
        if (sequence->owed)
            sequence->owed--;
        if (run->state.fault_not_restored)
            return "one was not restored";
        if (scenario->schedule.steps[fault.step].wait_for_recovery) {
            double end = run->origin + scenario->duration;

            if (!traffic_await(run, sequence->owed ? fmax(end, recovery_limit(sequence)) : end))
                return "traffic has not recovered";
            console_event("traffic flows again");
        }
        next = clock_mono() + fault.uptime;
    }
    return "the next would not end in time";
}

void faults_run(struct supervisor *run)
{
    const struct scenario *scenario = run->scenario;
    struct fault_sequence sequence = {
        .run = run, .kill_records = -1, .owed = run->state.plan->first_turns};
    /* A fault before the first I/O would prove nothing. */
    const char *why = traffic_await_start(run) ? follow_schedule(&sequence)
                                               : "not every connection was seen to move data";

    if (sequence.targets < run->state.faults_planned && !supervisor_is_over(run))
        console_event("no more faults: %s", why);
    supervisor_sleep(run, run->origin + scenario->duration);
    /* An outage that is still within its limit is neither a pass nor a failure yet. */
    traffic_await_end(run, sequence.targets ? recovery_limit(&sequence) : 0);
    /* The analyzer fails the run that never recovered, and minds the one that had no fault. */
    if (sequence.owed && sequence.targets && !run->state.stopped_early &&
        !run->state.process_failed && !run->state.fault_not_restored && traffic_flows(run))
        state_problem(&run->state, STOP_NONE,
                      "the run ended before each step of the schedule had had its turn");
    if (sequence.kill_records >= 0) {
        write_kill_record(&sequence, RECORD_SUMMARY, json_pack("{sI}", "faults", sequence.kills));
        close(sequence.kill_records);
    }
}
