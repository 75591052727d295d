#include "iodemo/process/process.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/records/records.h"
#include "iodemo/ops/inbox.h"
#include "iodemo/process/log.h"
#include "iodemo/process/usage.h"
#include "iodemo/ucx/ucx.h"
#include "iodemo/verify/vector.h"

#define MIB 1048576.0

void report_spread(struct spread spreads[3], const struct tally *tally, const char *peer)
{
    for (int i = 0; i < 3; i++) {
        struct spread *spread = &spreads[i];
        uint64_t ops = i < 2 ? tally->ops[i] : tally_ops(tally);

        if (!spread->slowest || ops < spread->min) {
            spread->min = ops;
            spread->slowest = peer;
        }
        spread->max = MAX(spread->max, ops);
        spread->total += ops;
        spread->bytes += i < 2 ? tally->bytes[i] : tally->bytes[0] + tally->bytes[1];
    }
}

void report_format(char *text, size_t size, const struct spread spreads[3], double seconds)
{
    const struct spread *read = &spreads[1], *write = &spreads[0];

    snprintf(
        text, size,
        "read %g MBs min:%lu(%s) max:%lu total:%lu | write %g MBs min:%lu(%s) max:%lu total:%lu",
        (double)read->bytes / MIB / seconds, read->min, read->slowest, read->max, read->total,
        (double)write->bytes / MIB / seconds, write->min, write->slowest, write->max, write->total);
}

static json_t *client_fields(const struct settings *settings)
{
    json_t *servers = json_array();

    for (size_t i = 0; i < settings->server_count; i++)
        json_array_append_new(servers,
                              json_pack("{ss si}", "peer", settings->servers[i].address.text,
                                        "connections", settings->servers[i].connections));
    return json_pack("{ss sb sI so}", "api", settings->use_am ? "am" : "tag", "validate",
                     settings->validate, "seed", (json_int_t)settings->seed.value, "servers",
                     servers);
}

void report_start(const struct settings *settings)
{
    bool client = settings_is_client(settings);
    char host[HOST_NAME_MAX + 1] = "";
    struct strlist words = {settings->argv};

    while (words.items[words.count])
        words.count++;
    gethostname(host, sizeof(host));

    char *command = strlist_join(&words, " ");
    json_t *fields =
        json_pack("{ss so si ss ss so so ss ss so* so*}", "role", client ? "client" : "server",
                  "host", text_to_json(host), "pid", getpid(), "version", IODEMO_VERSION,
                  "ucx_version", ucp_get_version_string(), "ucx_path", text_to_json(ucx_path()),
                  "argv", texts_to_json(settings->argv), "memory", memory_names[settings->memory],
                  "vector", vector_best->name, "interval", json_real(settings->report_interval),
                  "stall_time", json_real(settings->stall_time));

    log_demo("Starting io_demo pid %d on %s", getpid(), host);
    log_demo("Command line: %s", command);
    log_demo("UCX library path: %s", ucx_path());
    log_demo("iodemo %s on UCX %s, %s", IODEMO_VERSION, ucp_get_version_string(),
             vector_best->name);
    if (client) {
        log_demo("random seed: %lu", settings->seed.value);
        json_object_update_new(fields, client_fields(settings));
    }
    log_record(RECORD_START, fields);
    free(command);
}

uint64_t report_parked(const struct worker *worker)
{
    return worker->parked + (worker->inbox ? inbox_stuck(worker->inbox) : 0);
}

static void record(const struct worker *worker, enum record_type type, double seconds,
                   json_t *counters, json_t *extra)
{
    json_t *fields = json_pack("{sf}", "seconds", seconds);

    json_object_update_new(fields, counters);
    if (extra)
        json_object_update_new(fields, extra);
    if (log_has_records())
        json_object_update_new(fields, json_pack("{sI sI sI sI}", "connections",
                                                 (json_int_t)worker->established, "parked",
                                                 (json_int_t)report_parked(worker), "rss",
                                                 (json_int_t)usage_resident_bytes(), "fds",
                                                 (json_int_t)usage_descriptors()));
    log_record(type, fields);
}

void report_interval(struct worker *worker)
{
    uint64_t now = clock_mono_ns();
    double seconds = (double)(now - worker->last_report) / 1e9;
    json_t *extra = worker->role->report(worker, seconds);

    worker->last_report = now;
    record(worker, RECORD_INTERVAL, seconds, stats_end_interval(&worker->stats), extra);
}

static void print_kind(const struct stats *stats, bool is_read, double seconds)
{
    const struct histogram *latency = &stats->earlier_latency[is_read];
    const struct tally *done = &stats->total.done;
    char percentiles[160] = "";

    if (latency->count)
        snprintf(percentiles, sizeof(percentiles),
                 ", latency p50 %.1f p99 %.1f p99.9 %.1f max %.1f us",
                 (double)histogram_percentile(latency, 50) / 1e3,
                 (double)histogram_percentile(latency, 99) / 1e3,
                 (double)histogram_percentile(latency, 99.9) / 1e3, (double)latency->max / 1e3);
    log_demo("summary: %lu %s, %.1f MiB, %.1f MiB/s%s", done->ops[is_read],
             is_read ? "reads" : "writes", (double)done->bytes[is_read] / MIB,
             (double)done->bytes[is_read] / MIB / seconds, percentiles);
}

void report_summary(struct worker *worker, const char *status, int code)
{
    const struct stats *stats = &worker->stats;
    double seconds = (double)(worker->last_report - worker->started) / 1e9;

    print_kind(stats, true, seconds);
    print_kind(stats, false, seconds);
    log_demo("summary: %lu submitted, %lu succeeded, %lu unfinished, %lu parked, in %.3f s",
             stats->total.submitted, tally_ops(&stats->total.done),
             stats->total.failed + stats_in_flight(stats), report_parked(worker), seconds);
    log_demo("%s exit with status '%s'", worker->role->name, status);
    record(worker, RECORD_SUMMARY, seconds, stats_summary(stats),
           json_pack("{ss si}", "status", status, "exit", code));
}
