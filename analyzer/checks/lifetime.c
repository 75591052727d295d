#include <signal.h>

#include "analyzer/checks/checks.h"
#include "analyzer/model/phases.h"
#include "common/records/fields.h"

#define STOCK_EXIT_ON_SIGNAL 255

static bool has_status(const struct process *process, const char *status)
{
    return process->exit_status && !strcmp(process->exit_status, status);
}

static void check_traffic(struct run *run, struct process *process)
{
    double lasted = process->end - process->first.time;

    if (!process->first.line || !isnan(process->first_io))
        return;
    if ((run_was_cut_short(run) || run->settings->state) && lasted < run->settings->no_traffic)
        findings_add(&run->findings, CHECK_CUT_SHORT, process->last, "no I/O had completed yet");
    else if (process->role == ROLE_CLIENT)
        findings_add(&run->findings, CHECK_NO_TRAFFIC, process->last,
                     "no traffic at all: the client completed no I/O in %.1f s", lasted);
    else
        findings_add(&run->findings, CHECK_NO_TRAFFIC, process->last,
                     "no traffic at all: the server got no request in %.1f s", lasted);
}

/* Until when the process had to be alive. */
static double owed_until(const struct run *run, const struct process *process)
{
    if (process->role == ROLE_CLIENT || !run->clients)
        return phases_planned_end(run, process);
    return run->end;
}

static void check_early_end(struct run *run, struct process *process)
{
    double ended = phases_known_end(process), early = owed_until(run, process) - ended;
    struct place place = process->exit.line ? process->exit : process->last;

    /* A client that a fault killed for good fails for its missing traffic. */
    if (!(early > TEARDOWN) || field_is(process->entry, "ended_by", "fault"))
        return;
    place.time = ended;
    findings_add(&run->findings, CHECK_EARLY_END, place,
                 "the %s ended early, %.1f s before the end of the run%s%s",
                 role_names[process->role], early, process->exit_status ? ": " : "",
                 process->exit_status ? process->exit_status : "");
}

