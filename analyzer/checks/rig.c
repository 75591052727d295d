#include <signal.h>

#include "analyzer/checks/checks.h"
#include "common/records/fields.h"

/* A target with less than this share of one path's traffic carried only keep-alives. */
#define IDLE_SHARE 0.01

static const struct place in_manifest = {"run.json", 0, NAN};

const char *effect_name(enum effect effect)
{
    static const char *const names[] = {
        [EFFECT_NOT_APPLIED] = "not applied",
        [EFFECT_OUTSIDE] = "outside the run",
        [EFFECT_MISSED] = "missed",
        [EFFECT_UNSEEN] = "no stall seen",
        [EFFECT_RIDDEN_OUT] = "ridden out",
        [EFFECT_RECONNECTED] = "reconnected",
        [EFFECT_NOT_RECOVERED] = "not recovered",
    };

    return names[effect];
}

static bool is_on_process(const struct fault *fault)
{
    return field_is(fault->record, "kind", "pause") || field_is(fault->record, "kind", "kill");
}

static bool target_was_idle(const struct run *run, const struct fault *fault)
{
    double rate = 0, paths = (double)run->clients * fmax(1, (double)(run->count - run->clients));

    for (size_t i = 0; i < run->count && !isnan(fault->path_rate); i++) {
        struct bucket before =
            series_between(&run->processes[i].series, fault->start - 2, fault->start);

        if (run->processes[i].role == ROLE_CLIENT && before.seconds > 0)
            rate += before.bytes / before.seconds;
    }
    return fault->path_rate < IDLE_SHARE * rate / paths;
}

enum effect fault_effect(const struct run *run, const struct fault *fault)
{
    const struct impact *impact = &fault->impact;
    double matched = field_number(fault->record, "matched");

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
    /* Traffic goes on through a fault that only drops or alters some packets. */
    if (field_is(fault->record, "kind", "loss") || field_is(fault->record, "kind", "corrupt"))
        return matched > 0 ? EFFECT_RIDDEN_OUT : EFFECT_UNSEEN;
    return run->clients && impact->untouched >= run->clients ? EFFECT_MISSED : EFFECT_UNSEEN;
}

static void check_fault(struct run *run, const struct fault *fault, size_t number)
{
    const char *why = field_text(fault->record, "error"), *colon = *why ? ": " : "";

    if (!fault->applied)
        findings_add(&run->findings, CHECK_INJECTOR, fault->place,
                     "the injector failed: fault %zu was not applied%s%s", number, colon, why);
    else if (field_is(fault->record, "state", "not_restored") ||
             (!fault->restored && fault->has_planned_end && fault->end < run->end - TEARDOWN))
        findings_add(&run->findings, CHECK_INJECTOR, fault->place,
                     "fault %zu was never restored%s%s", number, colon, why);
}

static void check_faults(struct run *run)
{
    const struct history *history = &run->history;
    size_t hit = 0, missed = 0, outside = 0;
    struct place first_miss = NOWHERE;

    for (size_t i = 0; i < history->count; i++) {
        const struct fault *fault = &history->faults[i];
        enum effect effect = fault_effect(run, fault);

        check_fault(run, fault, i + 1);
        /* Stopping a process hits traffic on any path, so it says nothing of the faulted one. */
        hit += effect >= EFFECT_RIDDEN_OUT && !is_on_process(fault);
        outside += effect == EFFECT_OUTSIDE;
        if (effect == EFFECT_MISSED && !missed++)
            first_miss = fault->place;
    }
    if (missed && !hit)
        findings_add(&run->findings, CHECK_MISSED, first_miss,
                     "the faults missed the traffic: it ran through them untouched, so it must "
                     "have taken another path");
    else if (missed)
        strlist_addf(&run->notes, "%zu of the %zu faults missed the traffic.", missed,
                     history->count);
    else if (outside && outside == history->count)
        findings_add(&run->findings, CHECK_MISSED, history->faults->place,
                     "the faults missed the traffic: none fell in the clients' run (do the "
                     "clocks agree?)");
}

static void check_injectors(struct run *run)
{
    size_t index;
    json_t *entry;

    json_array_foreach(json_object_get(run->manifest, "processes"), index, entry) {
        double code = field_amount(entry, "exit"), number = field_amount(entry, "signal");
        bool asked = field_is(entry, "ended_by", "stop") && (number == SIGINT || number == SIGTERM);

        if (field_is(entry, "role", "injector") && (code || (number && !asked)) &&
            !findings_have(&run->findings, CHECK_INJECTOR))
            findings_add(&run->findings, CHECK_INJECTOR, in_manifest,
                         "the injector on %s failed: %s %.0f", field_text(entry, "host"),
                         code ? "exit status" : "signal", code ? code : number);
    }
}

static void check_stop(struct run *run)
{
    const char *why = field_text(run->manifest, "stopped_early");
    double lasted = field_time(run->manifest, "ended", 0) - field_time(run->manifest, "started", 0);
    enum check cause = strcmp(why, "crash") ? CHECK_CORRUPTION : CHECK_CRASH;
    bool failed = false;

    for (enum check check = 0; check_fails(check); check++)
        failed |= findings_have(&run->findings, check);
    if (run_was_cut_short(run))
        findings_add(&run->findings, CHECK_CUT_SHORT, in_manifest,
                     "the run was cut short after %.1f of %g s: %s", fmax(0, lasted),
                     fmax(0, run->duration), strcmp(why, "rig") ? why : "the rig failed");
    else if (*why && !failed)
        findings_add(&run->findings, cause, in_manifest, "io_run stopped the run because of a %s",
                     why);
}

void check_rig(struct run *run)
{
    double planned = field_amount(run->manifest, "faults_planned");
    size_t index;
    json_t *problem;

    json_array_foreach(json_object_get(run->manifest, "problems"), index, problem) {
        const char *text = json_string_value(problem);

        findings_add_text(&run->findings, CHECK_RIG, in_manifest,
                          "the rig failed: ", text ? text : "");
    }
    check_faults(run);
    check_injectors(run);
    if (planned && !run->history.count && !*field_text(run->manifest, "stopped_early"))
        findings_add(&run->findings, CHECK_INJECTOR, in_manifest,
                     "there is no record of any fault, and %.0f had been planned", planned);
    else if (planned > (double)run->history.count)
        strlist_addf(&run->notes, "%zu of the %.0f planned faults were applied.",
                     run->history.count, planned);
    check_stop(run);
}
