#include "iodemo/process/process.h"

#include "common/base/clock.h"

void process_open(struct demo_process *process, const struct settings *settings)
{
    *process = (struct demo_process){.settings = settings};
    watchdog_start(&process->watchdog, settings);
    log_open(settings->human_time, settings->events);
}

void process_attach(struct demo_process *process, worker_sampler *sample, void *worker)
{
    process->sample = sample;
    process->worker = worker;
    process_start_clock(process);
}

uint64_t process_start_clock(struct demo_process *process)
{
    process->cpu = usage_cpu_times();
    process->started = process->last_report = clock_mono_ns();
    return process->started;
}

static void add_holdings(const struct worker_sample *latest, json_t *fields)
{
    field_set_number(fields, "connections", (double)latest->connections);
    field_set_number(fields, "parked", (double)latest->parked);
    field_set_number(fields, "rss", (double)usage_resident_bytes());
    field_set_number(fields, "rss_buffers", latest->buffers);
    field_set_number(fields, "fds", (double)usage_descriptors());
}

static void add_cpu(struct demo_process *process, double seconds, json_t *fields)
{
    struct cpu_times now = usage_cpu_times();

    /* On a shared core that time is spent waiting, but no work is held up. */
    now.waited -= process->latest.kept_awake;
    json_object_update_new(fields, usage_cpu_fields(&process->cpu, &now, seconds));
    process->cpu = now;
}

static void record(struct demo_process *process, enum record_type type, double seconds,
                   json_t *counters, json_t *extra)
{
    json_t *fields = json_pack("{sf}", "seconds", seconds);

    json_object_update_new(fields, counters);
    if (extra)
        json_object_update_new(fields, extra);
    if (process->settings->events)
        add_holdings(&process->latest, fields);
    if (process->settings->events && type == RECORD_INTERVAL)
        add_cpu(process, seconds, fields);
    log_record(type, fields);
}

void process_report(struct demo_process *process)
{
    uint64_t now = clock_mono_ns();
    double seconds = (double)(now - process->last_report) / 1e9;

    process->last_report = now;
    process->latest = process->sample(process->worker, seconds);
    record(process, RECORD_INTERVAL, seconds,
           stats_end_interval(process->latest.stats, &process->total), process->latest.fields);
}

static void print_kind(const struct stats *total, enum op_kind kind, double seconds)
{
    const struct histogram *latency = &total->latency[kind];
    double mib = (double)total->done.bytes[kind] / MIB;
    char percentiles[160] = "";

    if (latency->count)
        snprintf(percentiles, sizeof(percentiles),
                 ", latency p50 %.1f p99 %.1f p99.9 %.1f max %.1f us",
                 (double)histogram_percentile(latency, 50) / 1e3,
                 (double)histogram_percentile(latency, 99) / 1e3,
                 (double)histogram_percentile(latency, 99.9) / 1e3, (double)latency->max / 1e3);
    log_demo("summary: %lu %ss, %.1f MiB, %.1f MiB/s%s", total->done.ops[kind], op_kind_names[kind],
             mib, mib / seconds, percentiles);
}

static void summarise(struct demo_process *process)
{
    const struct stats *total = &process->total;
    const char *status = exit_status_names[process->status];

    process_report(process);
    if (process->code == EXIT_PASS && log_is_incomplete())
        process->code = EXIT_INCONCLUSIVE;

    double seconds = (double)(process->last_report - process->started) / 1e9;
    uint64_t succeeded = tally_ops(&total->done);

    for (int kind = 0; kind < OP_KINDS; kind++)
        print_kind(total, kind, seconds);
    log_demo("summary: %lu submitted, %lu succeeded, %lu unfinished, %lu parked, in %.3f s",
             total->submitted, succeeded, total->submitted - succeeded, process->latest.parked,
             seconds);
    log_demo("%s exit with status '%s'",
             settings_is_client(process->settings) ? "Client" : "Server", status);
    record(process, RECORD_SUMMARY, seconds, stats_to_json(total, total),
           json_pack("{ss si}", "status", status, "exit", process->code));
}

void process_stop(struct demo_process *process, enum exit_status status, enum exit_code code)
{
    process->status = status;
    process->code = code;
    process->watchdog.stopping = true;
}

void process_fail(struct demo_process *process)
{
    process->code = EXIT_FAIL;
}

int process_conclude(struct demo_process *process)
{
    summarise(process);
    process->watchdog.leaving_code = process->code;
    watchdog_feed(&process->watchdog.heartbeat);
    return process->code;
}

void process_abort(struct demo_process *process, enum exit_status status, enum exit_code code)
{
    process->status = status;
    process->code = code;
    summarise(process);
    if (code == EXIT_CORRUPTION && process->settings->abort_on_corruption)
        abort();
    _exit(process->code);
}
