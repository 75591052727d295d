#include "runner/run/process.h"

#include <sys/param.h>

#include "common/base/clock.h"
#include "common/records/life.h"
#include "runner/plan/command.h"
#include "runner/run/console.h"

static void fail(struct run_process *process, enum stop_reason reason)
{
    process->failed = process->state->process_failed = true;
    if (!process->state->plan->scenario->keep_going)
        state_stop(process->state, reason);
}

static void on_corruption(struct run_process *process)
{
    console_event("%s found corrupt data", process->label);
    fail(process, STOP_CORRUPTION);
}

static void on_log_line(void *context, const char *line)
{
    struct run_process *process = context;

    if (*line && !process->refused_usage) {
        process->refused_usage = process->stock && !strncmp(line, "Usage: ", 7);
        if (!process->refused_usage)
            error_format(&process->last_line, "%.400s", line);
    }
    testimony_take_line(&process->testimony, line);
    /* A developer's build of UCX waits for a debugger after a crash. */
    if (strstr(line, "Process frozen")) {
        console_event("%s crashed, and is frozen", process->label);
        fail(process, STOP_CRASH);
    }
    if (!process->stock)
        return;
    if (strstr(line, "started listener"))
        process->ready = true;
    if (strstr(line, "ERROR") && strstr(line, "data corruption"))
        on_corruption(process);
    meter_add_line(&process->meter, line, clock_mono());
}

static void on_fault_record(struct run_process *injector, const json_t *record)
{
    enum fault_state state = fault_state_of(record);
    bool failed = state == FAULT_NOT_RESTORED || state == FAULT_NOT_APPLIED;

    if (failed)
        console_event("the fault on %s was not %s: %s", field_text(record, "target"),
                      state == FAULT_NOT_RESTORED ? "restored" : "applied",
                      field_text(record, "error"));
    if (state == FAULT_NOT_RESTORED && !injector->state->plan->scenario->lab && !injector->pauses)
        console_error(UNDO_ADVICE, injector->remote->host->spec->name);
    if ((failed || state == FAULT_RESTORED) && injector->busy)
        injector->busy--;
    if (state == FAULT_APPLIED && injector->unheard)
        injector->unheard--;
    injector->unheard = MIN(injector->unheard, injector->busy);
    if (state == FAULT_NOT_RESTORED)
        injector->state->fault_not_restored = true;
}

static void on_record(void *context, const char *line)
{
    struct run_process *process = context;
    json_auto_t *record = json_loads(line, 0, NULL);
    enum record_type type = record_type_of(record);

    keeper_take_record(&process->keeper, line, record);
    testimony_take_record(&process->testimony, process->role, record);
    if (process->role == ROLE_CLIENT)
        meter_add_record(&process->meter, record, clock_mono());
    if (type == RECORD_START) {
        process->reported_pid = (pid_t)field_integer(record, "pid");
        process->confirm_timeout = field_amount(record, "confirm_timeout");
        process->restore_timeout = field_amount(record, "restore_timeout");
    }
    if (type == (process->role == ROLE_INJECTOR ? RECORD_START : RECORD_LISTEN))
        process->ready = true;
    else if (type == RECORD_CORRUPTION)
        on_corruption(process);
    else if (type == RECORD_FAULT)
        on_fault_record(process, record);
    else if (type == RECORD_SUMMARY)
        process->concluded = true;
}

static void on_output(struct task *task, enum task_stream stream, const char *data, size_t length)
{
    struct run_process *process = container_of(task, struct run_process, task);

    keeper_take(&process->keeper, stream, data, length);
    lines_feed(&process->lines[stream], data, length,
               stream == STREAM_LOG ? on_log_line : on_record, process);
}

static void on_start(struct task *task)
{
    field_set_number(container_of(task, struct run_process, task)->life, "pid", task->pid);
}

/* Whether its end is the set-up's fault, and says nothing of the library. */
static bool was_refused(const struct run_process *process)
{
    const struct task *task = &process->task;

    return task->exit == EXIT_USAGE || process->refused_usage || *task->failure.text ||
           (process->role != ROLE_CLIENT && !process->ready && task->exit > 0);
}

