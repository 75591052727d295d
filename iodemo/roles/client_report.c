#include "iodemo/roles/client_report.h"

#include <sys/param.h>

static int put_rates(char *text, const char *name, uint64_t ops, uint64_t bytes,
                     uint64_t latency_sum, uint64_t latency_max, double seconds)
{
    return sprintf(text, "%s %gMBs iops: %.0f max-lat: %gus avg-lat: %gus", name,
                   (double)bytes / MIB / seconds, (double)ops / seconds, (double)latency_max / 1e3,
                   ops ? (double)latency_sum / 1e3 / (double)ops : 0);
}

static void print_connection(const char *name, const struct channel_interval *interval,
                             double seconds)
{
    const struct tally *done = &interval->done;
    char text[160 * (OP_KINDS + 1)], *end = text;
    uint64_t bytes = 0, sum = 0, max = 0;

    for (int kind = 0; kind < OP_KINDS; kind++) {
        end += put_rates(end, op_kind_names[kind], done->ops[kind], done->bytes[kind],
                         interval->latency_sum[kind], interval->latency_max[kind], seconds);
        end = stpcpy(end, " | ");
        bytes += done->bytes[kind];
        sum += interval->latency_sum[kind];
        max = MAX(max, interval->latency_max[kind]);
    }
    put_rates(end, "total", tally_ops(done), bytes, sum, max, seconds);
    log_line(name, "%s", text);
}

/* Adds the server's channels to the spreads and to the stalled, and returns its own figures. */
static json_t *report_server(const struct worker *worker, const struct remote_server *server,
                             double seconds, struct spreads *spreads, json_t *stalled)
{
    const char *peer = server->spec->address.text;
    struct spreads own = {0};

    for (unsigned i = 0; i < server->spec->connections; i++) {
        struct channel *channel = &server->channels[i];
        struct conn *conn = channel->conn;
        bool ended_well = worker->stopped && !channel->lost && server->last_answer;

        if (conn)
            tally_advance(&channel->interval.done, &conn->reported, &conn->done);
        spreads_add(spreads, &channel->interval.done, peer);
        spreads_add(&own, &channel->interval.done, peer);
        if (channel->lane.stalled || (channel->state < CHANNEL_UP && !ended_well))
            json_array_append_new(stalled, json_integer((json_int_t)channel->index));
        if (worker->settings->per_conn_reports && channel->state >= CHANNEL_UP)
            print_connection(conn->name, &channel->interval, seconds);
        channel->interval = (struct channel_interval){0};
    }
    return json_pack("{ss sI sI sI}", "peer", peer, "ops", (json_int_t)own.all.total, "bytes",
                     (json_int_t)own.all.bytes, "min_ops", (json_int_t)own.all.min);
}

json_t *client_report(const struct channel_set *set, double seconds)
{
    const struct worker *worker = &set->loop->worker;
    json_t *peers = json_array(), *stalled = json_array();
    struct histogram latency = {0};
    struct spreads spreads = {0};
    char traffic[SPREADS_TEXT_SIZE], average[48] = "", percentiles[128] = "";

    for (size_t i = 0; i < worker->settings->server_count; i++)
        json_array_append_new(peers,
                              report_server(worker, &set->servers[i], seconds, &spreads, stalled));
    spreads_format(traffic, &spreads, seconds);
    for (int kind = 0; kind < OP_KINDS; kind++)
        histogram_merge(&latency, &worker->stats.latency[kind]);
    if (latency.count && worker->settings->window == 1)
        snprintf(average, sizeof(average), " latency:%gusec",
                 (double)latency.sum / 1e3 / (double)latency.count);
    if (latency.count)
        snprintf(percentiles, sizeof(percentiles),
                 " | p50:%.1fus p99:%.1fus p99.9:%.1fus worst:%.1fus",
                 (double)histogram_percentile(&latency, 50) / 1e3,
                 (double)histogram_percentile(&latency, 99) / 1e3,
                 (double)histogram_percentile(&latency, 99.9) / 1e3, (double)latency.max / 1e3);
    log_demo("total min:%lu max:%lu total:%lu | %sactive:%zu/%zu%s buffers:%zu%s", spreads.all.min,
             spreads.all.max, spreads.all.total, traffic, set->count - json_array_size(stalled),
             set->count, average, worker->pool.taken, percentiles);
    return json_pack("{so so}", "peers", peers, "stalled", stalled);
}
