#include "analyzer/report/verdict.h"

#include "analyzer/checks/baseline.h"
#include "analyzer/checks/checks.h"
#include "analyzer/checks/figures.h"
#include "common/records/fields.h"

/* In a long run each fault lists fewer connections, so that all together stay below this. */
#define VICTIMS_MAX 2000

void verdict_set(json_t *verdict, enum exit_code code)
{
    field_set_text(verdict, "verdict",
                   code == EXIT_PASS   ? "pass"
                   : code == EXIT_FAIL ? "fail"
                                       : "inconclusive");
    field_set_number(verdict, "exit", code);
}

enum exit_code verdict_exit(const json_t *verdict)
{
    if (field_is(verdict, "verdict", "pass"))
        return EXIT_PASS;
    return field_is(verdict, "verdict", "fail") ? EXIT_FAIL : EXIT_INCONCLUSIVE;
}

static json_t *victims_json(const struct victims *victims, size_t most, bool paths)
{
    json_t *list = json_array();

    for (size_t i = 0; i < victims->count && i < most; i++) {
        const struct victim *victim = &victims->items[i];
        json_t *item = json_object();

        field_set_text(item, "log", victim->log);
        field_set_text(item, "peer", victim->peer);
        if (paths) {
            field_set_number(item, "before", round(victim->before));
            field_set_number(item, "after", round(victim->after));
            field_set_number(item, "ratio", victim->after / victim->before);
        } else {
            field_set_number(item, "conn", victim->conn < 0 ? NAN : (double)victim->conn);
            field_set_number(item, "detect", victim->detect);
            field_set_number(item, "recovery", victim->recovery);
        }
        json_array_append_new(list, item);
    }
    return list;
}

/* NAN if it is not known, or a connection did not recover. */
static double recovery_of(const struct fault *fault, enum effect effect)
{
    return effect == EFFECT_RIDDEN_OUT || effect == EFFECT_RECONNECTED
               ? fmax(0, fault->impact.recovery)
               : NAN;
}

static json_t *fault_json(const struct run *run, size_t index)
{
    const struct fault *fault = &run->history.faults[index];
    const struct impact *impact = &fault->impact;
    enum effect effect = fault_effect(run, fault);
    size_t most = 1 + VICTIMS_MAX / run->history.count / 2;
    json_t *item = json_pack("{sI}", "number", (json_int_t)index + 1);

    json_object_update(item, fault->record);
    json_object_del(item, "state");
    field_set_number(item, "start", fault->start);
    field_set_number(item, "end", fault->end);
    json_object_set_new(item, "restored", json_boolean(fault->restored));
    field_set_text(item, "effect", effect_name(effect));
    field_set_number(item, "detect", impact->detect);
    field_set_number(item, "recovery", recovery_of(fault, effect));
    if (impact->before > 0) {
        field_set_number(item, "throughput_before", round(impact->before));
        field_set_number(item, "throughput_after", round(impact->after));
        field_set_number(item, "throughput_ratio", impact->after / impact->before);
    }
    field_set_number(item, "affected", (double)impact->affected);
    json_object_set_new(item, "connections", victims_json(&impact->connections, most, false));
    json_object_set_new(item, "paths", victims_json(&impact->paths, most, true));
    return item;
}

static int compare_numbers(const void *left, const void *right)
{
    const double *a = left, *b = right;

    return (*a > *b) - (*a < *b);
}

static void add_recovery_totals(const struct run *run, json_t *totals)
{
    double *times = xcalloc(run->history.count, sizeof(*times));
    size_t count = 0;

    for (size_t i = 0; i < run->history.count; i++) {
        const struct fault *fault = &run->history.faults[i];

        times[count] = recovery_of(fault, fault_effect(run, fault));
        count += !isnan(times[count]);
    }
    if (count) {
        qsort(times, count, sizeof(*times), compare_numbers);
        field_set_number(totals, "median_recovery",
                         (times[(count - 1) / 2] + times[count / 2]) / 2);
        field_set_number(totals, "max_recovery", times[count - 1]);
    }
    free(times);
}

static json_t *totals_json(const struct run *run)
{
    struct histogram *latency = xcalloc(1, sizeof(*latency));
    json_t *totals = json_object();
    double ops = 0, bytes = 0, throughput = NAN;

    for (size_t i = 0; i < run->count; i++) {
        const struct process *client = &run->processes[i];

        if (client->role != ROLE_CLIENT)
            continue;
        ops += client->ops;
        bytes += client->bytes;
        histogram_merge(latency, &client->latency);
        /* Outside faults, so that runs with more and with fewer of them compare. */
        if (client->healthy_seconds > 0)
            throughput = fmax(0, throughput) + client->healthy_bytes / client->healthy_seconds;
    }
    field_set_number(totals, "clients", (double)run->clients);
    field_set_number(totals, "servers", (double)(run->count - run->clients));
    field_set_number(totals, "ops", ops);
    field_set_number(totals, "bytes", round(bytes));
    field_set_number(totals, "throughput", round(throughput));
    if (latency->count) {
        field_set_number(totals, "p50_ns", (double)histogram_percentile(latency, 50));
        field_set_number(totals, "p99_ns", (double)histogram_percentile(latency, 99));
        field_set_number(totals, "p999_ns", (double)histogram_percentile(latency, 99.9));
        field_set_number(totals, "max_ns", (double)latency->max);
    }
    add_recovery_totals(run, totals);
    free(latency);
    return totals;
}

