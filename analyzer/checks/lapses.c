/* That no connection failed or paused unless a fault gave it cause. */
#include "analyzer/checks/checks.h"
#include "analyzer/checks/figures.h"
#include "analyzer/input/workload.h"

#define LARGEST_ALLOWED 32 /* transfers: twice a usual window */

static void report_failure(const struct lapse *lapse, struct findings *out)
{
    struct party party = party_named(lapse->peer, lapse->conn);

    if (lapse->setting == LAPSE_OUT_OF_REACH)
        findings_add(out, CHECK_ISOLATION, lapse->since,
                     "the connection to %s failed, and fault %zu does not reach it", party.text,
                     lapse->fault);
    else if (lapse->setting == LAPSE_IN_SLOWDOWN)
        findings_add(out, CHECK_EXPECTATION, lapse->since,
                     "the connection to %s failed, and fault %zu expects only a slowdown",
                     party.text, lapse->fault);
    else if (lapse->setting == LAPSE_AFTER_RECOVERY)
        findings_add(out, CHECK_RELAPSE, lapse->since,
                     "the connection to %s failed after it had recovered from fault %zu",
                     party.text, lapse->fault);
    else if (lapse->by_deadline)
        findings_add(out, CHECK_TIMEOUT, lapse->since,
                     "replies from %s did not come within io_demo's -t, with no fault to cause it",
                     party.text);
    else
        findings_add(out, CHECK_DROPPED, lapse->since, "the connection to %s failed with no fault",
                     party.text);
}

static void report_pause(const struct lapse *lapse, double limit, struct findings *out)
{
    struct party party = party_named(lapse->peer, lapse->conn);
    struct place place = place_until(lapse->since, lapse->until);
    double seconds = place.lasted;

    if (lapse->setting == LAPSE_OUT_OF_REACH)
        findings_add(
            out, CHECK_ISOLATION, place,
            "no I/O completed with %s for %.1f s, and fault %zu does not reach it (limit %g s)",
            party.text, seconds, lapse->fault, limit);
    else if (lapse->setting == LAPSE_IN_SLOWDOWN)
        findings_add(out, CHECK_EXPECTATION, place,
                     "no I/O completed with %s for %.1f s, and fault %zu expects only a slowdown "
                     "(limit %g s)",
                     party.text, seconds, lapse->fault, limit);
    else
        findings_add(out, CHECK_PAUSE, place,
                     "no I/O completed with %s for %.1f s, with no fault to cause it (limit %g s)",
                     party.text, seconds, limit);
}

/* Servers that still take in the handshakes of other clients can keep one waiting. */
static double all_clients_ready(const struct run *run)
{
    double ready = -INFINITY;

    if (run->manifest->provisional && !run_is_under_way(run))
        return INFINITY;
    for (size_t i = 0; i < run->count; i++) {
        if (run->processes[i].role == ROLE_CLIENT)
            ready = fmax(ready, traffic_under_way(&run->processes[i].traffic));
    }
    return ready;
}

static void judge_pause(const struct run *run, const struct process *client, struct lapse lapse,
                        double ready, struct findings *out)
{
    double limit = run->settings->max_pause;
    double largest = workload_largest(client->command_line);

    lapse.since.time = fmax(lapse.since.time, ready);
    /* It came before the client knew its speed. */
    if (isinf(lapse.allowed) && largest > 0)
        lapse.allowed =
            LARGEST_ALLOWED * largest * (client->end - client->first.time) / client->bytes;

    double excess = lapse.until - lapse.since.time - lapse.allowed - limit;
    const char *note =
        "A connection paused for longer than --max-pause while a host was short of CPU.";

    if (excess > run_short_of_cpu(run, client, lapse.since.time, lapse.until))
        report_pause(&lapse, limit, out);
    else if (excess > 0 && !strlist_contains(&out->notes, note))
        strlist_add(&out->notes, note);
}

static void judge_lapses(const struct run *run, const struct process *process, double ready,
                         struct findings *out)
{
    const struct lapses *lapses = &process->traffic.lapses;
    /* io_run stops the clients first. Anything else may take a server away just before the end. */
    bool ended_in_turn = run->manifest->json && (run->manifest->stopped == STOP_NONE ||
                                                 run->manifest->stopped == STOP_FAILURE);
    double end = process->end - (ended_in_turn ? 0 : TEARDOWN);

    for (size_t i = 0; i < lapses->count; i++) {
        const struct lapse *lapse = &lapses->items[i];

        if (!lapse->failed)
            judge_pause(run, process, *lapse, ready, out);
        for (uint64_t k = 0; lapse->failed && lapse->since.time < end && k < lapse->count; k++)
            report_failure(lapse, out);
    }
}

void check_lapses(const struct run *run, struct findings *out)
{
    /* These say why a peer went away, or that not all faults are known. */
    static const enum check causes[] = {CHECK_CORRUPTION, CHECK_CRASH, CHECK_EARLY_END, CHECK_RIG,
                                        CHECK_INJECTOR};
    double ready = all_clients_ready(run);

    for (size_t i = 0; i < ARRAY_SIZE(causes); i++) {
        if (findings_have(out, causes[i]))
            return;
    }
    for (size_t i = 0; i < run->count; i++)
        judge_lapses(run, &run->processes[i], ready, out);
}
