#include <stdio.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/random.h"
#include "common/options/units.h"
#include "iodemo/ops/inbox.h"
#include "iodemo/process/log.h"
#include "iodemo/roles/client.h"

#define MOST_CONNECTING 64 /* to one server, whose backlog and whose time are limited */
#define FEW_OPERATIONS 100

static void record(const struct channel *channel, const char *event, json_t *fields)
{
    conn_record(channel->server->spec->address.text, channel->index, event, fields);
}

static double wall_time_of(uint64_t mono_ns)
{
    return clock_wall() - (double)(clock_mono_ns() - mono_ns) / 1e9;
}

static void on_connected(struct conn *conn)
{
    struct client *client = client_of(conn->worker);
    struct channel *channel = channel_of(conn);
    json_t *fields = conn_establish(conn);
    double lifetime =
        conn->worker->settings->churn * (0.5 + random_fraction(&client->churn_random));

    log_demo("Connected to server [%lu] %s after %lu attempts", channel->index, conn->peer.text,
             channel->attempts);
    json_object_set_new(fields, "attempts", json_integer((json_int_t)channel->attempts));
    record(channel, "connected", fields);
    channel->state = CHANNEL_UP;
    channel->attempts = 0;
    channel->lost = channel->reported_timeout = false;
    channel->last_progress = conn->worker->poller.now;
    channel->due = channel->last_progress + seconds_to_ns(lifetime);
    channel->server->last_answer = channel->last_progress;
    channel->server->connecting--;
    client->may_connect = true;
    dispatch_set_open(&client->dispatch, &channel->lane, true);
    if (conn->worker->stopped)
        channel_leave(client, channel, "end of run");
}

static void connect_channel(struct client *client, struct channel *channel)
{
    struct conn *conn = conn_new(&client->worker, &channel->server->spec->address);

    conn->number = channel->index;
    channel->conn = conn;
    channel->state = CHANNEL_CONNECTING;
    channel->attempts++;
    channel->submitted[0] = channel->submitted[1] = 0;
    channel->server->connecting++;
    channel->handshake.done = on_connected;
    conn->handshake = &channel->handshake;
    conn_dial(conn, settings_source(client->worker.settings, channel->index));
}

void channel_connect_queued(struct client *client)
{
    /* UCX pairs endpoints made from worker addresses by their order. */
    unsigned most = client->worker.settings->wireup == WIREUP_ADDRESS ? 1 : MOST_CONNECTING;

    client->may_connect = false;
    for (size_t i = 0; i < client->worker.settings->server_count && !client->worker.stopped; i++) {
        struct remote_server *server = &client->servers[i];

        for (struct channel *channel;
             server->connecting < most && (channel = TAILQ_FIRST(&server->queued));) {
            TAILQ_REMOVE(&server->queued, channel, link);
            connect_channel(client, channel);
        }
    }
}

static void enqueue(struct client *client, struct channel *channel)
{
    channel->state = CHANNEL_QUEUED;
    TAILQ_INSERT_TAIL(&channel->server->queued, channel, link);
    client->may_connect = true;
}

static const char *describe(const struct channel *channel, char *text, size_t size)
{
    const struct conn *conn = channel->conn;

    snprintf(text, size, "%s read %lu/%lu write %lu/%lu", conn->name, conn->done.ops[1],
             channel->submitted[1], conn->done.ops[0], channel->submitted[0]);
    return text;
}

static void on_attempt_failed(struct client *client, struct channel *channel, const char *reason)
{
    struct worker *worker = &client->worker;
    const struct settings *settings = worker->settings;
    char limit[24] = "";

    if (settings->retries != UNITS_ENDLESS)
        snprintf(limit, sizeof(limit), "/%lu", settings->retries);
    log_demo("Connect to server [%lu] %s failed (retry %lu%s)", channel->index,
             channel->server->spec->address.text, channel->attempts, limit);
    record(channel, "connect_failed",
           json_pack("{ss sI}", "reason", reason, "attempts", (json_int_t)channel->attempts));
    if (channel->attempts >= settings->retries)
        worker_stop(worker, "connection retries exceeded", EXIT_FAIL);
    else if (!worker->stopped && TAILQ_EMPTY(&worker->live) && TAILQ_EMPTY(&worker->ending))
        log_demo("All remote servers are down, reconnecting in %g seconds",
                 settings->retry_interval);
}

void channel_on_ended(struct conn *conn)
{
    struct client *client = client_of(conn->worker);
    struct channel *channel = channel_of(conn);
    bool at_end = !strcmp(conn->reason, "end of run");
    char text[256];

    log_demo("disconnecting %s due to \"%s\"", describe(channel, text, sizeof(text)),
             at_end ? "End of the Client run" : conn->reason);
    channel->server->connecting -= channel->state == CHANNEL_CONNECTING;
    channel->conn = NULL;
    channel->state = CHANNEL_DOWN;
    channel->moving = false;
    channel->lost |= !conn->deliberate;
    channel->due = conn->worker->poller.now + seconds_to_ns(conn->worker->settings->retry_interval);
    client->may_connect = true;
    dispatch_dropped(&client->dispatch, &channel->lane);

    if (conn->was_established && conn->deliberate)
        record(channel, "closed", json_pack("{ss}", "reason", conn->reason));
    else if (conn->was_established)
        record(channel, "failed",
               json_pack("{ss sf}", "reason", conn->reason, "since",
                         wall_time_of(channel->last_progress)));
    else if (!conn->deliberate)
        on_attempt_failed(client, channel, conn->reason);

    /* Stock's server aborts on a payload above its -d, and waits for ever for other chunks. */
    if (conn->was_established && !conn->deliberate && !conn->extended &&
        tally_ops(&channel->done) < FEW_OPERATIONS)
        log_demo("hint: this server is stock, and failed early. Stock's -k, and its largest -d, "
                 "must match this side's");

    /* At once, unless the server has left or has never served this connection. */
    if (conn->deliberate ? !strcmp(conn->reason, "churn") : tally_ops(&conn->done) > 0)
        enqueue(client, channel);
}

