/* That traffic kept its speed: through each fault, and since its healthy start. */
#include "analyzer/checks/checks.h"
#include "analyzer/checks/figures.h"
#include "analyzer/model/slump.h"

void check_throughput(const struct run *run, const struct pace_change *change, struct findings *out)
{
    if (change->kept < run->settings->min_throughput)
        findings_add(
            out, CHECK_THROUGHPUT, change->place,
            "throughput%s%s recovered to only %.0f%% after fault %zu: %.3g MiB/s, from %.3g "
            "(limit %.0f%%)",
            change->peer ? " with " : "", change->peer ? change->peer : "",
            100 * change->after / change->before, change->fault, change->after / MEBIBYTE,
            change->before / MEBIBYTE, 100 * run->settings->min_throughput);
}

static void report_slump(const struct process *client, const struct slump *slump, enum check check,
                         double limit, struct findings *out)
{
    double speed = slump->slow.bytes / slump->slow.seconds, percent = 100 * slump->kept;

    findings_add(out, check,
                 (struct place){.file = client->name,
                                .time = slump->slow.from,
                                .lasted = slump->slow.to - slump->slow.from},
                 "throughput%s%s %s to %.*f%% of its healthy start for %s: %s, from %s (limit "
                 "%.0f%%)",
                 slump->peer ? " with " : "", slump->peer ? slump->peer : "",
                 check == CHECK_COLLAPSE ? "collapsed" : "fell", percent < 1 ? 2 : 0, percent,
                 figure_seconds(slump->slow.seconds).text, figure_rate(speed).text,
                 figure_rate(slump->healthy).text, 100 * limit);
}

void check_collapse(const struct run *run, const struct process *process, struct findings *out)
{
    double limit = run->settings->min_throughput;
    struct slump slump;

    if (process->role != ROLE_CLIENT || !slump_find(run, process, &slump))
        return;
    if (slump.starved && !isnan(limit))
        findings_add(
            out, CHECK_UNMEASURED, place_in(process->name),
            "--min-throughput could not be checked: the speed fell while %s was short of CPU",
            slump.starved->name);
    if (slump.starved)
        return;
    if (isnan(limit))
        report_slump(process, &slump, CHECK_COLLAPSE, COLLAPSE, out);
    else
        report_slump(process, &slump, CHECK_THROUGHPUT, limit, out);
}