static json_t *finding_json(const struct run *run, const struct finding *finding)
{
    char *context = history_context(&run->history, finding->place.time);
    json_t *item = json_pack("{ss ss}", "check", check_name(finding->check), "outcome",
                             check_fails(finding->check) ? "fail" : "inconclusive");

    field_set_text(item, "message", finding->message);
    field_set_text(item, "file", finding->place.file);
    if (finding->place.line)
        field_set_number(item, "line", (double)finding->place.line);
    field_set_number(item, "t", finding->place.time);
    if (check_fails(finding->check))
        field_set_text(item, "context", context);
    field_set_number(item, "count", (double)finding->count);
    field_set_number(item, "files", (double)finding->files);
    if (finding->detail.count)
        json_object_set_new(item, "detail", texts_to_json(finding->detail.items));
    free(context);
    return item;
}

static json_t *process_json(const struct process *process)
{
    json_t *item = json_object();

    field_set_text(item, "log", process->name);
    field_set_text(item, "role", role_names[process->role]);
    field_set_text(item, "ucx_version", process->ucx_version);
    field_set_text(item, "command_line", process->command_line);
    field_set_number(item, "ops", process->ops);
    field_set_number(item, "bytes", round(process->bytes));
    field_set_number(item, "rss_first", process->rss_first);
    field_set_number(item, "rss_last", process->rss_last);
    field_set_number(item, "fds_first", process->fds_first);
    field_set_number(item, "fds_last", process->fds_last);
    return item;
}

static json_t *allow_list_json(const struct run *run)
{
    json_t *entries = json_array();

    for (size_t i = 0; i < run->allow->count; i++) {
        const struct allow_entry *entry = &run->allow->entries[i];
        json_t *item = json_object();

        field_set_text(item, "id", entry->id);
        field_set_text(item, "file", entry->file);
        field_set_text(item, "reason", entry->reason);
        field_set_text(item, "issue", entry->issue);
        field_set_number(item, "hits", (double)run->hits[i]);
        field_set_text(item, "state",
                       entry->expired ? "expired"
                       : run->hits[i] ? "used"
                                      : "unused");
        json_array_append_new(entries, item);
    }
    return json_pack("{so so}", "files", texts_to_json(run->allow->files.items), "entries",
                     entries);
}

static void set_name(json_t *verdict, const struct run *run)
{
    const struct settings *settings = run->settings;
    char *path = realpath(settings->dir ? settings->dir : settings->files.items[0], NULL);

    field_set_text(verdict, "name", "io_demo");
    field_set_text(verdict, "name", path ? basename(path) : NULL);
    field_set_text(verdict, "name", field_text(run->manifest, "name"));
    field_set_text(verdict, "name", settings->name);
    free(path);
}

static void set_outcome(json_t *verdict, const struct run *run, const json_t *totals)
{
    size_t faults = 0;
    char *reason;

    if (run->findings.count) {
        verdict_set(verdict,
                    check_fails(run->findings.items->check) ? EXIT_FAIL : EXIT_INCONCLUSIVE);
        field_set_text(verdict, "reason", run->findings.items->message);
        return;
    }
    for (size_t i = 0; i < run->history.count; i++)
        faults += fault_effect(run, &run->history.faults[i]) > EFFECT_MISSED;

    double slowest = field_number(totals, "max_recovery");

    if (!run->clients)
        reason = xstrdup("no unexcused error");
    else if (!faults)
        reason = xstrdup("data kept moving, with no unexcused error");
    else
        reason =
            xasprintf("data kept moving through %zu fault%s%s%s", faults, faults > 1 ? "s" : "",
                      isnan(slowest) ? "" : "; the slowest recovery took ",
                      isnan(slowest) ? "" : figure_seconds(slowest).text);
    verdict_set(verdict, EXIT_PASS);
    field_set_text(verdict, "reason", reason);
    free(reason);
}

json_t *verdict_build(struct run *run, const json_t *baseline, char *const argv[])
{
    json_t *verdict = json_pack("{si ss}", "v", VERDICT_VERSION, "version", IODEMO_VERSION);
    json_t *totals = totals_json(run);
    json_t *comparison = baseline ? baseline_compare(run, totals, baseline) : NULL;
    json_t *findings = json_array(), *faults = json_array(), *processes = json_array();

    findings_sort(&run->findings);
    for (size_t i = 0; i < run->findings.count; i++)
        json_array_append_new(findings, finding_json(run, &run->findings.items[i]));
    for (size_t i = 0; i < run->history.count; i++)
        json_array_append_new(faults, fault_json(run, i));
    for (size_t i = 0; i < run->count; i++)
        json_array_append_new(processes, process_json(&run->processes[i]));

    set_name(verdict, run);
    set_outcome(verdict, run, totals);
    field_set_number(verdict, "started", run->start);
    field_set_number(verdict, "seconds", run->end - run->start);
    json_object_set_new(verdict, "totals", totals);
    json_object_set_new(verdict, "findings", findings);
    json_object_set_new(verdict, "faults", faults);
    json_object_set_new(verdict, "processes", processes);
    json_object_set_new(verdict, "allow_list", allow_list_json(run));
    if (comparison)
        json_object_set_new(verdict, "baseline", comparison);
    json_object_set_new(verdict, "notes", texts_to_json(run->notes.items));
    if (json_is_array(json_object_get(run->manifest, "command")))
        json_object_set(verdict, "command", json_object_get(run->manifest, "command"));
    json_object_set_new(verdict, "analyzer_command", texts_to_json(argv));
    return verdict;
}
