/* That the rig worked, and the faults were applied and undone. */
#include <signal.h>

#include "analyzer/checks/checks.h"

#define IN_MANIFEST place_in("run.json")

static void check_lost_baseline(const struct settings *settings, struct findings *out)
{
    const char *path = settings->from_run.lost_baseline;

    if (path && isnan(settings->max_regression))
        strlist_addf(&out->notes, "The run's baseline, %s, is gone.", path);
    else if (path)
        findings_add(out, CHECK_UNMEASURED, IN_MANIFEST,
                     "--max-regression could not be checked: the run's baseline, %s, is gone; "
                     "give --baseline",
                     path);
}

void check_rig(const struct run *run, struct findings *out)
{
    if (*run->manifest->unreadable.text)
        findings_add_shaped(out, CHECK_RIG, IN_MANIFEST, "cannot read how the run ended: %s",
                            run->manifest->unreadable.text);
    FOR_EACH_ITEM(problem, run->manifest->problems) {
        findings_add_shaped(out, CHECK_RIG, IN_MANIFEST, "the rig failed: %.1000s",
                            text_of_json(problem));
    }
    for (size_t i = 0; i < run->count; i++) {
        const struct process_files *files = run->processes[i].files;
        struct place place = {.file = files->name, .time = survey_failure(&files->records)};

        if (!isnan(place.time))
            findings_add(out, CHECK_RIG, place,
                         "the rig failed: the %s could not write its output: %s",
                         role_names[files->role], files->records.failure);
    }
    check_lost_baseline(run->settings, out);
}

void check_injector_event(const struct run *run, const struct process *process,
                          const struct event *event, struct findings *out)
{
    if (event->type == EVENT_BAD_FAULT_FILE)
        findings_add_shaped(out, CHECK_INJECTOR, event->place, "%s", event->text.at);
    else if (event->type == EVENT_INJECTOR_ERROR)
        findings_add_shaped(out, CHECK_INJECTOR, event->place, "the injector failed: %.1000s",
                            event->text.at);
    else if (event->type == EVENT_INJECTOR_EXIT && event->exit.code && !event->exit.faults_failed &&
             !findings_have(out, CHECK_INJECTOR))
        findings_add(out, CHECK_INJECTOR, event->place, "the injector ended with status %.0f",
                     event->exit.code);
}

static void check_fault(const struct run *run, const struct fault *fault, size_t number,
                        struct findings *out)
{
    const char *why = fault->record.error, *colon = *why ? ": " : "";
    bool overdue = !run->manifest->live && !isnan(fault->record.planned_end) &&
                   fault->recorded_end < run->end - TEARDOWN;

    if (!fault->applied)
        findings_add(out, CHECK_INJECTOR, fault->place,
                     "the injector failed: fault %zu was not applied%s%s", number, colon, why);
    else if (fault->record.state == FAULT_NOT_RESTORED || (!fault->restored && overdue))
        findings_add(out, CHECK_INJECTOR, fault->place, "fault %zu was never restored%s%s", number,
                     colon, why);
}

static void check_injector_life(const struct life *life, struct findings *out)
{
    bool asked =
        life->ended_by == ENDED_BY_STOP && (life->signal == SIGINT || life->signal == SIGTERM);
    bool failed = life->exit > 0;

    if ((failed || (life->signal && !asked)) && !findings_have(out, CHECK_INJECTOR))
        findings_add(out, CHECK_INJECTOR, IN_MANIFEST, "the injector on %s failed: %s %.0f",
                     life->host, failed ? "exit status" : "signal",
                     failed ? life->exit : life->signal);
}

void check_injectors(const struct run *run, struct findings *out)
{
    const struct manifest *manifest = run->manifest;

    for (size_t i = 0; i < run->history.count; i++)
        check_fault(run, &run->history.faults[i], i + 1, out);
    for (size_t i = 0; i < manifest->life_count; i++) {
        if (manifest->lives[i].role == ROLE_INJECTOR)
            check_injector_life(&manifest->lives[i], out);
    }
    if (manifest->faults_planned > 0 && !run->history.count && manifest->stopped == STOP_NONE &&
        !manifest->live && !findings_have(out, CHECK_INJECTOR))
        findings_add(out, CHECK_INJECTOR, IN_MANIFEST,
                     "there is no record of any fault, and %.0f had been planned",
                     manifest->faults_planned);
}

static const char *why_stopped(const struct manifest *manifest)
{
    if (manifest->stopped == STOP_FAILURE)
        return "for a failure that this analysis does not find";
    return manifest->stopped == STOP_RIG ? "the rig failed" : manifest->stopped_text;
}

static bool has_failure(const struct findings *findings)
{
    /* A baseline explains no stop. */
    for (enum check check = 0; check < CHECK_BASELINE; check++) {
        if (findings_have(findings, check))
            return true;
    }
    return false;
}

void check_cut_short(const struct run *run, struct findings *out)
{
    const struct manifest *manifest = run->manifest;

    /* io_run did not stop it: a process lost its output, and `rig` says so. */
    if (!*manifest->stopped_text || (manifest->stopped == STOP_FAILURE && has_failure(out)))
        return;
    if (manifest_cut_short(manifest)) {
        findings_add(out, CHECK_CUT_SHORT, IN_MANIFEST,
                     "the run was cut short after %.1f of %g s: %s",
                     fmax(0, manifest->ended - manifest->started), fmax(0, manifest->duration),
                     why_stopped(manifest));
        return;
    }
    /* What io_run saw fails the run, even if the logs lost it. */
    if (has_failure(out))
        return;
    /* A released io_run took io_demo's exit status 3 for a crash. */
    for (size_t i = 0; i < manifest->life_count && manifest->stopped == STOP_CRASH; i++) {
        if (life_lost_output(&manifest->lives[i]) && manifest->lives[i].ended_by == ENDED_BY_SELF)
            return;
    }
    if (manifest->stopped != STOP_NONE)
        findings_add(out, manifest->stopped == STOP_CRASH ? CHECK_CRASH : CHECK_CORRUPTION,
                     IN_MANIFEST, "io_run stopped the run because of a %s", manifest->stopped_text);
}
