/* That traffic did not stop for long, and came back from each fault in time and at speed. */
#include "analyzer/checks/checks.h"
#include "analyzer/checks/figures.h"

static struct party party_of(const struct outage *outage)
{
    return party_named(outage->peer, outage->conn);
}

static struct place place_of(const struct outage *outage)
{
    return place_until(outage->since, outage->open ? INFINITY : outage->until);
}

static bool is_stall(const struct run *run, const struct outage *outage)
{
    return outage->healthy - outage->slack > run->settings->no_traffic;
}

void check_stall(const struct run *run, const struct outage *outage, struct findings *out)
{
    double limit = run->settings->no_traffic;
    const char *aside =
        outage->until - outage->since.time > outage->healthy + 0.05 ? ", not counting faults" : "";

    if (!is_stall(run, outage) || outage->shown > limit)
        return;
    if (outage->open)
        findings_add(out, CHECK_STALL, place_of(outage),
                     "traffic never resumed: no I/O completed with %s in the last %.1f s%s "
                     "(limit %g s)",
                     party_of(outage).text, outage->healthy, aside, limit);
    else
        findings_add(out, CHECK_STALL, place_of(outage),
                     "no I/O completed with %s for %.1f s%s (limit %g s)", party_of(outage).text,
                     outage->healthy, aside, limit);
}

void check_recovery(const struct run *run, const struct hit *hit, struct findings *out)
{
    const struct settings *settings = run->settings;
    const struct outage *outage = hit->outage;
    /* io_run leaves time to recover before it ends a run. Other launchers end one at any moment. */
    bool had_time =
        run->manifest->json && run->manifest->stopped == STOP_NONE && !run->manifest->live;
    bool past_grace = isnan(settings->max_recovery) && outage->conn >= 0 &&
                      outage->unexplained_silence > settings->grace;
    bool judged_live = run->manifest->provisional || run->manifest->stopped == STOP_FAILURE;

    if (!outage->open && hit->waited > settings->max_recovery)
        findings_add(out, CHECK_RECOVERY, place_of(outage),
                     "data took %.2f s after fault %zu to move again with %s (limit %g s)",
                     hit->waited, hit->fault, party_of(outage).text, settings->max_recovery);
    if (!outage->open && hit->first && past_grace)
        findings_add(out, CHECK_RECOVERY, place_of(outage),
                     "data took %.1f s after fault %zu to move again with %s, which is past the "
                     "grace of %g s",
                     hit->waited, hit->fault, party_of(outage).text, settings->grace);
    /* One that never ended is told of once, and not if it is a stall already. */
    if (!outage->open || !hit->first || is_stall(run, outage))
        return;
    if (hit->waited > settings->max_recovery || (had_time && hit->waited > settings->grace) ||
        (judged_live && past_grace))
        findings_add(out, CHECK_RECOVERY, place_of(outage),
                     "%s never recovered from fault %zu: no I/O completed in the %.1f s after it",
                     outage->peer ? party_of(outage).text : "the client", hit->fault, hit->waited);
    else if (had_time)
        findings_add(out, CHECK_CUT_SHORT, place_of(outage),
                     "the run ended %.1f s after fault %zu, before data moved again with %s",
                     hit->waited, hit->fault, party_of(outage).text);
}

void check_detection(const struct run *run, const struct hit *hit, struct findings *out)
{
    if (hit->detect > run->settings->max_detect)
        findings_add(out, CHECK_DETECTION, hit->outage->since,
                     "fault %zu took %.2f s to show as an error with %s (limit %g s)", hit->fault,
                     hit->detect, party_of(hit->outage).text, run->settings->max_detect);
    if (hit->deadline > run->settings->max_detect)
        findings_add(out, CHECK_DETECTION, hit->outage->since,
                     "UCX had not detected fault %zu with %s when io_demo's own deadline ran out, "
                     "after %.2f s (limit %g s)",
                     hit->fault, party_of(hit->outage).text, hit->deadline,
                     run->settings->max_detect);
}
