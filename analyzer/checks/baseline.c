#include "analyzer/checks/baseline.h"

#include "analyzer/input/workload.h"

static const struct metric metrics[] = {
    {.key = "throughput", .label = "throughput", .figure = figure_rate, .more_is_better = true},
    {.key = "p50_ns", .label = "median latency", .figure = figure_nanoseconds},
    {.key = "p99_ns", .label = "p99 latency", .figure = figure_nanoseconds},
    {.key = "median_recovery", .label = "median recovery", .figure = figure_seconds, .noise = 0.25},
    {.key = "max_recovery", .label = "slowest recovery", .figure = figure_seconds, .noise = 0.25},
};

const struct metric *metric_named(const char *key)
{
    for (size_t i = 0; i < ARRAY_SIZE(metrics); i++) {
        if (!strcmp(metrics[i].key, key))
            return &metrics[i];
    }
    return NULL;
}

/* The processes of one role, in one of the two runs. */
struct team {
    size_t count;
    json_t *workloads; /* of those whose command line is known */
};

static void join_team(struct team *team, const char *command)
{
    team->count++;
    if (command && *command)
        json_array_append_new(team->workloads, workload_describe(command));
}

static int compare_texts(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

/* The values that a team has for one key, such as "16 and 64"; "" if none tells. */
static char *values_of(const struct team *team, const char *key)
{
    AUTO_STRLIST values = {0};

    FOR_EACH_ITEM(workload, team->workloads) {
        const char *value = field_text(workload, key);

        if (*value && !strlist_contains(&values, value))
            strlist_add(&values, value);
    }
    if (values.count)
        qsort(values.items, values.count, sizeof(*values.items), compare_texts);
    return strlist_join(&values, " and ");
}

static bool teams_differ(const struct team *then, const struct team *now, const char *role,
                         struct error *difference)
{
    const char *key;
    json_t *unused;

    if (then->count != now->count) {
        error_format(difference, "it had %zu %s%s, and this run %zu", then->count, role,
                     then->count == 1 ? "" : "s", now->count);
        return true;
    }
    json_object_foreach(json_array_get(now->workloads, 0), key, unused) {
        AUTO_FREE char *old = values_of(then, key);
        AUTO_FREE char *new = values_of(now, key);

        if (*old && strcmp(old, new) != 0) {
            error_format(difference, "its %ss had %s %s, and this run's have %s", role, key, old,
                         new);
            return true;
        }
    }
    return false;
}

static bool role_differs(const struct run *run, const json_t *processes, enum role role,
                         struct error *difference)
{
    json_auto_t *old = json_array();
    json_auto_t *new = json_array();
    struct team then = {.workloads = old}, now = {.workloads = new};

    FOR_EACH_ITEM(process, processes) {
        if (field_is(process, "role", role_names[role]))
            join_team(&then, field_text(process, "command_line"));
    }
    for (size_t i = 0; i < run->count; i++) {
        if (run->processes[i].role == role)
            join_team(&now, run->processes[i].command_line);
    }
    /* Either may have been judged from the logs of one role alone. */
    return then.count && now.count && teams_differ(&then, &now, role_names[role], difference);
}

bool baseline_differs(const struct run *run, struct error *difference)
{
    const json_t *processes = json_object_get(run->inputs->baseline, "processes");

    return processes && (role_differs(run, processes, ROLE_CLIENT, difference) ||
                         role_differs(run, processes, ROLE_SERVER, difference));
}

json_t *baseline_compare(const struct run *run)
{
    struct error difference;

    if (!run->inputs->baseline)
        return NULL;
    if (baseline_differs(run, &difference))
        return json_array();

    json_t *totals = run_totals(run), *rows = json_array();

    for (size_t i = 0; i < ARRAY_SIZE(metrics); i++) {
        double then =
            field_number(json_object_get(run->inputs->baseline, "totals"), metrics[i].key);
        double now = field_number(totals, metrics[i].key);

        if (isnan(then) || isnan(now))
            continue;

        json_t *row = json_pack("{ss}", "metric", metrics[i].key);

        field_set_number(row, "baseline", then);
        field_set_number(row, "current", now);
        field_set_number(row, "ratio", now / then);
        json_array_append_new(rows, row);
    }
    json_decref(totals);
    return rows;
}
