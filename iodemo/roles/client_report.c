#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "iodemo/process/log.h"
#include "iodemo/process/process.h"
#include "iodemo/roles/client.h"

static const char *rates(char text[128], uint64_t ops, uint64_t bytes, uint64_t latency_sum,
                         uint64_t latency_max, double seconds)
{
    snprintf(text, 128, "%gMBs iops: %.0f max-lat: %gus avg-lat: %gus",
             (double)bytes / 1048576 / seconds, (double)ops / seconds, (double)latency_max / 1e3,
             ops ? (double)latency_sum / 1e3 / (double)ops : 0);
    return text;
}

static void print_connection(const struct channel *channel, const struct tally *done,
                             double seconds)
{
    const uint64_t *sum = channel->latency_sum, *max = channel->latency_max;
    char read[128], write[128], total[128];

    log_line(channel->conn->name, "read %s | write %s | total %s",
             rates(read, done->ops[1], done->bytes[1], sum[1], max[1], seconds),
             rates(write, done->ops[0], done->bytes[0], sum[0], max[0], seconds),
             rates(total, tally_ops(done), done->bytes[0] + done->bytes[1], sum[0] + sum[1],
                   MAX(max[0], max[1]), seconds));
}

/* Adds the server's connections to the spreads and to the stalled, and returns its own figures. */
static json_t *survey(const struct client *client, const struct remote_server *server,
                      double seconds, struct spread spreads[3], json_t *stalled)
{
    const char *peer = server->spec->address.text;
    struct spread own[3] = {0};

    for (unsigned i = 0; i < server->spec->connections; i++) {
        struct channel *channel = &server->channels[i];
        struct tally interval = tally_advance(&channel->reported, &channel->done);
        bool ended_well = client->worker.stopped && !channel->lost && server->last_answer;

        report_spread(spreads, &interval, peer);
        report_spread(own, &interval, peer);
        if (channel->lane.stalled || (channel->state < CHANNEL_UP && !ended_well))
            json_array_append_new(stalled, json_integer((json_int_t)channel->index));
        if (client->worker.settings->per_conn_reports && channel->state >= CHANNEL_UP)
            print_connection(channel, &interval, seconds);
        memset(channel->latency_sum, 0, sizeof(channel->latency_sum));
        memset(channel->latency_max, 0, sizeof(channel->latency_max));
    }
    return json_pack("{ss sI sI sI}", "peer", peer, "ops", (json_int_t)own[2].total, "bytes",
                     (json_int_t)own[2].bytes, "min_ops", (json_int_t)own[2].min);
}

json_t *client_report(struct worker *worker, double seconds)
{
    const struct client *client = client_of(worker);
    const struct settings *settings = worker->settings;
    json_t *peers = json_array(), *stalled = json_array();
    struct histogram latency = worker->stats.latency[0];
    struct spread spreads[3] = {0};
    char traffic[512], average[48] = "", percentiles[128] = "";

    for (size_t i = 0; i < settings->server_count; i++)
        json_array_append_new(peers,
                              survey(client, &client->servers[i], seconds, spreads, stalled));
    report_format(traffic, sizeof(traffic), spreads, seconds);
    histogram_merge(&latency, &worker->stats.latency[1]);
    if (latency.count && settings->window == 1)
        snprintf(average, sizeof(average), " latency:%gusec",
                 (double)latency.sum / 1e3 / (double)latency.count);
    if (latency.count)
        snprintf(percentiles, sizeof(percentiles),
                 " | p50:%.1fus p99:%.1fus p99.9:%.1fus worst:%.1fus",
                 (double)histogram_percentile(&latency, 50) / 1e3,
                 (double)histogram_percentile(&latency, 99) / 1e3,
                 (double)histogram_percentile(&latency, 99.9) / 1e3, (double)latency.max / 1e3);
    log_demo("total min:%lu max:%lu total:%lu | %s | active:%zu/%zu%s buffers:%zu%s",
             spreads[2].min, spreads[2].max, spreads[2].total, traffic,
             settings->connection_count - json_array_size(stalled), settings->connection_count,
             average, worker->pool.taken, percentiles);
    return json_pack("{so so}", "peers", peers, "stalled", stalled);
}
