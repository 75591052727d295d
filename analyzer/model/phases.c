/* Where a moment lies in the run: at start-up, at teardown, or near a close. */
#include "analyzer/model/run.h"

/* TCP's longest back-off, and one keep-alive period of UCX. */
#define LATE_NOTICE (LONGEST_BACK_OFF + 20.0)
#define AFTERMATH 2.0 /* of a failure: its close, and the parking of what UCX keeps */

bool phases_startup(const struct run *run, const struct process *process, double from, double to)
{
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
    return moments_between(&run->churn, from - grace, to + FAULT_LEAD);
}

bool phases_late_failure(const struct run *run, double from, double to)
{
    return moments_between(&run->late_failures, from - AFTERMATH, to + FAULT_LEAD);
}

bool phases_given_up(const struct run *run, struct text address, double time)
{
    AUTO_FREE char *key = text_quote(address);
    bool given_up = false;

    for (size_t i = 0; i < run->count && !given_up; i++)
        given_up = time >= field_number(run->processes[i].given_up, key) - FAULT_LEAD;
    return given_up && history_excuses(&run->history, time, LATE_NOTICE);
}

bool phases_any_given_up(const struct run *run)
{
    for (size_t i = 0; i < run->count; i++) {
        if (json_object_size(run->processes[i].given_up))
            return true;
    }
    return false;
}
