#include "analyzer/checks/claims.h"

#include <sys/param.h>

#include "analyzer/checks/figures.h"

const char *const claim_names[CLAIMS] = {
    [CLAIM_DATA] = "data",
    [CLAIM_COMPLETION] = "completion",
    [CLAIM_ISOLATION] = "isolation",
    [CLAIM_RECOVERY] = "recovery",
    [CLAIM_STEADINESS] = "steadiness",
    [CLAIM_FAULTS] = "faults",
    [CLAIM_LOGS] = "logs",
};

const char *const claim_state_names[] = {
    [CLAIM_HELD] = "held", [CLAIM_BROKEN] = "broken", [CLAIM_NOT_CHECKED] = "not checked"};

static const char *plural(double count)
{
    return count == 1 ? "" : "s";
}

static double client_ops(const struct run *run)
{
    double ops = 0;

    for (size_t i = 0; i < run->count; i++)
        ops += run->processes[i].role == ROLE_CLIENT ? run->processes[i].ops : 0;
    return ops;
}

static void measure_data(const struct run *run, struct measure *out)
{
    double ops = client_ops(run), verified = run_validated_ops(run);

    out->checked = ops > 0 && verified == ops;
    field_set_number(out->numbers, "ops", ops);
    field_set_number(out->numbers, "verified", verified);
    if (out->checked)
        error_format(&out->summary, "%s I/Os verified, byte by byte", figure_count(ops).text);
    else if (verified > 0)
        error_format(&out->summary, "only %s of %s I/Os were verified: some clients have no -q",
                     figure_count(verified).text, figure_count(ops).text);
    else
        error_format(&out->summary, ops > 0 ? "no byte was verified: that takes -q"
                                            : "no client is seen to complete an I/O");
}

static void measure_completion(const struct run *run, struct measure *out)
{
    double abandoned = 0, oldest = 0, compared = 0;
    bool kept = run->clients;
    struct ledger ledger, servers;

    for (const struct process *client = run->processes; client < run->processes + run->count;
         client++) {
        if (client->role != ROLE_CLIENT)
            continue;
        kept = kept && client->accounts.kept;
        abandoned += client->accounts.abandoned;
        compared += (double)client->accounts.compared;
        for (int kind = 0; kind < OP_KINDS; kind++) {
            for (int band = 0; band < SIZE_CLASSES; band++)
                oldest = fmax(oldest, client->accounts.oldest[kind][band]);
        }
    }
    run_ledger(run, ROLE_CLIENT, &ledger);

    struct ledger_line sum = ledger_sum(&ledger);
    double failed = (double)sum.submitted - (double)sum.succeeded - abandoned;
    bool agreed = run_ledger(run, ROLE_SERVER, &servers) || compared > 0;

    out->checked = kept && sum.succeeded;
    if (!out->checked && run->manifest->provisional) {
        error_format(&out->summary, "only stalls could be seen so far: there is no ledger yet");
        return;
    }
    if (!out->checked) {
        error_format(&out->summary,
                     client_ops(run) > 0
                         ? "only stalls could be seen: a client keeps no ledger of its operations"
                         : "no client is seen to complete an I/O");
        return;
    }
    field_set_number(out->numbers, "submitted", (double)sum.submitted);
    field_set_number(out->numbers, "succeeded", (double)sum.succeeded);
    field_set_number(out->numbers, "failed", failed);
    field_set_number(out->numbers, "abandoned", abandoned);
    field_set_number(out->numbers, "oldest", oldest);
    error_format(&out->summary, "of %s I/Os, %s %s and %s cut off by a close%s",
                 figure_count((double)sum.submitted).text, figure_count(failed).text,
                 run->manifest->unfinished ? "failed or are in flight" : "failed with a connection",
                 figure_count(abandoned).text, agreed ? "; the servers' counts agree" : "");
}

/* How many of a client's connections, or of clients that are known only as a whole, it leaves
 * alone. */
static size_t count_spared(const struct run *run, const struct fault *fault)
{
    size_t spared = 0;

    for (const struct process *client = run->processes; client < run->processes + run->count;
         client++) {
        const struct traffic *traffic = &client->traffic;

        if (client->role == ROLE_CLIENT && !traffic->from_records)
            spared += !reach_covers(&fault->reach, process_path(client));
        for (size_t i = 0; i < traffic->connection_count; i++)
            spared += !reach_covers(&fault->reach, &traffic->connections[i].standing.path);
    }
    return spared;
}

