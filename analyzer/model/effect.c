/* What each fault did to the traffic of all clients together. */
#include "analyzer/model/run.h"

/* A target with less than this share of one path's traffic carried only keep-alives. */
#define IDLE_SHARE 0.01

/* And one with more than this share carried a part of the traffic itself. */
#define CARRYING_SHARE 0.1

const char *const effect_names[] = {
    [EFFECT_NOT_APPLIED] = "not applied",
    [EFFECT_OUTSIDE] = "outside the run",
    [EFFECT_MISSED] = "missed",
    [EFFECT_UNSEEN] = "no stall seen",
    [EFFECT_RIDDEN_OUT] = "ridden out",
    [EFFECT_RECONNECTED] = "reconnected",
    [EFFECT_NOT_RECOVERED] = "not recovered",
};

/* Bytes per second from one client to one server, on average, just before the fault. */
static double rate_of_a_path(const struct run *run, const struct fault *fault)
{
    double rate = 0, paths = (double)run->clients * fmax(1, (double)(run->count - run->clients));

    for (size_t i = 0; i < run->count && !isnan(fault->record.path_rate); i++) {
        struct bucket before =
            series_between(&run->processes[i].series, fault->start - 2, fault->start);

        if (run->processes[i].role == ROLE_CLIENT && before.seconds > 0)
            rate += before.bytes / before.seconds;
    }
    return rate / paths;
}

static bool target_was_idle(const struct run *run, const struct fault *fault)
{
    return fault->record.path_rate < IDLE_SHARE * rate_of_a_path(run, fault);
}

/* Whether run.json says which interfaces the traffic used, and the fault is under none of them. */
static bool is_beside_the_run(const struct run *run, const struct fault *fault)
{
    const json_t *host = json_array_get(json_object_get(run->manifest->json, "hosts"), 0);

    return json_object_get(host, "interfaces") && !fault->reach.interfaces;
}

/*
 * A failover can be over between two reports, so only the member's counters show it. On a lone
 * interface or another bond, the same counts are of somebody else's traffic, as ours did not stop.
 */
static bool traffic_left_target(const struct run *run, const struct fault *fault)
{
    const struct fault_record *record = &fault->record;
    double rate = rate_of_a_path(run, fault);
    bool stacked = fault->stacked;

    /* A record without a step is too old to tell what its target is a part of. */
    if (!isnan(record->step) && (!stacked || is_beside_the_run(run, fault)))
        return false;
    if (!(rate > 0 && record->path_rate > CARRYING_SHARE * rate))
        return false;
    /* A short fault has no rate of its own. */
    return isnan(record->rate_during) ? stacked : record->rate_during < record->path_rate / 2;
}

enum effect fault_effect(const struct run *run, const struct fault *fault)
{
    const struct impact *impact = &fault->impact;
    double matched = fault->record.matched;

    if (!fault->applied)
        return EFFECT_NOT_APPLIED;
    if (impact->unrecovered)
        return EFFECT_NOT_RECOVERED;
    if (impact->affected)
        return impact->failed ? EFFECT_RECONNECTED : EFFECT_RIDDEN_OUT;
    if (fault->end < run->start || fault->start > run->end)
        return EFFECT_OUTSIDE;
    if (matched == 0 || target_was_idle(run, fault))
        return EFFECT_MISSED;
    if (fault_kinds[fault->record.kind].partial)
        return matched > 0 ? EFFECT_RIDDEN_OUT : EFFECT_UNSEEN;
    if (traffic_left_target(run, fault))
        return EFFECT_RIDDEN_OUT;
    return run->clients && impact->untouched >= run->clients ? EFFECT_MISSED : EFFECT_UNSEEN;
}

double fault_recovery(const struct run *run, const struct fault *fault)
{
    enum effect effect = fault_effect(run, fault);

    if (effect != EFFECT_RIDDEN_OUT && effect != EFFECT_RECONNECTED)
        return NAN;
    return fmax(0, fault->impact.recovery);
}
