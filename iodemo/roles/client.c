#include "iodemo/roles/client.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/base/clock.h"
#include "iodemo/memory/corruption.h"
#include "iodemo/ops/api.h"
#include "iodemo/process/log.h"

/* From this size, starting an operation takes time worth a clock read. */
#define SLOW_TO_START 8192

static void on_completed(struct io *io)
{
    struct conn *conn = io->conn;
    struct worker *worker = conn->worker;
    struct client *client = client_of(worker);
    struct channel *channel = channel_of(conn);
    uint64_t now = worker->poller.now = clock_mono_ns(), latency = now - io->intended;

    io_note_success(io);
    conn->in_flight--;
    conn->done.ops[io->is_read]++;
    tally_add(&channel->done, io->is_read, io->size);
    tally_add(&worker->stats.total.done, io->is_read, io->size);
    histogram_add(&worker->stats.latency[io->is_read], latency);
    channel->latency_sum[io->is_read] += latency;
    channel->latency_max[io->is_read] = MAX(channel->latency_max[io->is_read], latency);

    if (!channel->moving || now - channel->last_progress > client->stall_ns)
        channel_resumed(client, channel);
    channel->last_progress = channel->server->last_answer = now;
    channel->last_duration = now - io->started;
    dispatch_completed(&client->dispatch, &channel->lane);
    if (channel->state == CHANNEL_LEAVING && !conn->in_flight)
        channel_say_goodbye(client, channel);
}

static void start_operation(struct client *client, struct channel *channel, uint64_t intended)
{
    struct worker *worker = &client->worker;
    struct operation operation = workload_next(&client->workload);
    enum wire_op op = operation.is_read ? WIRE_READ : WIRE_WRITE;
    struct conn *conn = channel->conn;
    struct io *io = io_new(conn, on_completed);

    io->is_read = operation.is_read;
    io->size = operation.size;
    io->sn = ++client->last_sn;
    io->client_id = conn->id;
    io->intended = intended;
    if (!conn->in_flight++)
        channel->last_progress = worker->poller.now;
    channel->submitted[io->is_read]++;
    worker->stats.total.submitted++;
    dispatch_started(&client->dispatch, &channel->lane);
    if (worker->settings->verbose)
        log_line(conn->name, "%s sn %u size %lu", wire_op_name(op), io->sn, io->size);

    io_set_control(io, conn->id, op, io->size, conn->control_size);
    io_expect_reply(io);
    io_send(io);
    io_release(io);
    if (operation.size >= SLOW_TO_START)
        worker->poller.now = clock_mono_ns();
}

/* Fills the windows. An operation that fails is made up for, so -i counts successes. */
static uint64_t step(struct worker *worker)
{
    struct client *client = client_of(worker);
    const struct settings *settings = worker->settings;
    const struct counters *total = &worker->stats.total;

    if (client->may_connect)
        channel_connect_queued(client);
    if (tally_ops(&total->done) >= settings->iterations)
        worker_stop(worker, "OK", EXIT_PASS);

    for (struct dispatch_lane *lane; (lane = dispatch_next(&client->dispatch)) &&
                                     total->submitted - total->failed < settings->iterations;) {
        struct channel *channel = container_of(lane, struct channel, lane);
        uint64_t intended = worker->poller.now;

        if (!conn_is_live(channel->conn))
            break;
        if (settings->workload.rate > 0) {
            if (!client->schedule_start)
                client->schedule_start = intended;
            intended = client->schedule_start + (uint64_t)client->schedule_offset;
            if (intended > worker->poller.now)
                return intended;
            client->schedule_offset += workload_gap(&client->workload);
        }
        start_operation(client, channel, intended);
    }
    return FOREVER_NS;
}

static void on_reply(struct conn *conn, struct incoming *reply)
{
    const struct wire_header *header = &reply->header;
    struct io *io = io_take_reply(conn, header->sn);

    if (!io) {
        corruption_of_protocol(conn, NULL, "unrequested reply",
                               "\"%s\" for sn %u, which is not outstanding: a duplicate, or never "
                               "asked for",
                               wire_op_name(header->op), header->sn);
        return;
    }
    if (header->op != (io->is_read ? WIRE_READ_DONE : WIRE_WRITE_DONE) ||
        header->size != (io->is_read && conn->api == &api_tag ? 0 : io->size))
        corruption_of_protocol(conn, io, "bad reply", "the reply is \"%s\" for %lu bytes",
                               wire_op_name(header->op), header->size);
    if (io->is_read)
        conn->api->receive(io, reply);
    io_release(io);
}