static void measure_isolation(const struct run *run, struct measure *out)
{
    size_t known = 0, partial = 0, most = 0;
    /* A long schedule has few targets, and many faults on each. */
    json_auto_t *counted = json_object();

    for (size_t i = 0; i < run->history.count; i++) {
        const struct fault *fault = &run->history.faults[i];
        const struct reach *reach = &fault->reach;

        if (!reach->known || !fault->applied)
            continue;

        AUTO_FREE char *target =
            xasprintf("%p %p %u", (void *)reach->host, (void *)reach->log, reach->interfaces);

        if (!json_object_get(counted, target))
            field_set_number(counted, target, (double)count_spared(run, fault));
        known++;
        partial += field_integer(counted, target) > 0;
        most = MAX(most, (size_t)field_integer(counted, target));
    }
    out->checked = partial;
    field_set_number(out->numbers, "faults", (double)partial);
    field_set_number(out->numbers, "connections", (double)most);
    if (partial)
        error_format(&out->summary,
                     "up to %zu connection%s out of reach of %s fault%s; none failed, or paused "
                     "for over %g s",
                     most, plural((double)most), figure_count((double)partial).text,
                     plural((double)partial), run->settings->max_pause);
    else if (known)
        error_format(&out->summary, "each fault reached every connection");
    else if (run->history.count)
        error_format(&out->summary, "the evidence does not give the faults' reach");
    else
        error_format(&out->summary, run->history.recorded ? "there were no faults"
                                                          : "there is no record of faults");
}

static void measure_recovery(const struct run *run, struct measure *out)
{
    double effects[EFFECT_NOT_RECOVERED + 1] = {0}, slowest = NAN, detected = 0, timed_out = 0;

    for (size_t i = 0; i < run->history.count; i++) {
        const struct fault *fault = &run->history.faults[i];

        effects[fault_effect(run, fault)]++;
        slowest = fmax(slowest, fault_recovery(run, fault));
        detected += !isnan(fault->impact.detect);
        timed_out += isnan(fault->impact.detect) && !isnan(fault->impact.deadline);
    }
    if (run->manifest->provisional)
        effects[EFFECT_NOT_RECOVERED] = 0;
    out->checked = effects[EFFECT_RIDDEN_OUT] + effects[EFFECT_RECONNECTED] > 0 &&
                   !effects[EFFECT_NOT_RECOVERED];
    field_set_number(out->numbers, "ridden_out", effects[EFFECT_RIDDEN_OUT]);
    field_set_number(out->numbers, "reconnected", effects[EFFECT_RECONNECTED]);
    field_set_number(out->numbers, "not_recovered", effects[EFFECT_NOT_RECOVERED]);
    field_set_number(out->numbers, "detected", detected);
    field_set_number(out->numbers, "timed_out", timed_out);
    field_set_number(out->numbers, "slowest", slowest);
    if (effects[EFFECT_NOT_RECOVERED])
        error_format(&out->summary, "the run ended before data moved again after %.0f fault%s",
                     effects[EFFECT_NOT_RECOVERED], plural(effects[EFFECT_NOT_RECOVERED]));
    else if (!out->checked)
        error_format(&out->summary, run->history.count      ? "no fault is seen to hit the traffic"
                                    : run->history.recorded ? "there were no faults"
                                                            : "there is no record of faults");
    else
        error_format(&out->summary, "%s fault%s ridden out, %s reconnected; back within %s",
                     figure_count(effects[EFFECT_RIDDEN_OUT]).text,
                     plural(effects[EFFECT_RIDDEN_OUT]),
                     figure_count(effects[EFFECT_RECONNECTED]).text, figure_seconds(slowest).text);
    if (out->checked && timed_out)
        error_format(&out->summary, "%s; io_demo's -t, not UCX, noticed %s", out->summary.text,
                     figure_count(timed_out).text);
}