static void stall(struct client *client, struct channel *channel)
{
    channel->moving = false;
    dispatch_stalled(&client->dispatch, &channel->lane);
    record(channel, "stalled", json_pack("{sf}", "since", wall_time_of(channel->last_progress)));
}

void channel_resumed(struct client *client, struct channel *channel)
{
    /* No tick has seen the stall if this process itself was held up. */
    if (!channel->lane.stalled &&
        client->worker.poller.now - channel->last_progress > client->stall_ns)
        stall(client, channel);
    channel->moving = true;
    channel->reported_timeout = false;
    record(channel, "moving", NULL);
}

static void part(struct client *client, struct channel *channel)
{
    /* A duplicate among the last replies would otherwise be thrown away with the connection. */
    if (client->worker.inbox)
        inbox_sweep(client->worker.inbox);
    conn_close(channel->conn, channel->leaving_for);
}

void channel_on_goodbye_done(struct client *client, struct channel *channel)
{
    channel->server->last_answer = client->worker.poller.now;
    part(client, channel);
}

void channel_say_goodbye(struct client *client, struct channel *channel)
{
    struct worker *worker = &client->worker;
    struct conn *conn = channel->conn;

    channel->state = CHANNEL_CLOSING;
    if (!conn->extended) {
        part(client, channel);
        return;
    }
    conn->farewell = channel->leaving_for;
    conn->deadline = worker->poller.now + seconds_to_ns(worker->settings->connect_timeout);
    io_send_notice(conn, WIRE_GOODBYE);
}

void channel_leave(struct client *client, struct channel *channel, const char *reason)
{
    if (channel->state != CHANNEL_UP)
        return;
    channel->state = CHANNEL_LEAVING;
    channel->leaving_for = reason;
    dispatch_set_open(&client->dispatch, &channel->lane, false);
    if (!channel->conn->in_flight)
        channel_say_goodbye(client, channel);
}

static void churn(struct client *client, struct channel *channel)
{
    int mode = client->worker.settings->churn_mode;

    if (mode == CHURN_FORCED || (mode == CHURN_MIXED && random_next(&client->churn_random) & 1))
        conn_close(channel->conn, "churn");
    else
        channel_leave(client, channel, "churn");
}

static void time_out(struct channel *channel)
{
    struct conn *conn = channel->conn;
    char text[256];

    if (!channel->reported_timeout)
        log_demo("timeout waiting for %lu replies on %s", conn->in_flight,
                 describe(channel, text, sizeof(text)));
    channel->reported_timeout = true;
    if (!conn->worker->settings->keep_on_timeout)
        conn_fail(conn, "timeout for replies");
}

/*
 * At the end of the drain: whether the connection has been silent through all of it, and for longer
 * than large payloads or a slow link explain.
 */
static bool has_fallen_silent(const struct client *client, const struct channel *channel)
{
    return channel->lane.stalled && channel->last_progress < client->worker.stopped &&
           client->worker.poller.now - channel->last_progress > 2 * channel->last_duration;
}

/* The same for a connection that churn has left with no operations, between two lives. */
static bool server_has_fallen_silent(const struct client *client, const struct channel *channel)
{
    uint64_t last_answer = channel->server->last_answer;

    return last_answer < client->worker.stopped &&
           client->worker.poller.now - last_answer > client->stall_ns + 2 * channel->last_duration;
}

static void watch_traffic(struct client *client, struct channel *channel)
{
    struct worker *worker = &client->worker;
    const struct io *oldest = io_oldest(channel->conn);
    uint64_t now = worker->poller.now;

    if (channel->conn->in_flight && !channel->lane.stalled &&
        now - channel->last_progress > client->stall_ns)
        stall(client, channel);
    if (oldest && now - oldest->started > channel->conn->timeout_ns) {
        time_out(channel);
    } else if (channel->state == CHANNEL_UP && now >= channel->due) {
        churn(client, channel);
    } else if (channel->state == CHANNEL_LEAVING &&
               worker_stopping_for(worker, WORKER_DRAIN_SHARE)) {
        channel->lost = has_fallen_silent(client, channel);
        channel_say_goodbye(client, channel);
    }
}

void channel_tick(struct client *client, struct channel *channel)
{
    struct worker *worker = &client->worker;
    struct conn *conn = channel->conn;
    uint64_t now = worker->poller.now;

    if (conn && !conn_is_live(conn))
        return;
    if (!conn) {
        if (channel->state == CHANNEL_DOWN && now >= channel->due)
            enqueue(client, channel);
    } else if (channel->state == CHANNEL_CONNECTING) {
        if (worker_stopping_for(worker, WORKER_DRAIN_SHARE)) {
            channel->lost |= channel->last_progress && server_has_fallen_silent(client, channel);
            conn_close(conn, "end of run");
        } else if (now >= conn->deadline) {
            conn_fail_status(conn, NULL, UCS_ERR_TIMED_OUT);
            client_handshake_explain_timeout(conn);
        }
    } else if (channel->state == CHANNEL_CLOSING) {
        bool ending = worker_stopping_for(worker, WORKER_GOODBYE_SHARE);

        if (ending && !strcmp(channel->leaving_for, "churn"))
            channel->lost |= server_has_fallen_silent(client, channel);
        if (ending || now >= conn->deadline)
            conn_close(conn, channel->leaving_for);
    } else {
        watch_traffic(client, channel);
    }
}
