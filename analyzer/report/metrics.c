/* Prometheus's text format, as node_exporter's textfile collector reads it. */
#include "analyzer/checks/claims.h"
#include "analyzer/report/render.h"
#include "common/base/clock.h"

struct exposition {
    FILE *out;
    const char *test, *family;
};

static void begin(struct exposition *to, const char *family, const char *type, const char *help)
{
    to->family = family;
    fprintf(to->out, "# HELP iodemo_%s %s\n# TYPE iodemo_%s %s\n", family, help, family, type);
}

/* The labels are our own words, each after a comma. A value that is not known has no line. */
static void put(const struct exposition *to, const char *suffix, const char *labels, double value)
{
    if (isnan(value))
        return;
    fprintf(to->out, "iodemo_%s%s{test=\"", to->family, suffix);
    for (const char *at = to->test; *at; at++) {
        if (*at == '"' || *at == '\\')
            putc('\\', to->out);
        putc((unsigned char)*at < ' ' ? ' ' : *at, to->out);
    }
    fprintf(to->out, "\"%s} %.15g\n", labels, value);
}

static void put_single(struct exposition *to, const char *family, const char *type,
                       const char *help, double value)
{
    begin(to, family, type, help);
    put(to, "", "", value);
}

static void put_labelled(const struct exposition *to, const char *label, const char *word,
                         double value)
{
    AUTO_FREE char *labels = xasprintf(",%s=\"%s\"", label, word);

    put(to, "", labels, value);
}

static void put_verdict(struct exposition *to, const json_t *verdict)
{
    static const char *const words[] = {"running", "pass", "fail", "inconclusive"};

    put_single(to, "running", "gauge", "Whether the run is still under way.",
               field_flag(verdict, "running"));
    put_single(to, "update_timestamp_seconds", "gauge", "When these metrics were written.",
               clock_wall());
    put_single(to, "elapsed_seconds", "gauge", "How long the clients have run.",
               field_number(verdict, "seconds"));
    begin(to, "verdict", "gauge", "The verdict so far: 1 for the one that holds.");
    for (size_t i = 0; i < ARRAY_SIZE(words); i++)
        put_labelled(to, "verdict", words[i], field_is(verdict, "verdict", words[i]));
    begin(to, "claim", "gauge", "Each claim: 1 for the state that it is in.");
    for (enum claim claim = CLAIM_DATA; claim < CLAIMS; claim++) {
        const json_t *item =
            json_object_get(json_object_get(verdict, "claims"), claim_names[claim]);

        for (enum claim_state state = 0; state <= CLAIM_NOT_CHECKED; state++) {
            AUTO_FREE char *labels = xasprintf(",claim=\"%s\",state=\"%s\"", claim_names[claim],
                                               claim_state_names[state]);

            put(to, "", labels, field_is(item, "state", claim_state_names[state]));
        }
    }
}

static double speed_now(const struct run *run, const struct process *client)
{
    const struct sample *last = &client->latest;

    if (!run->manifest->live || !(last->to > last->from) ||
        run->end - last->to > cadence_overdue(client->traffic.interval))
        return 0;
    return last->bytes / (last->to - last->from);
}

static void put_traffic(struct exposition *to, const json_t *totals, const struct run *run)
{
    double speed = 0, reconnects = 0, timed = 0, waited = 0;

    for (const struct process *client = run->processes; client < run->processes + run->count;
         client++) {
        if (client->role != ROLE_CLIENT)
            continue;
        speed += speed_now(run, client);
        reconnects += (double)client->traffic.reconnects;
        timed += (double)client->latency.count;
        waited += (double)client->latency.sum / 1e9;
    }
    put_single(to, "operations_total", "counter", "I/Os that the clients have completed.",
               field_number(totals, "ops"));
    put_single(to, "bytes_total", "counter", "Their payload.", field_number(totals, "bytes"));
    put_single(to, "throughput_bytes_per_second", "gauge",
               "The speed of all clients in their latest reports.", round(speed));
    put_single(to, "reconnects_total", "counter", "Connections that were made again.", reconnects);
    begin(to, "latency_seconds", "summary", "From the start of an I/O to its end, over the run.");
    put_labelled(to, "quantile", "0.5", field_number(totals, "p50_ns") / 1e9);
    put_labelled(to, "quantile", "0.99", field_number(totals, "p99_ns") / 1e9);
    put_labelled(to, "quantile", "0.999", field_number(totals, "p999_ns") / 1e9);
    put_labelled(to, "quantile", "1", field_number(totals, "max_ns") / 1e9);
    put(to, "_sum", "", waited);
    put(to, "_count", "", timed);
}

static void put_faults(struct exposition *to, const json_t *totals, const struct run *run)
{
    double kinds[FAULT_SCHEDULED_KINDS] = {0}, open = 0, recoveries = 0, waited = 0;

    for (const struct fault *fault = run->history.faults;
         fault < run->history.faults + run->history.count; fault++) {
        double recovery = fault_recovery(run, fault);

        if (fault->applied && fault->record.kind < FAULT_SCHEDULED_KINDS)
            kinds[fault->record.kind]++;
        open += run->manifest->live && fault_is_open(fault);
        recoveries += !isnan(recovery);
        waited += fmax(0, recovery);
    }
    begin(to, "faults_total", "counter", "Faults that were applied.");
    for (int kind = 0; kind < FAULT_SCHEDULED_KINDS; kind++)
        put_labelled(to, "kind", fault_kinds[kind].name, kinds[kind]);
    put_single(to, "faults_active", "gauge", "Faults that hold now.", open);
    begin(to, "recovery_seconds", "summary",
          "From a fault's end until all connections moved data.");
    put_labelled(to, "quantile", "0.5", field_number(totals, "median_recovery"));
    put_labelled(to, "quantile", "1", field_number(totals, "max_recovery"));
    put(to, "_sum", "", waited);
    put(to, "_count", "", recoveries);
}

void render_metrics(FILE *out, const json_t *verdict, const struct run *run)
{
    struct exposition to = {.out = out, .test = field_text(verdict, "name")};

    put_verdict(&to, verdict);
    put_traffic(&to, json_object_get(verdict, "totals"), run);
    put_faults(&to, json_object_get(verdict, "totals"), run);
}
