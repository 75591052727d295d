#include "analyzer/checks/checks.h"
#include "common/records/fields.h"

static void unmeasured(struct run *run, const char *flag, const char *needs)
{
    char *message = xasprintf("%s could not be checked: it takes %s", flag, needs);

    /* Limits are shared by tests that plan no fault, and logs that still grow may yet tell. */
    if (field_number(run->manifest, "faults_planned") == 0 || run->settings->state)
        strlist_addf(&run->notes, "%s.", message);
    else
        findings_add_text(&run->findings, CHECK_UNMEASURED, NOWHERE, "", message);
    free(message);
}

void check_limits(struct run *run)
{
    const struct settings *settings = run->settings;
    bool met = false, recovered = false, compared = false, growth_judged = false;

    for (size_t i = 0; i < run->history.count && run->clients; i++) {
        const struct fault *fault = &run->history.faults[i];
        enum effect effect = fault_effect(run, fault);

        met |= effect >= EFFECT_UNSEEN;
        recovered |= effect >= EFFECT_UNSEEN && effect != EFFECT_NOT_RECOVERED;
        compared |= fault->impact.paths.count > 0;
    }
    for (size_t i = 0; i < run->count; i++)
        growth_judged |= run->processes[i].growth_judged;

    if (!isnan(settings->max_detect) && !met)
        unmeasured(run, "--max-detect", "a recorded fault that meets a client's traffic");
    if (!isnan(settings->max_recovery) && !recovered &&
        !findings_have(&run->findings, CHECK_RECOVERY))
        unmeasured(run, "--max-recovery", "a recorded fault after which a client's traffic moves");
    if (!isnan(settings->min_throughput) && !compared)
        unmeasured(
            run, "--min-throughput",
            "a whole report interval of steady traffic before a recorded fault and after it");
    if (settings->growth_asked && !growth_judged)
        unmeasured(run, "--max-growth",
                   "records of traffic after at least four faults or reconnects");
}
