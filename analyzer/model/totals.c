/* The figures of all clients together. */
#include "analyzer/model/run.h"

static int compare_numbers(const void *left, const void *right)
{
    const double *a = left, *b = right;

    if (*a != *b)
        return *a < *b ? -1 : 1;
    return 0;
}

static void add_recovery_totals(const struct run *run, json_t *totals)
{
    AUTO_FREE double *times = xcalloc(run->history.count, sizeof(*times));
    size_t count = 0;

    for (size_t i = 0; i < run->history.count; i++) {
        times[count] = fault_recovery(run, &run->history.faults[i]);
        if (!isnan(times[count]))
            count++;
    }
    if (count) {
        qsort(times, count, sizeof(*times), compare_numbers);
        field_set_number(totals, "median_recovery",
                         (times[(count - 1) / 2] + times[count / 2]) / 2);
        field_set_number(totals, "max_recovery", times[count - 1]);
    }
}

json_t *run_totals(const struct run *run)
{
    AUTO_FREE struct histogram *latency = xcalloc(1, sizeof(*latency));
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
    field_set_number(totals, "faults", (double)run->history.count);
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
    return totals;
}
