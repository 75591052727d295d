/* The client: keeps its channels' windows full of the workload's operations. */
#include "common/base/clock.h"
#include "iodemo/ops/driver.h"
#include "iodemo/roles/channel_watch.h"
#include "iodemo/roles/client_handshake.h"
#include "iodemo/roles/client_report.h"
#include "iodemo/roles/roles.h"

/* From this size, starting an operation takes time worth a clock read. */
#define SLOW_TO_START 8192

struct client {
    struct worker_loop loop;
    struct channel_set set;
    struct workload workload;
    uint64_t succeeded, in_flight;
    uint32_t last_sn;
    uint64_t schedule_start; /* under --rate */
    double schedule_offset;  /* of the next intended start, in ns */
    uint64_t awaited;        /* the last such start that had nothing to wait for but its time */
};

static struct client *client_of(struct worker *worker)
{
    return container_of(worker, struct client, loop.worker);
}

static void on_completed(struct io *io)
{
    struct worker *worker = io->conn->worker;
    struct client *client = client_of(worker);

    worker->poller.now = clock_mono_ns();
    client->succeeded++;
    client->in_flight--;
    histogram_add(&worker->stats.latency[io->kind], worker->poller.now - io->intended);
    account_success(io);
    channel_on_completed(io->conn->owner, io);
}

static void start_operation(struct client *client, struct channel *channel, uint64_t intended)
{
    struct operation operation = workload_next(&client->workload);
    struct conn *conn = channel->conn;
    struct wire_header request = {.id = conn->id, .size = operation.size, .sn = ++client->last_sn};
    struct io *io = driver_new_io(conn, operation.kind, &request);

    io->then = on_completed;
    io->intended = intended;
    client->in_flight++;
    channel_on_started(channel, io, intended == client->awaited ? intended : io->started);
    account_start(io);
    op_drivers[operation.kind]->start(io);
    io_release(io);
    if (operation.size >= SLOW_TO_START)
        client->loop.worker.poller.now = clock_mono_ns();
}

/* Fills the windows. An operation that fails is made up for, so -i counts successes. */
static uint64_t step(struct worker_loop *loop)
{
    struct worker *worker = &loop->worker;
    struct client *client = client_of(worker);
    const struct settings *settings = worker->settings;

    if (client->set.may_connect)
        channel_set_connect_queued(&client->set);
    if (client->succeeded >= settings->iterations)
        loop_stop(loop, STATUS_OK, EXIT_PASS);

    for (struct dispatch_lane *lane;
         (lane = dispatch_next(&client->set.dispatch)) &&
         client->succeeded + client->in_flight < settings->iterations;) {
        struct channel *channel = container_of(lane, struct channel, lane);
        uint64_t intended = worker->poller.now;

        if (!conn_is_live(channel->conn))
            break;
        if (settings->workload.rate > 0) {
            if (!client->schedule_start)
                client->schedule_start = intended;
            intended = client->schedule_start + (uint64_t)client->schedule_offset;
            if (intended > worker->poller.now) {
                client->awaited = intended;
                return intended;
            }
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
        protocol_violation(conn, NULL, "unrequested reply",
                           "\"%s\" for sn %u, which is not outstanding: a duplicate, or never "
                           "asked for",
                           wire_op_name(header->op), header->sn);
        return;
    }

    const struct op_driver *driver = op_drivers[io->kind];

    if (header->op != driver->reply || header->size != api_reply_size(io))
        protocol_violation(conn, io, "bad reply", "the reply is \"%s\" for %lu bytes",
                           wire_op_name(header->op), header->size);
    if (driver->take_reply)
        driver->take_reply(io, reply);
    io_release(io);
}

static void on_message(struct conn *conn, struct incoming *message)
{
    unsigned op = message->header.op;

    /* Active messages have no order, so a notice may overtake the end of the handshake. */
    if (conn->extended && op == WIRE_LEAVING && conn->state == CONN_HANDSHAKE)
        conn_close(conn, CLOSE_GOODBYE);
    else if (conn->extended && op == WIRE_LEAVING)
        channel_leave(conn->owner, CLOSE_GOODBYE);
    else if (conn->state == CONN_HANDSHAKE)
        client_handshake_on_reply(conn, message);
    else if (conn->said_goodbye && op == WIRE_GOODBYE_DONE)
        channel_on_goodbye_done(conn->owner, message->header.size);
    else if (conn->pinging && op == WIRE_PONG)
        account_on_pong(conn);
    else
        on_reply(conn, message);
}

static void on_ended(struct conn *conn)
{
    client_of(conn->worker)->in_flight -= conn->in_flight;
    channel_on_ended(conn->owner);
}

static void tick(struct worker_loop *loop)
{
    struct channel_set *set = &client_of(&loop->worker)->set;

    for (size_t i = 0; i < set->count; i++)
        channel_tick(&set->channels[i]);
}

static void on_stop(struct worker_loop *loop)
{
    struct channel_set *set = &client_of(&loop->worker)->set;

    for (size_t i = 0; i < set->count; i++)
        channel_leave(&set->channels[i], CLOSE_END_OF_RUN);
}

static json_t *report(struct worker_loop *loop, double seconds)
{
    account_end_interval(&loop->worker);
    return client_report(&client_of(&loop->worker)->set, seconds);
}

int client_run(struct demo_process *process)
{
    static const struct role_ops role = {
        .conn.on_endpoint = client_handshake_start,
        .conn.on_stream_id = client_handshake_on_stream_id,
        .conn.on_message = on_message,
        .conn.on_ended = on_ended,
        .tick_seconds = 0.05,
        .step = step,
        .tick = tick,
        .on_stop = on_stop,
        .report = report,
    };
    const struct settings *settings = process->settings;
    struct client client = {.workload = workload_start(&settings->workload, settings->seed.value)};

    channel_set_open(&client.set, &client.loop, settings);
    loop_run(&client.loop, process, &role);
    if (!client.succeeded)
        log_error("no operation has completed");
    if (!channel_set_is_whole(&client.set) || !client.succeeded)
        process_fail(process);

    int code = loop_conclude(&client.loop);

    channel_set_free(&client.set);
    return code;
}