static void react_to_end(struct run_process *process)
{
    struct run_state *state = process->state;
    struct error how = task_describe_end(&process->task);
    struct life life = life_of(process->life);

    if (life_lost_output(&life)) {
        state_problem(state, STOP_RIG, "%s %s, since it lost some of its output", process->label,
                      how.text);
    } else if (life.ended_by != ENDED_BY_SELF) {
        if (life_ended_in_order(&life))
            return;
        console_event("%s %s", process->label, how.text);
        if (process->plan && !state->stopped_early)
            state->process_failed = true;
    } else if (was_refused(process) || process->role == ROLE_INJECTOR) {
        if (was_refused(process) && !state->faults_done && !state->process_failed)
            state->bad_setup = true;
        /* Its last line says why it exited, but not why it was killed. */
        if (*process->last_line.text && !process->task.signal)
            error_format(&how, "%s: %s", how.text, process->last_line.text);
        state_problem(state, STOP_RIG, "%s %s", process->label, how.text);
    } else {
        console_event("%s %s", process->label, how.text);
        if (!life_ended_in_order(&life))
            fail(process, process->task.exit == EXIT_CORRUPTION ? STOP_CORRUPTION : STOP_CRASH);
    }
}

static void on_end(struct task *task)
{
    struct run_process *process = container_of(task, struct run_process, task);

    /* So that a restart does not continue a torn line. */
    for (int stream = 0; stream < STREAM_COUNT; stream++) {
        if (lines_unfinished(&process->lines[stream]) && process->ended_by == ENDED_BY_FAULT)
            on_output(task, stream, "\n", 1);
    }
    keeper_end_life(&process->keeper);
    if (task->remote->state == REMOTE_LOST)
        return;

    /* A crash that comes just before the kill is still a crash. */
    if (process->ended_by == ENDED_BY_FAULT && task->signal != SIGKILL)
        process->ended_by = ENDED_BY_SELF;
    json_object_update_new(process->life,
                           json_pack("{sf ss so* so*}", "ended", clock_steady(), "ended_by",
                                     ended_by_names[process->ended_by], "exit",
                                     task->exit >= 0 ? json_integer(task->exit) : NULL, "signal",
                                     task->signal ? json_integer(task->signal) : NULL));
    react_to_end(process);
    process->ready = false;
}

void process_init(struct run_process *process, struct run_state *state,
                  const struct plan_process *plan, struct remote *remote)
{
    const char *host = remote->host->spec->name;

    *process = (struct run_process){
        .state = state,
        .role = plan ? plan->role : ROLE_INJECTOR,
        .plan = plan,
        .remote = remote,
        .label = xasprintf("%s on %s", plan ? plan->tag : "the injector", host),
        .keeper.state = state,
        .keeper.files = {plan ? xasprintf("%s.log", plan->name)
                              : xasprintf("injector_%s.log", host),
                         plan ? xasprintf("%s.jsonl", plan->name)
                              : xasprintf("faults_%s.jsonl", host)},
        .stock = plan && plan->host->stock[plan->role],
    };
}

void process_start(struct run_process *process)
{
    static const struct task_ops ops = {
        .on_start = on_start, .on_output = on_output, .on_end = on_end};
    struct run_state *state = process->state;
    const struct plan_host *host = process->remote->host;

    if (!process->life && !(keeper_open(&process->keeper, STREAM_LOG) &&
                            (process->stock || keeper_open(&process->keeper, STREAM_RECORDS))))
        return;

    json_t *command = process->plan ? command_traffic(state->plan, process->plan, state->directory)
                                    : command_injector(state->plan, host, INJECTOR_RUN);
    json_t *argv = json_object_get(process->life ? process->life : command, "argv");

    process->life = json_pack(
        "{ss ss sO ss ss* sf}", "role", role_names[process->role], "host", host->spec->name, "argv",
        argv, "log", process->keeper.files[STREAM_LOG], "events",
        process->stock ? NULL : process->keeper.files[STREAM_RECORDS], "started", clock_steady());
    json_array_append_new(state->lives, process->life);
    process->ended_by = ENDED_BY_SELF;
    process->reported_pid = 0;
    process->concluded = false;
    testimony_clear(&process->testimony);
    *process->last_line.text = 0;
    task_start(&process->task, &ops, process->remote, command);
}

void process_end(struct run_process *process, enum ended_by ended_by)
{
    if (!process->task.running)
        return;
    /* One that a fault has just killed may not have been reported yet. */
    if (process->ended_by != ENDED_BY_FAULT)
        process->ended_by = ended_by;
    if (process->role == ROLE_INJECTOR && ended_by == ENDED_BY_STOP)
        task_input(&process->task, NULL);
    else
        task_signal(&process->task, ended_by == ENDED_BY_STOP ? SIGINT : SIGKILL);
}

bool process_is_cleaning_up(const struct run_process *process)
{
    return process->plan && process->task.running && process->concluded &&
           process->reported_pid == process->task.pid;
}
