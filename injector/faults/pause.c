/* Stops and continues a process. */
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "injector/faults/injection.h"
#include "injector/undo/guardian.h"

static struct proc_stat process_of(const struct fault *fault)
{
    return (struct proc_stat){
        .pid = (pid_t)json_integer_value(json_object_get(fault->undo, "pid")),
        .started = json_integer_value(json_object_get(fault->undo, "started")),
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

static json_t *plan(const struct fault *fault, struct error *error)
{
    const struct proc_stat *process = &fault->target->process;

    if (!check(fault->step, fault->target, error))
        return NULL;
    return json_pack("{s:i,s:I}", "pid", process->pid, "started", (json_int_t)process->started);
}

static enum poll_result apply(struct fault *fault, struct error *error)
{
    int why = process_signal(&fault->target->process, SIGSTOP);

    return why ? poll_failed(error, "cannot stop it: %s", strerror(why)) : POLL_DONE;
}

static enum poll_result await(const struct fault *fault, enum process_state wanted,
                              struct error *error)
{
    struct proc_stat process = process_of(fault);
    enum process_state state = process_state(&process);

    if (state == PROCESS_GONE)
        return poll_failed(error, "the process has ended");
    if (state != wanted)
        return poll_pending(error, "the process is %s",
                            wanted == PROCESS_STOPPED ? "running" : "stopped");
    return POLL_DONE;
}

static enum poll_result confirm(struct fault *fault, struct error *error)
{
    return await(fault, PROCESS_STOPPED, error);
}

static enum poll_result revert(struct fault *fault, struct error *error)
{
    struct proc_stat process = process_of(fault);
    int why = process_signal(&process, SIGCONT);

    if (why && why != ESRCH)
        return poll_failed(error, "cannot continue it: %s", strerror(why));
    return POLL_DONE;
}

static enum poll_result restored(struct fault *fault, struct error *error)
{
    return await(fault, PROCESS_RUNNING, error);
}

const struct fault_ops fault_pause_ops = {check, plan, apply, confirm, revert, restored};
