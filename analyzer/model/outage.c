#include "analyzer/model/outage.h"

#include <stdio.h>

#include "common/records/fields.h"

/* A stall that overlaps a fault this long is its doing, however long the fault lasts. */
#define SURE_OVERLAP 2.0

struct subject {
    char text[320];
};

static struct subject subject_of(const struct outage *outage)
{
    struct subject subject = {"any server"};

    if (outage->conn >= 0)
        snprintf(subject.text, sizeof(subject.text), "%s (connection %d)", outage->peer,
                 outage->conn);
    else if (outage->peer)
        snprintf(subject.text, sizeof(subject.text), "%s", outage->peer);
    return subject;
}

bool outage_check_liveness(struct run *run, struct process *client, const struct outage *outage)
{
    double healthy = history_healthy(&run->history, outage->since.time, outage->until);
    double limit = run->settings->no_traffic;
    const char *aside =
        outage->until - outage->since.time > healthy + 0.05 ? ", not counting faults" : "";

    if (healthy <= limit)
        return false;
    if (outage->open)
        findings_add(&client->findings, CHECK_STALL, outage->since,
                     "traffic never resumed: no I/O completed with %s in the last %.1f s%s "
                     "(limit %g s)",
                     subject_of(outage).text, healthy, aside, limit);
    else
        findings_add(&client->findings, CHECK_STALL, outage->since,
                     "no I/O completed with %s for %.1f s%s (limit %g s)", subject_of(outage).text,
                     healthy, aside, limit);
    return true;
}

static bool is_caused_by(const struct outage *outage, const struct fault *fault)
{
    double overlap = fmin(outage->until, fault->end) - fmax(outage->since.time, fault->start);

    if (!fault->applied || overlap < 0)
        return false;
    if (!isnan(outage->detected))
        return true;
    if (outage->deliberate && outage->until < fault->held_until)
        return false;
    return field_amount(fault->record, "matched") ||
           overlap >= fmin(SURE_OVERLAP, (fault->held_until - fault->held_from) / 2);
}

static void check_unrecovered(struct run *run, struct process *client, const struct outage *outage,
                              size_t number, double waited)
{
    const struct settings *settings = run->settings;
    /* io_run leaves time to recover before it ends a run. Other launchers end one at any moment. */
    bool had_time = run->manifest && !*field_text(run->manifest, "stopped_early");

    if (waited > settings->max_recovery || (had_time && waited > settings->grace))
        findings_add(&client->findings, CHECK_RECOVERY, outage->since,
                     "%s never recovered from fault %zu: no I/O completed in the %.1f s after it",
                     outage->peer ? subject_of(outage).text : "the client", number, waited);
    else if (had_time)
        findings_add(&client->findings, CHECK_CUT_SHORT, outage->since,
                     "the run ended %.1f s after fault %zu, before data moved again with %s",
                     waited, number, subject_of(outage).text);
}

static void attribute(struct run *run, struct process *client, const struct outage *outage,
                      size_t index, bool reported)
{
    const struct settings *settings = run->settings;
    struct fault *fault = &run->history.faults[index];
    double waited = history_healthy(&run->history, fault->end, fmax(fault->end, outage->until));
    struct victim victim = {client->name, outage->peer, outage->conn, .detect = NAN,
                            .recovery = outage->open ? NAN : waited};

    /* An error after the fault is the peer's reset arriving, not the fault being noticed. */
    if (outage->detected >= fault->start - FAULT_LEAD && outage->detected <= fault->end)
        victim.detect = fmax(0, outage->detected - fault->held_from);
    impact_add_outage(&fault->impact, victim, !isnan(outage->detected));

    if (victim.detect > settings->max_detect)
        findings_add(&client->findings, CHECK_DETECTION, outage->since,
                     "fault %zu took %.2f s to show as an error with %s (limit %g s)", index + 1,
                     victim.detect, subject_of(outage).text, settings->max_detect);
    if (victim.recovery > settings->max_recovery)
        findings_add(&client->findings, CHECK_RECOVERY, outage->since,
                     "data took %.2f s after fault %zu to move again with %s (limit %g s)", waited,
                     index + 1, subject_of(outage).text, settings->max_recovery);
    if (outage->open && !reported)
        check_unrecovered(run, client, outage, index + 1, waited);
}

/* A report says nothing of the interval after it, so data is taken to move until a fault in it. */
static void refine_start(const struct history *history, const struct process *client,
                         struct outage *outage)
{
    size_t next = history_spans_started(history, outage->since.time);

    if (next < history->span_count &&
        history->spans[next].start <
            fmin(outage->until, outage->since.time + 1.25 * client->cadence.interval))
        outage->since.time = history->spans[next].start;
}

bool outage_judge(struct run *run, struct process *client, struct outage outage)
{
    const struct history *history = &run->history;

    if (outage.estimated)
        refine_start(history, client, &outage);

    bool failed = outage_check_liveness(run, client, &outage), caused = false;
    size_t started = history_started(history, outage.until);
    size_t span = history_spans_started(history, outage.since.time);

    for (size_t i = span ? history->spans[span - 1].first : 0; i < started; i++) {
        if (is_caused_by(&outage, &history->faults[i])) {
            attribute(run, client, &outage, i, failed || caused);
            caused = true;
        }
    }
    /* A connection that outlived a fault can still break soon after it. */
    if (!caused && started && history->faults[started - 1].applied &&
        outage.detected <= history->faults[started - 1].end + history->grace)
        attribute(run, client, &outage, started - 1, failed);
    return failed;
}
