/* That traffic kept its speed. */
#include "analyzer/checks/checks.h"

void check_throughput(const struct run *run, const struct pace_change *change, struct findings *out)
{
    if (change->after / change->before < run->settings->min_throughput)
        findings_add(
            out, CHECK_THROUGHPUT, change->place,
            "throughput%s%s recovered to only %.0f%% after fault %zu: %.3g MiB/s, from %.3g "
            "(limit %.0f%%)",
            change->peer ? " with " : "", change->peer ? change->peer : "",
            100 * change->after / change->before, change->fault, change->after / MEBIBYTE,
            change->before / MEBIBYTE, 100 * run->settings->min_throughput);
}

void check_collapse(const struct run *run, const struct process *process, struct findings *out)
{
}