static void measure_faults(const struct run *run, struct measure *out)
{
    size_t count = run->history.count, hit = 0, unseen = 0;

    for (size_t i = 0; i < count; i++) {
        hit += fault_effect(run, &run->history.faults[i]) >= EFFECT_RIDDEN_OUT;
        unseen += fault_effect(run, &run->history.faults[i]) == EFFECT_UNSEEN;
    }
    out->checked = hit && run->manifest->stopped == STOP_NONE;
    field_set_number(out->numbers, "planned", run->manifest->faults_planned);
    field_set_number(out->numbers, "faults", (double)count);
    field_set_number(out->numbers, "hit", (double)hit);
    if (!count)
        error_format(&out->summary, run->history.recorded ? "there were no faults"
                                                          : "there is no record of faults");
    else
        error_format(&out->summary, "%s of %s seen to hit the traffic",
                     figure_count((double)hit).text, figure_count((double)count).text);
    if (unseen)
        error_format(&out->summary, "%s; %zu too brief to tell", out->summary.text, unseen);
    if (count && run->manifest->stopped != STOP_NONE)
        error_format(&out->summary, "%s before the run was stopped", out->summary.text);
}

static void measure_logs(const struct run *run, struct measure *out)
{
    double lines = 0;

    for (size_t i = 0; i < run->count; i++)
        lines += (double)run->processes[i].last.line;
    out->checked = lines > 0;
    field_set_number(out->numbers, "logs", (double)run->count);
    field_set_number(out->numbers, "lines", lines);
    error_format(&out->summary,
                 out->checked ? "%s lines in %zu log%s, with no crash and no unexcused error"
                              : "%s lines in %zu log%s",
                 figure_count(lines).text, run->count, plural((double)run->count));
}

static claim_measure *const measures[CLAIMS] = {
    [CLAIM_DATA] = measure_data,
    [CLAIM_COMPLETION] = measure_completion,
    [CLAIM_ISOLATION] = measure_isolation,
    [CLAIM_RECOVERY] = measure_recovery,
    [CLAIM_STEADINESS] = measure_steadiness,
    [CLAIM_FAULTS] = measure_faults,
    [CLAIM_LOGS] = measure_logs,
};

/* The finding that breaks it, or NULL. A connection that came back late, or never, is also a stall.
 */
static const struct finding *breaker_of(const struct run *run, enum claim claim,
                                        const json_t *numbers, const struct findings *findings)
{
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->items[i];

        if (checks[finding->check].claim == claim ||
            (finding->check == CHECK_STALL &&
             (field_amount(numbers, "not_recovered") > 0 ||
              field_amount(numbers, "slowest") > run->settings->no_traffic)))
            return finding;
    }
    return NULL;
}

/* A finding after which the absence of others says nothing of a claim, or NULL. */
static const struct finding *spoiler_of(const struct run *run, enum claim claim,
                                        const struct findings *findings)
{
    if (claim == CLAIM_LOGS || claim == CLAIM_FAULTS)
        return NULL;
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->items[i];

        /* A run that its user stopped is shorter than planned, but what it has is whole. */
        if (checks[finding->check].spoils &&
            !(finding->check == CHECK_CUT_SHORT && run->manifest->stopped == STOP_INTERRUPTED))
            return finding;
    }
    return NULL;
}

json_t *claims_judge(const struct run *run, const struct findings *findings)
{
    json_t *claims = json_object();

    for (enum claim claim = CLAIM_DATA; claim < CLAIMS; claim++) {
        struct measure measure = {.numbers = json_object()};

        measures[claim](run, &measure);

        const struct finding *breaker = breaker_of(run, claim, measure.numbers, findings);
        const struct finding *spoiler = measure.checked ? spoiler_of(run, claim, findings) : NULL;
        enum claim_state state = measure.checked && !spoiler ? CLAIM_HELD : CLAIM_NOT_CHECKED;

        if (breaker)
            error_format(&measure.summary, "%s", breaker->message);
        else if (spoiler)
            error_format(&measure.summary, "the evidence is not whole (%s)",
                         checks[spoiler->check].name);
        json_object_set_new(
            claims, claim_names[claim],
            json_pack("{ss so so}", "state", claim_state_names[breaker ? CLAIM_BROKEN : state],
                      "summary", text_to_json(measure.summary.text), "numbers", measure.numbers));
    }
    return claims;
}
