/* That the faults hit the traffic. */
#include "analyzer/checks/checks.h"

void check_faults_hit(const struct run *run, struct findings *out)
{
    const struct history *history = &run->history;
    const struct manifest *manifest = run->manifest;
    size_t missed = 0, outside = 0;
    struct place first_miss = NOWHERE;
    bool hit = false;

    for (size_t i = 0; i < history->count; i++) {
        const struct fault *fault = &history->faults[i];
        enum effect effect = fault_effect(run, fault);

        /* Stopping a process hits traffic on any path, so it says nothing of the faulted one. */
        if (effect >= EFFECT_RIDDEN_OUT && fault_kinds[fault->record.kind].reach != REACH_PROCESS)
            hit = true;
        else if (effect == EFFECT_OUTSIDE)
            outside++;
        else if (effect == EFFECT_MISSED && !missed++)
            first_miss = fault->place;
    }
    if (missed && !hit)
        findings_add(out, CHECK_MISSED, first_miss,
                     "the faults missed the traffic: it ran through them untouched, so it must "
                     "have taken another path");
    else if (missed)
        strlist_addf(&out->notes, "%zu of the %zu faults missed the traffic.", missed,
                     history->count);
    else if (outside && outside == history->count)
        findings_add(out, CHECK_MISSED, history->faults->place,
                     "the faults missed the traffic: none fell in the clients' run (do the "
                     "clocks agree?)");
    if (manifest->faults_planned > (double)history->count &&
        (history->count || manifest->stopped != STOP_NONE))
        strlist_addf(&out->notes, "%zu of the %.0f planned faults were applied.", history->count,
                     manifest->faults_planned);
}
