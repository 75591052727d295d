/* That each step of the schedule ran, hit the traffic, and could have shown what it is for. */
#include "analyzer/checks/checks.h"
#include "common/records/gid_move.h"

/* Faults whose records name no step count as one, but for those on a process. */
static char *step_of(const struct fault *fault)
{
    if (isnan(fault->record.step))
        return xasprintf("%d", fault_kinds[fault->record.kind].reach);
    return xasprintf("%.0f %s", fault->record.step, fault->place.file);
}

/* The first fault of a step that is seen to miss the traffic, and never to hit it; or NULL. */
static const struct fault *step_that_missed(const struct run *run)
{
    json_auto_t *steps_that_hit = json_object();

    for (size_t i = 0; i < run->history.count; i++) {
        const struct fault *fault = &run->history.faults[i];
        AUTO_FREE char *step = step_of(fault);

        if (fault_effect(run, fault) >= EFFECT_RIDDEN_OUT)
            json_object_set_new_nocheck(steps_that_hit, step, json_true());
    }
    for (size_t i = 0; i < run->history.count; i++) {
        const struct fault *fault = &run->history.faults[i];
        AUTO_FREE char *step = step_of(fault);
        enum effect effect = fault_effect(run, fault);
        bool outside = effect == EFFECT_OUTSIDE && !isnan(fault->record.step);

        if ((effect == EFFECT_MISSED || outside) && !json_object_get(steps_that_hit, step))
            return fault;
    }
    return NULL;
}

static void check_misses(const struct run *run, struct findings *out)
{
    const struct history *history = &run->history;
    const struct fault *in_vain = step_that_missed(run);
    size_t effects[EFFECT_NOT_RECOVERED + 1] = {0};

    for (size_t i = 0; i < history->count; i++)
        effects[fault_effect(run, &history->faults[i])]++;
    if (history->count && effects[EFFECT_OUTSIDE] == history->count)
        findings_add(out, CHECK_MISSED, history->faults->place,
                     "the faults missed the traffic: none fell in the clients' run (do the "
                     "clocks agree?)");
    else if (in_vain && effects[EFFECT_MISSED] == history->count)
        findings_add(out, CHECK_MISSED, in_vain->place,
                     "the faults missed the traffic: it ran through them untouched, so it must "
                     "have taken another path");
    else if (in_vain)
        findings_add(out, CHECK_MISSED, in_vain->place,
                     "the step of fault %zu missed the traffic: none of its faults touched any",
                     (size_t)(in_vain - history->faults) + 1);
    else if (effects[EFFECT_MISSED])
        strlist_addf(&out->notes, "%zu of the %zu faults missed the traffic.",
                     effects[EFFECT_MISSED], history->count);
}

static void check_plan(const struct run *run, struct findings *out)
{
    const struct history *history = &run->history;
    const struct manifest *manifest = run->manifest;

    FOR_EACH_ITEM(step, json_object_get(manifest->json, "steps_left_out")) {
        findings_add(out, CHECK_MISSED, place_in("run.json"),
                     "the schedule's faults[%.0f] never ran: it does not fit in the duration",
                     json_number_value(step));
    }
    if (manifest->faults_planned > (double)history->count && !manifest->provisional &&
        (history->count || manifest->stopped != STOP_NONE))
        strlist_addf(&out->notes, "%zu of the %.0f planned faults were applied.", history->count,
                     manifest->faults_planned);
}

/* It may be why a connection broke or stayed away. Later moves are in the table of ports. */
static void note_gid_moves(const struct history *history, struct findings *out)
{
    for (size_t i = 0; i < history->count; i++) {
        if (!history->faults[i].moves_gids)
            continue;

        json_auto_t *shown = json_loads(history->faults[i].shown, 0, NULL);
        const json_t *moves = json_object_get(json_object_get(shown, "gids"), "moved");

        /* The link-local ones come first, and traffic seldom uses those. */
        AUTO_FREE char *text = gid_move_describe(json_array_get(moves, json_array_size(moves) - 1));

        strlist_addf(&out->notes, "With fault %zu, %.300s.", i + 1, text);
        return;
    }
}

void check_faults_hit(const struct run *run, struct findings *out)
{
    const struct history *history = &run->history;
    bool unchecked = run->clients && run_validated_ops(run) == 0;

    for (size_t i = 0; i < history->count; i++) {
        const struct fault *fault = &history->faults[i];

        if (fault->record.kind == FAULT_CORRUPT && unchecked)
            findings_add(out, CHECK_UNPROVEN, fault->place,
                         "fault %zu corrupts packets, and without -q nothing checks the data",
                         i + 1);
    }
    /* In a run that is going on, the reports lag behind the faults, and a step may yet hit. */
    if (!run->manifest->unfinished)
        check_misses(run, out);
    check_plan(run, out);
    note_gid_moves(history, out);
}
