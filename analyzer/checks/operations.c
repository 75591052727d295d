/* That every operation is accounted for, and that there were enough of them to prove anything. */
#include "analyzer/checks/checks.h"
#include "analyzer/checks/figures.h"

#define MANY 16        /* operations of one kind and size class */
#define FEWEST_OPS 5   /* of a client */
#define LEAST_FLOW 0.1 /* of a client's run, unless that is more than: */
#define ENOUGH_SECONDS 10.0

/* On several lanes, later operations can pass one that is large, or whose own lane has a fault. */
void check_overtaken(const struct run *run, const struct process *process,
                     const struct event *event, struct findings *out)
{
    const struct history *history = &run->history;

    if (event->type != EVENT_OVERTAKEN || event->overtaken.certain)
        return;

    const struct traffic *traffic = &process->traffic;
    double conn = event->overtaken.conn, waited = event->overtaken.waited, to = event->place.time;
    const struct path *path = conn >= 0 && conn < (double)traffic->connection_count
                                  ? &traffic->connections[(size_t)conn].standing.path
                                  : process_path(process);
    double unexcused = history_unexcused(history, path, to - waited, to);
    double allowed = 1 + event->overtaken.bytes_in_flight / LEAST_RATE;

    /* After a fault it gets the grace, and as long again for TCP's back-off. */
    if (history_covers(history, path, to, waited + FAULT_LEAD))
        allowed += history->grace + waited - unexcused;
    if (unexcused > allowed)
        findings_add(out, CHECK_LOST, event->place, "lost completion with %.100s: %.300s",
                     event->overtaken.peer, event->text.at);
}

static void check_class(const struct run *run, const struct accounts *accounts, enum op_kind kind,
                        unsigned band, struct findings *out)
{
    const struct ledger_line *line = &accounts->ledger.lines[kind][band];
    const struct drought *drought = &accounts->droughts[kind][band];
    double seconds = drought->last.time - drought->since.time;
    /* Forced churn can cut off most of those that are large. */
    bool used_to_succeed =
        line->succeeded >= MANY && 2 * line->succeeded >= line->submitted - drought->ended;

    if (drought->ended >= MANY && used_to_succeed && seconds > run->settings->max_pause)
        findings_add(
            out, CHECK_LOST, drought->since,
            "%s stopped completing: none of %llu succeeded in the last %.1f s, while others did",
            figure_class(kind, band).text, (unsigned long long)drought->ended, seconds);
    else if (!line->succeeded && line->submitted >= MANY / 2 && !run->manifest->unfinished)
        findings_add(out, CHECK_UNPROVEN, drought->last, "none of the %llu %s completed",
                     (unsigned long long)line->submitted, figure_class(kind, band).text);
}

void check_lost(const struct run *run, const struct process *process, struct findings *out)
{
    /* A log that tells of it too says more. */
    if (process->lost && !findings_have(out, CHECK_LOST))
        findings_add(out, CHECK_LOST, process->lost_place, "lost completion with %s",
                     process->lost);
    for (int kind = 0; kind < OP_KINDS && process->role == ROLE_CLIENT && process->ops; kind++) {
        for (int band = 0; band < SIZE_CLASSES; band++)
            check_class(run, &process->accounts, kind, band, out);
    }
}

static void check_totals(const struct ledger *clients, const struct ledger *servers,
                         const bool whole[TRAFFIC_ROLES], struct findings *out)
{
    for (int kind = 0; kind < OP_KINDS; kind++) {
        for (int band = 0; band < SIZE_CLASSES; band++) {
            const struct ledger_line *asked = &clients->lines[kind][band];
            double served = (double)servers->lines[kind][band].submitted;

            if (whole[ROLE_SERVER] && served < (double)asked->succeeded)
                findings_add(out, CHECK_LEDGER, NOWHERE,
                             "the clients completed %s %s, and the servers got only %s",
                             figure_count((double)asked->succeeded).text,
                             figure_class(kind, band).text, figure_count(served).text);
            if (whole[ROLE_CLIENT] && served > (double)asked->submitted)
                findings_add(out, CHECK_LEDGER, NOWHERE,
                             "the servers got %s %s, and the clients asked for only %s",
                             figure_count(served).text, figure_class(kind, band).text,
                             figure_count((double)asked->submitted).text);
        }
    }
}

void check_ledgers(const struct run *run, struct findings *out)
{
    struct ledger ledgers[TRAFFIC_ROLES];
    bool whole[TRAFFIC_ROLES];

    for (const struct process *client = run->processes; client < run->processes + run->count;
         client++) {
        const struct miscount *counts = &client->accounts.miscount;

        if (counts->place.line)
            findings_add(out, CHECK_LEDGER, counts->place,
                         "on connection %.0f the client asked for %.0f operations and completed "
                         "%.0f, and the server counted %.0f",
                         counts->conn, counts->submitted, counts->succeeded, counts->served);
    }
    for (int role = 0; role < TRAFFIC_ROLES; role++)
        whole[role] = run_ledger(run, role, &ledgers[role]);
    /* Damaged records have a finding of their own. */
    if (!findings_have(out, CHECK_LOG) && !json_array_size(run->manifest->problems))
        check_totals(&ledgers[ROLE_CLIENT], &ledgers[ROLE_SERVER], whole, out);
}

void check_enough(const struct run *run, const struct process *process, struct findings *out)
{
    double lasted = process->end - process->first.time, flowed = process->traffic.flowed;

    if (process->role != ROLE_CLIENT || !process->ops || run->manifest->unfinished ||
        run->manifest->stopped != STOP_NONE)
        return;
    if (process->ops < FEWEST_OPS)
        findings_add(out, CHECK_UNPROVEN, process->last,
                     "next to nothing was checked: the client completed only %.0f I/Os",
                     process->ops);
    else if (flowed < fmin(LEAST_FLOW * lasted, ENOUGH_SECONDS) && lasted - flowed > ENOUGH_SECONDS)
        findings_add(
            out, CHECK_UNPROVEN, process->last,
            "next to nothing was checked: the client's traffic moved for only %.1f of %.1f s",
            flowed, lasted);
}
