#include "analyzer/model/accounts.h"

static void follow_drought(struct drought *drought, const struct ledger_line *before,
                           const struct ledger_line *line, struct place place, bool healthy)
{
    if (line->succeeded || !drought->since.line)
        *drought = (struct drought){.since = place};
    else if (healthy && before->in_flight + line->submitted > line->in_flight)
        drought->ended += before->in_flight + line->submitted - line->in_flight;
    drought->last = place;
}

void accounts_take_interval(struct accounts *accounts, const struct history *history,
                            const struct event *event)
{
    const struct sample *sample = &event->interval.sample;
    /* A failure is judged on its own, but churn could hide for ever that they do not complete. */
    bool healthy = event->interval.abandoned && sample->ops &&
                   history_last_end(history, sample->to) + history->grace < sample->from;

    accounts->abandoned += event->interval.abandoned;
    if (!event->interval.ledger)
        return;

    struct ledger ledger = ledger_of_json(event->interval.ledger);

    for (int kind = 0; kind < OP_KINDS; kind++) {
        for (int band = 0; band < SIZE_CLASSES; band++) {
            const struct ledger_line *line = &ledger.lines[kind][band];

            follow_drought(&accounts->droughts[kind][band], &accounts->ledger.lines[kind][band],
                           line, event->place, healthy);
            accounts->oldest[kind][band] = fmax(accounts->oldest[kind][band], line->oldest);
        }
    }
    ledger_append(&accounts->ledger, &ledger);
    accounts->kept = true;
}

void accounts_take_close(struct accounts *accounts, const struct event *event)
{
    struct ledger ledger = ledger_of_json(event->conn.ledger);
    struct ledger_line sum = ledger_sum(&ledger);
    struct miscount counts = {.place = event->place,
                              .conn = event->conn.number,
                              .submitted = (double)sum.submitted,
                              .succeeded = (double)sum.succeeded,
                              .served = event->conn.served};

    if (isnan(counts.served))
        return;
    accounts->compared++;
    /* A goodbye may overtake a request that is still in flight. */
    if ((counts.served > counts.submitted || counts.served < counts.succeeded) &&
        !accounts->miscount.place.line)
        accounts->miscount = counts;
}
