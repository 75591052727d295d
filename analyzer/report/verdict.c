#include "analyzer/report/verdict.h"

#include "analyzer/checks/baseline.h"
#include "analyzer/checks/claims.h"
#include "analyzer/report/attachments.h"
#include "analyzer/report/under_test.h"
#include "analyzer/report/worst.h"

/* In a long run each fault lists fewer connections, so that all together stay below this. */
#define VICTIMS_MAX (2 * IMPACT_DETAILED)

static const char *const verdict_names[] = {
    [EXIT_PASS] = "pass", [EXIT_FAIL] = "fail", [EXIT_INCONCLUSIVE] = "inconclusive"};

void verdict_set(json_t *verdict, enum exit_code code)
{
    field_set_text(verdict, "verdict", verdict_names[code]);
    field_set_number(verdict, "exit", code);
}

enum exit_code verdict_exit(const json_t *verdict)
{
    if (field_is(verdict, "verdict", verdict_names[EXIT_PASS]))
        return EXIT_PASS;
    return field_is(verdict, "verdict", verdict_names[EXIT_FAIL]) ? EXIT_FAIL : EXIT_INCONCLUSIVE;
}

static enum exit_code outcome_of(const struct finding *finding)
{
    return checks[finding->check].inconclusive ? EXIT_INCONCLUSIVE : EXIT_FAIL;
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
            field_set_number(item, "deadline", victim->deadline);
            field_set_number(item, "recovery", victim->recovery);
        }
        json_array_append_new(list, item);
    }
    return list;
}

static bool is_pending(const struct run *run, const struct fault *fault)
{
    return run->manifest->provisional &&
           (fault_is_open(fault) || fault_effect(run, fault) == EFFECT_NOT_RECOVERED ||
            fault->start > run->end);
}

