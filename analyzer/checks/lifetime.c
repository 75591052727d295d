/* That each process carried traffic, and lasted as long as the run did. */
#include "analyzer/checks/checks.h"
#include "analyzer/checks/gaps.h"

static uint64_t count_kills(const struct manifest *manifest, const struct life *last)
{
    uint64_t kills = 0;

    for (const struct life *life = manifest->lives; last && life <= last; life++)
        kills += life->ended_by == ENDED_BY_FAULT && !strcmp(life->log, last->log);
    return kills;
}

static bool faults_are_missing(const struct run *run)
{
    struct findings gaps = {0};
    bool missing = gaps_in_faults(run, &gaps);

    findings_free(&gaps);
    return missing;
}

void check_restart(const struct run *run, const struct process *process, const struct event *event,
                   struct findings *out)
{
    if (event->type != EVENT_START ||
        history_explains_restart(&run->history, process->files->stem, event->place.time) ||
        process->starts[event->witness] <= count_kills(run->manifest, process->files->life) ||
        faults_are_missing(run))
        return;

    enum witness other = event->witness == WITNESS_LOG ? WITNESS_RECORDS : WITNESS_LOG;
    bool had_ended = process->endings[event->witness].place.line;

    /* Both may tell of one restart. Either may lack some, so each is heard until one is found. */
    if (process->starts[event->witness] >= process->starts[other] ||
        !findings_have(out, CHECK_CRASH))
        findings_add(
            out, CHECK_CRASH, event->place, "the %s started again, and no fault had killed it: %s",
            role_names[process->role], had_ended ? "it had ended by itself" : "a silent crash");
}

/* Whether its requests are all that there is to tell traffic by. */
static bool proves_traffic(const struct run *run, const struct process *process)
{
    return process->role == ROLE_CLIENT || !run->clients;
}

/* With -P 0 it prints no report, and so may be silent for ever. */
static double report_interval(const struct process *process)
{
    return process->traffic.interval > 0 ? process->traffic.interval : INFINITY;
}

/* For how long it is sure to have waited for its first I/O, should that still come. */
static double waited_so_far(const struct process *client)
{
    bool has_started = process_has_records(client) && !traffic_is_starting(&client->traffic);

    return client->end - (has_started ? client->traffic.started : client->first.time + SLOW_START);
}

void check_some_traffic(const struct run *run, const struct process *process, struct findings *out)
{
    double lasted = process->end - process->first.time;
    bool unfinished = run->manifest->stopped != STOP_NONE || run->manifest->unfinished;

    if (!proves_traffic(run, process) || !process->first.line || !isnan(process->traffic.first_io))
        return;
    if (run->manifest->provisional && waited_so_far(process) < run->settings->no_traffic)
        return;
    if (unfinished && lasted < run->settings->no_traffic)
        findings_add(out, CHECK_CUT_SHORT, process->last, "no I/O had completed yet");
    else if (!process_has_records(process) && process->servers.count && !process->series.count &&
             lasted < report_interval(process))
        findings_add(
            out, CHECK_UNMEASURED, process->last,
            "traffic could not be checked: with this -P the %s printed no report in %.1f s",
            role_names[process->role], lasted);
    else if (process->role == ROLE_CLIENT)
        findings_add(out, CHECK_NO_TRAFFIC, process->last,
                     "no traffic at all: the client completed no I/O in %.1f s", lasted);
    else
        findings_add(out, CHECK_NO_TRAFFIC, process->last,
                     "no traffic at all: the server got no request in %.1f s", lasted);
}

/* Until when the process had to be alive. */
static double owed_until(const struct run *run, const struct process *process)
{
    const struct manifest *manifest = run->manifest;

    if (!proves_traffic(run, process))
        return run->end;
    if (manifest->provisional)
        return fmin(manifest->ended, manifest->started + manifest->duration);
    return process_planned_end(process);
}

void check_early_end(const struct run *run, const struct process *process, struct findings *out)
{
    const struct life *life = process->files->life;
    struct ending ending = process_ending(process);
    struct place place = ending.place.line ? ending.place : process->last;

    place.time = process_known_end(process);

    double early = owed_until(run, process) - place.time;

    /* A client that a fault killed for good fails for its missing traffic. */
    if (early > TEARDOWN && !(life && life->ended_by == ENDED_BY_FAULT))
        findings_add(out, CHECK_EARLY_END, place,
                     "the %s ended early, %.1f s before the end of the run%s%s",
                     role_names[process->role], early, ending.status ? ": " : "",
                     ending.status ? ending.status : "");
}

/* Whether the servers' logs leave room for a fault that nobody recorded, from then to the end. */
static bool servers_see_stall(const struct run *run, double from, double until)
{
    for (size_t i = 0; i < run->count; i++) {
        const struct process *server = &run->processes[i];
        double slack = cadence_overdue(server->traffic.interval);

        if (server->last_connected > until - slack && !(server->last_busy > from + slack))
            return true;
    }
    return run->clients == run->count;
}

/* Whether a fault came as the client fell silent, or it had not yet got over the one before. */
static bool fault_explains_silence(const struct history *history, const struct process *client,
                                   double routine)
{
    double from = client->last.time;
    size_t started = history_spans_started(history, from);

    if (history_spans_started(history, from + routine) > started)
        return true;
    return started && history_excuses(history, from, history->grace) &&
           !(client->last_busy > history->spans[started - 1].end + client->traffic.interval);
}

/* How much silence at the end of a log, not counting faults, a live process can account for. */
static double silence_allowed(const struct run *run, const struct process *process, double until)
{
    const struct history *history = &run->history;
    double from = process->last.time, routine = 2 * report_interval(process) + TEARDOWN,
           waiting = 0;

    /* It may still be starting. */
    if (run->manifest->provisional && !process->latest.to)
        return fmax(routine, run->settings->no_traffic + SLOW_START);
    if (process->role == ROLE_SERVER || process_has_records(process))
        return routine;
    /* A stock client prints nothing while it waits for replies, until its own timeout. */
    if (fault_explains_silence(history, process, routine))
        waiting = process->patience + routine;
    else if (history_excuses(history, from, history->grace) &&
             servers_see_stall(run, from + process->traffic.interval, until))
        waiting = history->grace;
    return fmax(routine, fmin(waiting, run->settings->no_traffic));
}

void check_log_lasts(const struct run *run, const struct process *process, struct findings *out)
{
    double until = process->role == ROLE_CLIENT ? process->end : owed_until(run, process);
    double unchanged_since = run->looked_at - process->unchanged_for;

    if (process->endings[WITNESS_LOG].place.line)
        return;
    if (history_healthy(&run->history, unchanged_since, run->looked_at) >
        fmax(run->settings->no_traffic, cadence_overdue(report_interval(process))))
        findings_add(out, CHECK_LOG_STOPS, process->last,
                     "the log has not grown for %.1f s: the %s hung or was killed",
                     process->unchanged_for, role_names[process->role]);
    if (process->death_logged || !process->last.line || isnan(until))
        return;
    if (process->files->life)
        until = fmin(until, process->files->life->ended);
    if (history_healthy(&run->history, process->last.time, until) >
        silence_allowed(run, process, until))
        findings_add(out, CHECK_LOG_STOPS, process->last,
                     "the log stops %.1f s before the end of the run: the %s hung or was killed",
                     until - process->last.time, role_names[process->role]);
}