static void on_message(struct conn *conn, struct incoming *message)
{
    struct channel *channel = channel_of(conn);
    unsigned op = message->header.op;

    /* Active messages have no order, so a notice may overtake the end of the handshake. */
    if (conn->extended && op == WIRE_LEAVING && conn->state == CONN_HANDSHAKE)
        conn_close(conn, "goodbye");
    else if (conn->extended && op == WIRE_LEAVING)
        channel_leave(client_of(conn->worker), channel, "goodbye");
    else if (conn->state == CONN_HANDSHAKE)
        client_handshake_on_reply(conn, message);
    else if (conn->farewell && op == WIRE_GOODBYE_DONE)
        channel_on_goodbye_done(client_of(conn->worker), channel);
    else
        on_reply(conn, message);
}

static void tick(struct worker *worker)
{
    struct client *client = client_of(worker);

    for (size_t i = 0; i < worker->settings->connection_count; i++)
        channel_tick(client, &client->channels[i]);
}

static void on_stop(struct worker *worker)
{
    struct client *client = client_of(worker);

    for (size_t i = 0; i < worker->settings->connection_count; i++)
        channel_leave(client, &client->channels[i], "end of run");
}

/* Says why the run was no success, if it was not. */
static bool has_succeeded(const struct client *client)
{
    const struct settings *settings = client->worker.settings;
    bool succeeded = tally_ops(&client->worker.stats.total.done);

    if (!succeeded)
        log_error("no operation has completed");
    for (size_t i = 0; i < settings->server_count; i++) {
        const struct remote_server *server = &client->servers[i];
        unsigned lost = 0;

        for (unsigned j = 0; j < server->spec->connections; j++)
            lost += server->channels[j].lost;
        if (!server->last_answer)
            log_error("server %s was never reached", server->spec->address.text);
        else if (lost)
            log_error("server %s is lost at the end of the run (%u of %u connections)",
                      server->spec->address.text, lost, server->spec->connections);
        succeeded &= server->last_answer && !lost;
    }
    return succeeded;
}

static void lay_out(struct client *client, const struct settings *settings)
{
    size_t index = 0;

    client->workload = workload_start(&settings->workload, settings->seed.value);
    client->churn_random = settings->seed.value;
    client->stall_ns = seconds_to_ns(settings->stall_time);
    client->servers = xcalloc(settings->server_count, sizeof(*client->servers));
    client->channels = xcalloc(settings->connection_count, sizeof(*client->channels));
    dispatch_init(&client->dispatch, settings->window, settings->conn_window);
    for (size_t i = 0; i < settings->server_count; i++) {
        struct remote_server *server = &client->servers[i];

        *server = (struct remote_server){.spec = &settings->servers[i],
                                         .channels = &client->channels[index]};
        dispatch_init_group(&server->group);
        TAILQ_INIT(&server->queued);
        for (unsigned j = 0; j < server->spec->connections; j++, index++)
            client->channels[index] = (struct channel){{&server->group}, server, .index = index};
    }
}

int client_run(const struct settings *settings)
{
    static const struct role_ops role = {
        .name = "Client",
        .tick_seconds = 0.05,
        .on_endpoint = client_handshake_start,
        .on_stream_id = client_handshake_on_stream_id,
        .on_message = on_message,
        .on_ended = channel_on_ended,
        .step = step,
        .tick = tick,
        .on_stop = on_stop,
        .report = client_report,
    };
    static struct client client;
    uint64_t in_flight = MIN(settings->window, settings->conn_window * settings->connection_count);

    if (buffer_capacity_for(settings->workload.sizes.max) > settings->max_memory / in_flight)
        die(EXIT_USAGE,
            "-w (--window) operations of the largest -d need more than --max-memory, "
            "%lu MiB",
            settings->max_memory >> 20);
    lay_out(&client, settings);
    worker_open(&client.worker, settings, &role);
    worker_run(&client.worker);
    if (!has_succeeded(&client))
        client.worker.code = EXIT_FAIL;

    int code = worker_finish(&client.worker);

    free(client.servers);
    free(client.channels);
    return code;
}
