/* Limits on the run as a whole, and whether each limit that was asked for could be measured. */
#include "analyzer/checks/baseline.h"
#include "analyzer/checks/checks.h"
#include "analyzer/model/slump.h"

void check_max_counts(const struct run *run, struct findings *out)
{
    for (size_t i = 0; i < run->inputs->allow->count; i++) {
        const struct allow_entry *entry = &run->inputs->allow->entries[i];

        if (out->excused[i] <= entry->max_count)
            continue;

        struct finding *finding = findings_count(out, CHECK_MAX_COUNT, i + 1, NOWHERE);

        if (finding)
            finding->message = xasprintf(
                "allow-list entry \"%s\" matched %llu lines, and allows at most %llu", entry->id,
                (unsigned long long)out->excused[i], (unsigned long long)entry->max_count);
    }
}

void check_baseline(const struct run *run, struct findings *out)
{
    double limit = run->settings->max_regression;
    json_auto_t *rows = run->manifest->provisional ? NULL : baseline_compare(run);

    FOR_EACH_ITEM(row, rows) {
        const struct metric *metric = metric_named(field_text(row, "metric"));
        double then = field_number(row, "baseline"), now = field_number(row, "current");
        double worse = metric->more_is_better ? then - now : now - then;

        if (worse > metric->noise && worse > limit * then)
            findings_add_shaped(out, CHECK_BASELINE, NOWHERE,
                                "%s is %s, and the baseline's is %s (limit: %g%% worse)",
                                metric->label, metric->figure(now).text, metric->figure(then).text,
                                100 * limit);
    }
}

static void unmeasured(const struct run *run, const char *flag, const char *needs,
                       struct findings *out)
{
    /* Limits are shared by tests that plan no fault, and logs that still grow may yet tell. */
    if (run->manifest->faults_planned == 0 || run->manifest->unfinished)
        strlist_addf(&out->notes, "%s could not be checked: it takes %s.", flag, needs);
    else
        findings_add_shaped(out, CHECK_UNMEASURED, NOWHERE, "%s could not be checked: it takes %s",
                            flag, needs);
}

static void check_fault_limits(const struct run *run, struct findings *out)
{
    const struct settings *settings = run->settings;
    bool met = false, recovered = findings_have(out, CHECK_RECOVERY), compared = false;
    bool growth_judged = false, forestalled = false;

    for (size_t i = 0; i < run->history.count && run->clients; i++) {
        const struct fault *fault = &run->history.faults[i];
        enum effect effect = fault_effect(run, fault);

        met = met || effect >= EFFECT_UNSEEN;
        recovered = recovered || (effect >= EFFECT_UNSEEN && effect != EFFECT_NOT_RECOVERED);
        forestalled =
            forestalled || (!isnan(fault->impact.deadline) && isnan(fault->impact.detect));
        compared = compared || fault->impact.paths.count;
    }
    for (size_t i = 0; i < run->count; i++) {
        growth_judged = growth_judged || run->processes[i].resources.had_enough;
        /* With no fault planned, the healthy start is all that there is to compare with. */
        if (run->manifest->faults_planned == 0 && !compared && !isnan(settings->min_throughput))
            compared = !isnan(slump_kept(run, &run->processes[i]));
    }

    if (!isnan(settings->max_detect) && !met)
        unmeasured(run, "--max-detect", "a recorded fault that meets a client's traffic", out);
    if (!isnan(settings->max_detect) && forestalled && !findings_have(out, CHECK_DETECTION))
        unmeasured(run, "--max-detect", "a -t of io_demo that is longer, or UCX gets no chance",
                   out);
    if (!isnan(settings->max_recovery) && !recovered)
        unmeasured(run, "--max-recovery", "a recorded fault after which a client's traffic moves",
                   out);
    if (settings->min_throughput > 0 && !compared)
        unmeasured(run, "--min-throughput",
                   "a whole report interval of steady traffic before a recorded fault and after it",
                   out);
    if (settings->growth_asked && !growth_judged)
        unmeasured(run, "--max-growth", "records of five reports with traffic, over 3 s or more",
                   out);
}

static void note_thin_evidence(const struct run *run, struct strlist *notes)
{
    bool text_only = false;
    size_t by_time = 0;

    for (size_t i = 0; i < run->count; i++) {
        const struct process *process = &run->processes[i];

        if (process->role == ROLE_CLIENT && !process_has_records(process))
            text_only = true;
        if (process->zone_unknown)
            strlist_addf(notes, "%s has only -H stamps; they were taken as UTC.", process->name);
    }
    if (run->count && !run->history.recorded && run->inputs->allow->count)
        strlist_add(notes, "There is no fault record, so \"under a fault\" covers the whole run.");
    for (size_t i = 0; i < run->history.count; i++)
        by_time += !run->history.faults[i].reach.known;
    if (by_time)
        strlist_addf(notes,
                     "The evidence does not say which connections %s, so time alone decides what "
                     "is excused.",
                     by_time < run->history.count ? "some of the faults reach"
                                                  : "the faults reach");
    if (run->count && isnan(run->manifest->duration) && !run->manifest->unfinished)
        strlist_add(notes, "Without --duration, an early end may go unnoticed.");
    if (text_only && run->history.count)
        strlist_add(notes, "Times come from report lines, and can be one interval too long.");
}

static void check_baseline_compared(const struct run *run, struct findings *out)
{
    json_auto_t *rows = baseline_compare(run);
    struct error why;

    if (!rows || json_array_size(rows))
        return;
    if (baseline_differs(run, &why))
        error_format(&why, "ran another workload: %s", why.text);
    else
        error_format(&why, "has no figure in common with this run");
    if (isnan(run->settings->max_regression))
        strlist_addf(&out->notes, "The baseline %s.", why.text);
    else
        findings_add(out, CHECK_UNMEASURED, NOWHERE,
                     "--max-regression could not be checked: the baseline %s", why.text);
}

void check_unmeasured(const struct run *run, struct findings *out)
{
    check_fault_limits(run, out);
    note_thin_evidence(run, &out->notes);
    check_baseline_compared(run, out);
}