static json_t *fault_json(const struct run *run, size_t index)
{
    const struct fault *fault = &run->history.faults[index];
    const struct impact *impact = &fault->impact;
    size_t most = 1 + VICTIMS_MAX / run->history.count / 2;
    json_t *item = json_pack("{sI}", "number", (json_int_t)index + 1);

    json_object_update_new(item, json_loads(fault->shown, 0, NULL));
    field_set_number(item, "start", fault->start);
    field_set_number(item, "end", fault->end);
    json_object_set_new(item, "restored", json_boolean(fault->restored));
    field_set_text(item, "effect",
                   is_pending(run, fault) ? "under way" : effect_names[fault_effect(run, fault)]);
    field_set_text(item, "expect", fault_expect_names[fault->record.expect]);
    json_object_set_new(item, "reach_known", json_boolean(fault->reach.known));
    field_set_number(item, "detect", impact->detect);
    field_set_number(item, "deadline", impact->deadline);
    field_set_number(item, "stopped", impact->stopped);
    field_set_number(item, "recovery", fault_recovery(run, fault));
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

static json_t *worst_faults(const struct run *run)
{
    const struct history *history = &run->history;
    AUTO_FREE double *harms = xcalloc(history->count, sizeof(*harms));
    json_t *faults = json_array();

    for (size_t i = 0; i < history->count; i++) {
        const struct fault *fault = &history->faults[i];

        harms[i] = fault->impact.unrecovered || *fault->record.error
                       ? INFINITY
                       : fmax(0, fault->impact.recovery);
    }

    AUTO_FREE size_t *picks = worst_pick(harms, history->count, VERDICT_FAULTS_HELD);

    for (size_t i = 0; i < history->count && i < VERDICT_FAULTS_HELD; i++)
        json_array_append_new(faults, fault_json(run, picks[i]));
    return faults;
}

static json_t *finding_json(const struct run *run, const struct finding *finding)
{
    AUTO_FREE char *context = history_context(&run->history, finding->place.time);
    json_t *item = json_pack("{ss ss}", "check", checks[finding->check].name, "outcome",
                             verdict_names[outcome_of(finding)]);

    field_set_text(item, "message", finding->message);
    field_set_text(item, "file", finding->place.file);
    if (finding->place.line)
        field_set_number(item, "line", (double)finding->place.line);
    field_set_number(item, "t", finding->place.time);
    if (outcome_of(finding) == EXIT_FAIL)
        field_set_text(item, "context", context);
    field_set_number(item, "count", (double)finding->count);
    field_set_number(item, "files", (double)finding->files);
    if (finding->follows)
        field_set_number(item, "follows", (double)finding->follows);
    if (finding->detail.count)
        json_object_set_new(item, "detail", texts_to_json(finding->detail.items));
    /* Setting a field to NULL sets nothing. */
    if (finding->check == CHECK_CRASH && !finding->follows)
        json_object_set_new(item, "backtrace", attachments_backtrace(run, finding->place.file));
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
    if (process->resources.last_reading.line) {
        field_set_number(item, "rss_first", process->resources.first.rss);
        field_set_number(item, "rss_last", process->resources.last.rss);
        field_set_number(item, "fds_first", process->resources.first.fds);
        field_set_number(item, "fds_last", process->resources.last.fds);
    }
    return item;
}

static json_t *allow_list_json(const struct allow_list *allow, const uint64_t hits[])
{
    json_t *entries = json_array();

    for (size_t i = 0; i < allow->count; i++) {
        const struct allow_entry *entry = &allow->entries[i];
        json_t *item = json_object();

        field_set_text(item, "id", entry->id);
        field_set_text(item, "file", entry->file);
        field_set_text(item, "reason", entry->reason);
        field_set_text(item, "issue", entry->issue);
        field_set_number(item, "hits", (double)hits[i]);
        field_set_text(item, "state", hits[i] ? "used" : "unused");
        if (entry->expired)
            field_set_text(item, "state", "expired");
        json_array_append_new(entries, item);
    }
    return json_pack("{so so}", "files", texts_to_json(allow->files.items), "entries", entries);
}

static void set_name(json_t *verdict, const struct run *run)
{
    const struct settings *settings = run->settings;
    AUTO_FREE char *path = realpath(settings->dir ? settings->dir : settings->files.items[0], NULL);

    field_set_text(verdict, "name", "io_demo");
    field_set_text(verdict, "name", path ? basename(path) : NULL);
    field_set_text(verdict, "name", run->manifest->name);
    field_set_text(verdict, "name", settings->name);
}

/* What the traffic did, in words that go no further than the evidence. */
static struct error describe_traffic(const struct run *run, const json_t *totals)
{
    double slowest = field_number(totals, "max_recovery"), longest = 0;
    bool timed = true;
    size_t faults = 0;
    struct error through = {""}, text;

    for (const struct process *client = run->processes; client < run->processes + run->count;
         client++) {
        longest = fmax(longest, client->traffic.longest_stop);
        timed = timed && (client->role != ROLE_CLIENT || process_has_records(client));
    }
    for (size_t i = 0; i < run->history.count; i++)
        faults += fault_effect(run, &run->history.faults[i]) > EFFECT_MISSED;
    if (faults)
        error_format(&through, " through %s fault%s", figure_count((double)faults).text,
                     faults > 1 ? "s" : "");
    if (longest > 0)
        error_format(&text, "ran%s, with no I/O on a connection for up to %s", through.text,
                     figure_seconds(longest).text);
    else
        error_format(&text, "%s%s", timed ? "data kept moving" : "no stall was seen", through.text);
    if (longest > 0 && !isnan(slowest))
        error_format(&text, "%s; the slowest recovery took %s", text.text,
                     figure_seconds(slowest).text);
    return text;
}

static struct error pass_reason(const struct run *run, const json_t *totals, const json_t *claims)
{
    bool verified = field_is(json_object_get(claims, claim_names[CLAIM_DATA]), "state",
                             claim_state_names[CLAIM_HELD]);
    const json_t *steadiness = json_object_get(claims, claim_names[CLAIM_STEADINESS]);
    struct error reason = {"no unexcused error; traffic and data not checked"};

    if (run->clients)
        error_format(&reason, "%s; %s I/Os%s", describe_traffic(run, totals).text,
                     figure_count(field_number(totals, "ops")).text,
                     verified ? " verified" : ", data not checked");
    if (json_object_get(json_object_get(steadiness, "numbers"), "short_of_cpu_seconds"))
        error_format(&reason, "%s; speed not checked, as a host was short of CPU", reason.text);
    return reason;
}

/* A page that nothing replaces, as when io_run is killed, must not say PASS. */
static void mark_running(json_t *verdict, const struct findings *findings)
{
    json_object_set_new(verdict, "running", json_true());
    if (findings->count)
        return;
    field_set_text(verdict, "verdict", VERDICT_RUNNING);
    json_object_set_new(verdict, "reason",
                        json_sprintf("no failure so far: %s", field_text(verdict, "reason")));
}

json_t *verdict_build(const struct run *run, const struct findings *findings, char *const argv[])
{
    json_t *verdict = json_pack("{si ss}", "v", VERDICT_VERSION, "version", IODEMO_VERSION);
    json_t *totals = run_totals(run), *claims = claims_judge(run, findings);
    json_t *found = json_array(), *faults = worst_faults(run), *processes = json_array();

    for (size_t i = 0; i < findings->count; i++)
        json_array_append_new(found, finding_json(run, &findings->items[i]));
    for (size_t i = 0; i < run->count; i++)
        json_array_append_new(processes, process_json(&run->processes[i]));

    set_name(verdict, run);
    verdict_set(verdict, findings->count ? outcome_of(findings->items) : EXIT_PASS);
    field_set_text(verdict, "reason",
                   findings->count ? findings->items->message
                                   : pass_reason(run, totals, claims).text);
    field_set_number(verdict, "started", run->start);
    field_set_number(verdict, "seconds", run->end - run->start);
    json_object_update_new(verdict, json_pack("{so so so*}", "ucx", under_test_ucx(run), "claims",
                                              claims, "ledger", under_test_ledger(run)));
    json_object_update_new(
        verdict,
        json_pack("{so so so so so so* so sO* so}", "totals", totals, "findings", found, "faults",
                  faults, "processes", processes, "allow_list",
                  allow_list_json(run->inputs->allow, findings->excused), "baseline",
                  baseline_compare(run), "notes", texts_to_json(findings->notes.items), "command",
                  json_is_array(run->manifest->command) ? run->manifest->command : NULL,
                  "analyzer_command", texts_to_json(argv)));
    json_object_set_new(verdict, "evidence", attachments_list(run));
    if (run->manifest->provisional)
        mark_running(verdict, findings);
    return verdict;
}

void verdict_dump(FILE *out, const json_t *verdict, const struct run *run)
{
    json_auto_t *rest = json_copy((json_t *)verdict);
    bool has_all = !run || run->history.count <= VERDICT_FAULTS_HELD;

    if (!has_all)
        json_object_del(rest, "faults");

    AUTO_FREE char *text = json_dumps(rest, JSON_INDENT(2) | JSON_REAL_PRECISION(15));

    if (has_all) {
        fprintf(out, "%s\n", text);
        return;
    }
    /* One by one and last, since a week's would not fit in memory as JSON values. */
    fprintf(out, "%.*s,\n  \"faults\": [", (int)(strlen(text) - strlen("\n}")), text);
    for (size_t i = 0; i < run->history.count; i++) {
        json_auto_t *fault = fault_json(run, i);

        fputs(i ? ",\n    " : "\n    ", out);
        json_dumpf(fault, out, JSON_COMPACT | JSON_REAL_PRECISION(15));
    }
    fputs("\n  ]\n}\n", out);
}
