/* Where a moment lies in the run: at start-up, at teardown, or near a close. */
#include "analyzer/model/run.h"

/* TCP's longest back-off, and one keep-alive period of UCX. */
#define LATE_NOTICE (LONGEST_BACK_OFF + 20.0)
#define AFTERMATH 2.0 /* of a failure: its close, and the parking of what UCX keeps */

bool phases_startup(const struct run *run, const struct process *process, double from, double to)
{
    if (run->manifest->provisional && !run_is_under_way(run))
        return true;
    if (process->role == ROLE_CLIENT || !run->clients)
        return !(from > traffic_under_way(&process->traffic));
    for (size_t i = 0; i < run->count; i++) {
        if (run->processes[i].role == ROLE_CLIENT &&
            !(from > traffic_under_way(&run->processes[i].traffic)))
            return true;
    }
    return false;
}

bool phases_teardown(const struct run *run, const struct process *process, double from, double to)
{
    if (process->role == ROLE_CLIENT)
        return to >= process->end - TEARDOWN;
    /* A client that ends before the others excuses only what a server says around that time. */
    for (size_t i = 0; i < run->count && !(to >= run->end - TEARDOWN); i++) {
        double end = run->processes[i].end;

        if (to >= end - TEARDOWN && from <= end + TEARDOWN)
            return true;
    }
    return to >= run->end - TEARDOWN;
}

bool phases_churn(const struct run *run, double from, double to, double grace)
{
    for (size_t i = 0; i < run->count; i++) {
        if (moments_between(&run->processes[i].churn, from - grace, to + FAULT_LEAD))
            return true;
    }
    return false;
}

bool phases_late_failure(const struct run *run, double from, double to)
{
    for (size_t i = 0; i < run->count; i++) {
        if (moments_between(&run->processes[i].traffic.late_failures, from - AFTERMATH,
                            to + FAULT_LEAD))
            return true;
    }
    return false;
}

bool phases_given_up(const struct run *run, struct text address, double time)
{
    const struct history *history = &run->history;
    size_t spans = history_spans_started(history, time - LATE_NOTICE);
    double from = spans ? history->spans[spans - 1].start - FAULT_LEAD : -INFINITY;
    bool given_up = false;

    for (size_t i = 0; i < run->count && !given_up; i++)
        given_up = given_up_between(&run->processes[i].given_up, address, from, time + FAULT_LEAD);
    return given_up && history_excuses(history, time, LATE_NOTICE);
}

bool phases_any_given_up(const struct run *run)
{
    for (size_t i = 0; i < run->count; i++) {
        if (run->processes[i].given_up.count)
            return true;
    }
    return false;
}