/* Whether the servers' logs leave room for a fault that nobody recorded, from then to the end. */
static bool servers_see_stall(const struct run *run, double from, double until)
{
    for (size_t i = 0; i < run->count; i++) {
        const struct process *server = &run->processes[i];
        double slack = cadence_overdue(server->cadence.interval);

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
           !(client->last_busy > history->spans[started - 1].end + client->cadence.interval);
}

/* How much silence at the end of a log, not counting faults, a live process can account for. */
static double silence_allowed(const struct run *run, const struct process *process, double until)
{
    const struct history *history = &run->history;
    double from = process->last.time, routine = 2 * process->cadence.interval + TEARDOWN,
           waiting = 0;

    if (process->role == ROLE_SERVER || process->has_records)
        return routine;
    /* A stock client prints nothing while it waits for replies, until its own timeout. */
    if (fault_explains_silence(history, process, routine))
        waiting = process->cadence.patience + routine;
    else if (history_excuses(history, from, history->grace) &&
             servers_see_stall(run, from + process->cadence.interval, until))
        waiting = history->grace;
    return fmax(routine, fmin(waiting, run->settings->no_traffic));
}

static void check_log_lasts(struct run *run, struct process *process)
{
    double until = process->role == ROLE_CLIENT ? process->end : owed_until(run, process);

    if (process->exit.line || process->crash_logged || !process->last.line || isnan(until))
        return;
    until = fmin(until, field_time(process->entry, "ended", 0));
    if (history_healthy(&run->history, process->last.time, until) >
        silence_allowed(run, process, until))
        findings_add(&run->findings, CHECK_LOG_STOPS, process->last,
                     "the log stops %.1f s before the end of the run: the %s hung or was killed",
                     until - process->last.time, role_names[process->role]);
}

static void check_signal(struct run *run, const json_t *entry, struct place place, bool explained)
{
    int number = (int)fmin(field_amount(entry, "signal"), NSIG);
    const char *role = field_text(entry, "role");

    if (field_is(entry, "ended_by", "kill"))
        findings_add(&run->findings, CHECK_EXIT, place,
                     "the %s hung: it ignored the request to stop, and had to be killed", role);
    else if (field_is(entry, "ended_by", "stop") && (number == SIGINT || number == SIGTERM))
        return;
    else if (!explained)
        findings_add(&run->findings, CHECK_CRASH, place, "the %s crashed: signal %d (%s)", role,
                     number, strsignal(number));
}

static void check_exit_code(struct run *run, const struct process *process, double code,
                            struct place place)
{
    if (code == EXIT_CORRUPTION && !findings_have(&run->findings, CHECK_CORRUPTION))
        findings_add(&run->findings, CHECK_CORRUPTION, place,
                     "data corruption: the %s exited with status 4", role_names[process->role]);
    else if (code != EXIT_CORRUPTION && fabs(code) > 0)
        findings_add(&run->findings, CHECK_EXIT, place, "the %s exited with status %.0f%s%s",
                     role_names[process->role], code, process->exit_status ? ": " : "",
                     process->exit_status ? process->exit_status : "");
}

/* One life of a process, as run.json tells it. */
static void check_life(struct run *run, const struct process *process, const json_t *entry)
{
    struct place place = {process->name, process->last.line, field_time(entry, "ended", 0)};
    double code = field_number(entry, "exit");
    bool stopped = field_is(entry, "ended_by", "stop");

    if (field_is(entry, "ended_by", "fault") &&
        (!field_amount(entry, "signal") || field_amount(entry, "signal") == SIGKILL) &&
        !(fabs(code) > 0))
        return;
    if (field_amount(entry, "signal") || field_is(entry, "ended_by", "kill")) {
        check_signal(run, entry, place, process->crash_logged);
    } else if (isnan(code)) {
        findings_add(&run->findings, CHECK_RIG, place, "how the %s ended was never learned",
                     role_names[process->role]);
    } else if (!(code == EXIT_FAIL && stopped && *field_text(run->manifest, "stopped_early")) &&
               !(code == STOCK_EXIT_ON_SIGNAL &&
                 (has_status(process, "run-time exceeded") ||
                  has_status(process, "run-time terminated by signal")))) {
        check_exit_code(run, process, code, place);
    }
}

static void check_exit(struct run *run, const struct process *process)
{
    size_t index;
    json_t *entry;

    if (process->entry) {
        json_array_foreach(json_object_get(run->manifest, "processes"), index, entry) {
            if (field_is(entry, "log", field_text(process->entry, "log")))
                check_life(run, process, entry);
        }
    } else if (!isnan(process->exit_code)) {
        check_exit_code(run, process, process->exit_code, process->last);
    } else if (process->exit_status && !has_status(process, "OK") &&
               !has_status(process, "run-time exceeded") &&
               !has_status(process, "run-time terminated by signal")) {
        findings_add(&run->findings, CHECK_EXIT, process->exit, "the %s gave up: %s",
                     role_names[process->role], process->exit_status);
    }
}

static bool some_server_has(const struct run *run, const char *address)
{
    for (size_t i = 0; i < run->count; i++) {
        const struct process *server = &run->processes[i];

        /* With active messages a log does not name its addresses. */
        if (server->role == ROLE_SERVER &&
            (!server->servers.count || strlist_contains(&server->servers, address)))
            return true;
    }
    return false;
}

/* With no run.json to list the processes, the logs that are there must account for each other. */
static void check_all_present(struct run *run)
{
    size_t servers = run->count - run->clients;

    if (!run->clients)
        findings_add(&run->findings, CHECK_LOG, NOWHERE,
                     "a log is missing: there is no client's, and only a client proves traffic");
    else if (!servers && !run->manifest)
        findings_add(&run->findings, CHECK_LOG, NOWHERE,
                     "a log is missing: there is no server's (to judge clients alone, use -f)");
    for (size_t i = 0; i < run->count && servers && !run->manifest; i++) {
        const struct process *client = &run->processes[i];

        for (size_t k = 0; client->role == ROLE_CLIENT && k < client->servers.count; k++) {
            if (client->servers.count > servers && !some_server_has(run, client->servers.items[k]))
                findings_add(&run->findings, CHECK_LOG, client->first,
                             "a log is missing: there is none of the server at %s",
                             client->servers.items[k]);
        }
    }
}

void check_processes(struct run *run)
{
    /* If io_run gave up before the clients ran, the rig's own finding says why. */
    if (!run->clients && run_was_cut_short(run))
        return;
    if (!run->count)
        findings_add(&run->findings, CHECK_LOG, NOWHERE,
                     "no logs at all: no file has _client_ or _server_ in its name");
    else if (run->settings->dir)
        check_all_present(run);
    else if (!run->clients)
        strlist_add(&run->notes,
                    "Only errors were checked: it takes a client's log to prove traffic.");

    for (size_t i = 0; i < run->count; i++) {
        struct process *process = &run->processes[i];

        if (process->role == ROLE_CLIENT || !run->clients)
            check_traffic(run, process);
        check_early_end(run, process);
        check_log_lasts(run, process);
        check_exit(run, process);
    }
}
