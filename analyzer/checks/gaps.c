#include "analyzer/checks/gaps.h"

#include <signal.h>

#include "analyzer/checks/checks.h"

static bool has_fault_file(const struct inputs *inputs, const char *name)
{
    for (size_t i = 0; i < inputs->fault_paths.count; i++) {
        if (is_same_file(name, basename(inputs->fault_paths.items[i])))
            return true;
    }
    return false;
}

/* An injector that was killed, or lost with its host, could not finish its file. */
static bool owes_summary(const struct manifest *manifest, const struct survey *survey,
                         const char *name)
{
    for (size_t i = 0; i < manifest->life_count; i++) {
        if (is_same_file(manifest->lives[i].events, name))
            return manifest->lives[i].exit == EXIT_PASS;
    }
    if (manifest->live || manifest->stopped == STOP_RIG)
        return false;
    /* Beside a released injector, a run could be judged before it had ended. */
    return survey->numbered ||
           (text_has(text_of(name), ".jsonl") && (manifest->json || !survey->lines));
}

static bool is_cut(const struct manifest *manifest, const struct survey *survey, const char *name)
{
    return survey->hole || survey->lines < survey->lines_written ||
           (survey->concluded ? !survey->starts : owes_summary(manifest, survey, name));
}

/* Those that run.json tells of, and the fault records do not. */
static size_t count_unrecorded_kills(const struct run *run)
{
    size_t killed = 0, recorded = 0;

    for (size_t i = 0; i < run->manifest->life_count; i++) {
        const struct life *life = &run->manifest->lives[i];

        killed += life->ended_by == ENDED_BY_FAULT && life->signal == SIGKILL;
    }
    for (size_t i = 0; i < run->history.count; i++)
        recorded += run->history.faults[i].record.kind == FAULT_KILL;
    return killed > recorded ? killed - recorded : 0;
}

/* Those that --faults names stand for all. */
static void find_missing_files(const struct run *run, struct findings *out)
{
    const struct manifest *manifest = run->manifest;
    size_t kills = count_unrecorded_kills(run);

    for (size_t i = 0; i < manifest->life_count; i++) {
        const struct life *life = &manifest->lives[i];

        if (life->role == ROLE_INJECTOR && *life->events &&
            !has_fault_file(run->inputs, life->events))
            findings_add(out, CHECK_INJECTOR, place_in(life->events),
                         "the fault records of %s are missing", life->host);
    }
    if (kills)
        findings_add(out, CHECK_INJECTOR, place_in("faults-kill.jsonl"),
                     "fault records are missing: run.json tells of %zu more kills", kills);
    if (!out->count && !run->inputs->fault_paths.count && manifest->faults_planned > 0 &&
        manifest->stopped == STOP_NONE && !manifest->live)
        findings_add(out, CHECK_INJECTOR, place_in("run.json"),
                     "there is no file of faults, and %.0f had been planned",
                     manifest->faults_planned);
}

bool gaps_in_faults(const struct run *run, struct findings *out)
{
    const struct inputs *inputs = run->inputs;
    struct findings gaps = {0};

    if (!run->settings->fault_files.count)
        find_missing_files(run, &gaps);
    for (size_t i = 0; i < inputs->fault_paths.count; i++) {
        const char *name = basename(inputs->fault_paths.items[i]);
        struct place place = {.file = name, .line = inputs->faults[i].hole, .time = NAN};

        if (is_cut(run->manifest, &inputs->faults[i], name))
            findings_add(&gaps, CHECK_INJECTOR, place, "fault records are missing %s this file",
                         place.line ? "from the middle of" : "from");
    }

    bool found = gaps.count;

    findings_merge(out, &gaps);
    return found;
}

/* What makes a failure doubtful. */
struct doubts {
    double rig_failed; /* or NAN */
    bool only_output; /* all that failed is a process's output, so the lines that it has are true */
    bool faults_missing, lists_missing;
};

/* Trouble begins a little before it is noticed, and a log dates it by the report before that. */
static double rig_failure(const struct run *run, const struct findings *findings)
{
    double time = run->manifest->rig_failed;

    for (size_t i = 0; i < findings->count; i++) {
        if (findings->items[i].check == CHECK_RIG)
            time = fmin(time, findings->items[i].place.time);
    }

    double lead = FAULT_LEAD;

    for (const struct process *one = run->processes; one < run->processes + run->count; one++) {
        if (one->role == ROLE_CLIENT && !process_has_records(one))
            lead = fmax(lead, cadence_overdue(fmin(one->traffic.interval, 60)));
    }
    return time - lead;
}

static bool is_doubtful(const struct finding *finding, const struct doubts *doubts)
{
    enum check check = finding->check;
    bool from_absence = check == CHECK_LOG || check == CHECK_LOG_STOPS || check == CHECK_LEDGER;
    /* A writer that waits for its log can make its peers lose patience. */
    bool speaks_for_itself =
        checks[check].topic != TOPIC_NONE && check != CHECK_CONNECTION && check != CHECK_TIMEOUT;

    if (check == CHECK_CORRUPTION || check == CHECK_CRASH || checks[check].inconclusive)
        return false;
    if (!isnan(doubts->rig_failed) && from_absence)
        return true;
    if (finding->place.time >= doubts->rig_failed && !(doubts->only_output && speaks_for_itself))
        return true;
    if (doubts->faults_missing && check != CHECK_LOG && check != CHECK_NO_TRAFFIC)
        return true;
    return doubts->lists_missing && finding->example;
}

void gaps_set_aside(const struct run *run, bool faults_missing, struct findings *out)
{
    const char *lists = run->settings->from_run.lost_lists;
    struct doubts doubts = {.rig_failed = rig_failure(run, out),
                            .only_output = !*run->manifest->stopped_text,
                            .faults_missing = faults_missing,
                            .lists_missing = lists};
    AUTO_STRLIST names = {0};

    for (size_t i = out->count; i-- > 0;) {
        const char *name = checks[out->items[i].check].name;

        if (!is_doubtful(&out->items[i], &doubts))
            continue;
        if (!strlist_contains(&names, name))
            strlist_add(&names, name);
        findings_remove(out, i);
    }
    if (!names.count)
        return;

    AUTO_FREE char *text = strlist_join(&names, ", ");

    if (lists)
        findings_add(out, CHECK_UNMEASURED, place_in("run.json"),
                     "lines could not be judged: the run's allow-lists, %s, are gone; give "
                     "--allow-list-dir",
                     lists);
    strlist_addf(&out->notes, "Not held against the library, since %s may be the cause: %s.",
                 isnan(doubts.rig_failed) ? "what is missing" : "the rig's failure", text);
}
