/* Stops and continues a process. */
#include <signal.h>

#include "common/records/fields.h"
#include "injector/faults/injection.h"
#include "injector/undo/guardian.h"

static struct proc_stat process_of(const struct injection *injection)
{
    return (struct proc_stat){
        .pid = (pid_t)field_integer(injection->undo, "pid"),
        .started = field_integer(injection->undo, "started"),
    };
}

static bool check(const struct schedule_step *step, const struct target *target,
                  struct error *error)
{
    enum process_state state = process_state(&target->process);
    int why = process_signal(&target->process, 0);

    if (target->process.pid == getpid() || target->process.pid == guardian_pid())
        return error_set(error, "%s is this io_injector, or its guardian", target->name);
    if (state == PROCESS_GONE)
        return error_set(error, "%s has ended", target->name);
    if (why)
        return error_set(error, "cannot signal %s: %s", target->name, strerror(why));
    return state == PROCESS_RUNNING || error_set(error, "%s is already stopped", target->name);
}

static json_t *plan(const struct injection *injection, struct error *error)
{
    const struct proc_stat *process = &injection->target->process;

    if (!check(injection->step, injection->target, error))
        return NULL;
    return json_pack("{s:i,s:I}", "pid", process->pid, "started", (json_int_t)process->started);
}

static enum poll_result apply(struct injection *injection, struct error *error)
{
    int why = process_signal(&injection->target->process, SIGSTOP);

    return why ? poll_failed(error, "cannot stop it: %s", strerror(why)) : POLL_DONE;
}

static enum poll_result await(const struct injection *injection, enum process_state wanted,
                              struct error *error)
{
    struct proc_stat process = process_of(injection);
    enum process_state state = process_state(&process);

    if (state == PROCESS_GONE)
        return poll_failed(error, "the process has ended");
    if (state != wanted)
        return poll_pending(error, "the process is %s",
                            wanted == PROCESS_STOPPED ? "running" : "stopped");
    return POLL_DONE;
}

static enum poll_result confirm(struct injection *injection, struct error *error)
{
    return await(injection, PROCESS_STOPPED, error);
}

static enum poll_result revert(struct injection *injection, struct error *error)
{
    struct proc_stat process = process_of(injection);
    int why = process_signal(&process, SIGCONT);

    if (why && why != ESRCH)
        return poll_failed(error, "cannot continue it: %s", strerror(why));
    return POLL_DONE;
}

static enum poll_result restored(struct injection *injection, struct error *error)
{
    return await(injection, PROCESS_RUNNING, error);
}

const struct fault_ops pause_ops = {
    .check = check,
    .plan = plan,
    .apply = apply,
    .confirm = confirm,
    .revert = revert,
    .restored = restored,
};
