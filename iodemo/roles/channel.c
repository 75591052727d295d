#include "iodemo/roles/channel.h"

#include <sys/param.h>

#include "common/base/clock.h"
#include "common/base/random.h"
#include "common/options/units.h"
#include "iodemo/connect/address_exchange.h"
#include "iodemo/ops/api.h"

#define MOST_CONNECTING 64 /* to one server, whose backlog and whose time are limited */
#define FEW_OPERATIONS 100

void channel_set_open(struct channel_set *set, struct worker_loop *loop,
                      const struct settings *settings)
{
    *set = (struct channel_set){
        .loop = loop,
        .servers = xcalloc(settings->server_count, sizeof(*set->servers)),
        .channels = xcalloc(settings->connection_count, sizeof(*set->channels)),
        .stall_ns = seconds_to_ns(settings->stall_time),
        .churn_random = settings->seed.value,
    };
    dispatch_init(&set->dispatch, settings->window, settings->conn_window);
    for (size_t i = 0; i < settings->server_count; i++) {
        struct remote_server *server = &set->servers[i];

        server->spec = &settings->servers[i];
        server->channels = &set->channels[set->count];
        dispatch_init_group(&server->group);
        TAILQ_INIT(&server->queued);
        for (unsigned j = 0; j < server->spec->connections; j++)
            server->channels[j] = (struct channel){
                .lane.group = &server->group, .set = set, .server = server, .index = set->count++};
    }
}

void channel_set_free(struct channel_set *set)
{
    free(set->servers);
    free(set->channels);
}

bool channel_set_is_whole(const struct channel_set *set)
{
    bool whole = true;

    for (size_t i = 0; i < set->loop->worker.settings->server_count; i++) {
        const struct remote_server *server = &set->servers[i];
        unsigned lost = 0;

        for (unsigned j = 0; j < server->spec->connections; j++) {
            if (server->channels[j].lost)
                lost++;
        }
        if (!server->last_answer)
            log_error("server %s was never reached", server->spec->address.text);
        else if (lost)
            log_error("server %s is lost at the end of the run (%u of %u connections)",
                      server->spec->address.text, lost, server->spec->connections);
        else
            continue;
        whole = false;
    }
    return whole;
}

static void dial(struct channel *channel, struct worker *worker)
{
    size_t sources = worker->settings->source_texts.count;
    const struct address *source =
        sources ? &worker->settings->sources[channel->index % sources] : NULL;
    struct conn *conn = conn_new(worker, &channel->server->spec->address);

    conn->number = channel->index;
    conn->owner = channel;
    channel->conn = conn;
    channel->state = CHANNEL_CONNECTING;
    channel->attempts++;
    channel->server->connecting++;
    log_line(conn->name, "Connecting to %s", conn->peer.text);
    if (worker->settings->wireup == WIREUP_ADDRESS)
        address_exchange_connect(conn, source);
    else
        conn_dial(conn, source);
}

void channel_set_connect_queued(struct channel_set *set)
{
    struct worker *worker = &set->loop->worker;

    /* UCX pairs endpoints made from worker addresses by their order. */
    unsigned most = worker->settings->wireup == WIREUP_ADDRESS ? 1 : MOST_CONNECTING;

    set->may_connect = false;
    for (size_t i = 0; i < worker->settings->server_count && !worker->stopped; i++) {
        struct remote_server *server = &set->servers[i];

        for (struct channel *channel;
             server->connecting < most && (channel = TAILQ_FIRST(&server->queued));) {
            TAILQ_REMOVE(&server->queued, channel, link);
            dial(channel, worker);
        }
    }
}

void channel_enqueue(struct channel *channel)
{
    channel->state = CHANNEL_QUEUED;
    TAILQ_INSERT_TAIL(&channel->server->queued, channel, link);
    channel->set->may_connect = true;
}

void channel_on_connected(struct channel *channel)
{
    struct conn *conn = channel->conn;
    struct worker *worker = conn->worker;
    json_t *fields = conn_establish(conn, conn->api->name);
    double lifetime =
        worker->settings->churn * (0.5 + random_fraction(&channel->set->churn_random));

    log_demo("Connected to server [%lu] %s after %lu attempts", channel->index, conn->peer.text,
             channel->attempts);
    json_object_set_new(fields, "attempts", json_integer((json_int_t)channel->attempts));
    conn_record(conn, CONN_EVENT_CONNECTED, fields);
    channel->state = CHANNEL_UP;
    channel->has_connected = true;
    channel->attempts = 0;
    channel->lost = channel->reported_timeout = false;
    channel->last_progress = channel->server->last_answer = worker->poller.now;
    channel->due = channel->last_progress + seconds_to_ns(lifetime);
    channel->server->connecting--;
    channel->set->may_connect = true;
    dispatch_set_open(&channel->set->dispatch, &channel->lane, true);
    if (worker->stopped)
        channel_leave(channel, CLOSE_END_OF_RUN);
}

const char *channel_describe(const struct conn *conn, char text[CHANNEL_DESCRIPTION_SIZE])
{
    char *end = stpcpy(text, conn->name);

    for (int kind = 0; kind < OP_KINDS; kind++) {
        uint64_t submitted = 0;

        for (int band = 0; band < SIZE_CLASSES; band++)
            submitted += conn->ledger.lines[kind][band].submitted;
        end += sprintf(end, " %s %lu/%lu", op_kind_names[kind], conn->done.ops[kind], submitted);
    }
    return text;
}

/* The fields that say how far it had got. One with no work has made all the progress there is. */
static json_t *progress_fields(const struct channel *channel, bool has_work)
{
    double wall = clock_wall(), now = (double)clock_mono_ns();
    json_t *fields = json_object();

    field_set_number(fields, "since",
                     has_work ? wall - (now - (double)channel->last_progress) / 1e9 : wall);
    if (channel->cleared)
        field_set_number(fields, "cleared", wall - (now - (double)channel->cleared) / 1e9);
    return fields;
}

static void on_attempt_failed(const struct channel *channel, const struct conn *conn)
{
    const struct worker *worker = conn->worker;
    const struct settings *settings = worker->settings;
    char limit[24] = "";

    if (settings->retries != UNITS_ENDLESS)
        snprintf(limit, sizeof(limit), "/%lu", settings->retries);
    log_demo("Connect to server [%lu] %s failed (retry %lu%s)", channel->index, conn->peer.text,
             channel->attempts, limit);
    conn_record_end(conn, CONN_EVENT_CONNECT_FAILED,
                    json_pack("{sI}", "attempts", (json_int_t)channel->attempts));
    if (channel->attempts >= settings->retries)
        loop_stop(channel->set->loop, STATUS_RETRIES, EXIT_FAIL);
    else if (!worker->stopped && TAILQ_EMPTY(&worker->live) && TAILQ_EMPTY(&worker->ending))
        log_demo("All remote servers are down, reconnecting in %g seconds",
                 settings->retry_interval);
}

static void on_connection_failed(const struct channel *channel, const struct conn *conn)
{
    conn_record_end(conn, CONN_EVENT_FAILED, progress_fields(channel, conn->in_flight));

    /* Stock's server aborts on a payload above its -d, and waits for ever for other chunks. */
    if (!conn->extended && channel->succeeded < FEW_OPERATIONS)
        log_demo("hint: this server is stock, and failed early. Stock's -k, and its largest -d, "
                 "must match this side's");
}

static void on_connection_closed(const struct channel *channel, const struct conn *conn)
{
    json_t *fields = progress_fields(channel, false);

    json_object_del(fields, "since");
    if (channel->served)
        field_set_number(fields, "served", (double)channel->served);
    conn_record_end(conn, CONN_EVENT_CLOSED, fields);
}

void channel_on_ended(struct channel *channel)
{
    struct conn *conn = channel->conn;
    bool failed = conn_has_failed(conn);
    char text[CHANNEL_DESCRIPTION_SIZE];

    log_demo("disconnecting %s due to \"%s\"", channel_describe(conn, text),
             conn->closed_for == CLOSE_END_OF_RUN ? "End of the Client run" : conn->reason);
    tally_advance(&channel->interval.done, &conn->reported, &conn->done);
    channel->succeeded += tally_ops(&conn->done);
    if (channel->state == CHANNEL_CONNECTING)
        channel->server->connecting--;
    if (failed)
        channel->lost = true;
    channel->conn = NULL;
    channel->state = CHANNEL_DOWN;
    channel->moving = false;
    channel->due = conn->worker->poller.now + seconds_to_ns(conn->worker->settings->retry_interval);
    channel->set->may_connect = true;
    backlog_drop(&channel->set->backlog, conn->bytes_in_flight);
    dispatch_dropped(&channel->set->dispatch, &channel->lane);

    if (failed && conn->was_established)
        on_connection_failed(channel, conn);
    else if (failed)
        on_attempt_failed(channel, conn);
    else if (conn->was_established)
        on_connection_closed(channel, conn);
    channel->served = 0;

    /* At once, unless the server has left or has never served this connection. */
    if (conn->closed_for == CLOSE_CHURN || (failed && tally_ops(&conn->done)))
        channel_enqueue(channel);
}

void channel_on_goodbye_done(struct channel *channel, uint64_t served)
{
    channel->served = served;
    channel->server->last_answer = channel->conn->worker->poller.now;
    conn_close(channel->conn, channel->conn->leaving_for);
}

void channel_say_goodbye(struct channel *channel)
{
    struct conn *conn = channel->conn;

    channel->state = CHANNEL_CLOSING;
    if (!conn->extended) {
        conn_close(conn, conn->leaving_for);
        return;
    }
    if (!conn->in_flight)
        channel->last_progress = conn->worker->poller.now;
    conn->said_goodbye = true;
    conn->deadline =
        conn->worker->poller.now + seconds_to_ns(conn->worker->settings->connect_timeout);
    io_send_notice(conn, WIRE_GOODBYE, tally_ops(&conn->done));
}

void channel_leave(struct channel *channel, enum close_reason reason)
{
    if (channel->state != CHANNEL_UP)
        return;
    channel->state = CHANNEL_LEAVING;
    channel->conn->leaving_for = reason;
    dispatch_set_open(&channel->set->dispatch, &channel->lane, false);
    if (!channel->conn->in_flight)
        channel_say_goodbye(channel);
}

void channel_check_stall(struct channel *channel, uint64_t now)
{
    if (now - channel->last_progress <= channel->set->stall_ns || channel->lane.stalled)
        return;

    json_t *fields = progress_fields(channel, true);

    channel->moving = false;
    dispatch_stalled(&channel->set->dispatch, &channel->lane);
    field_set_number(fields, "backlog",
                     fmin(backlog_seconds(&channel->set->backlog), RECORD_UNBOUNDED));
    field_set_number(fields, "bytes_in_flight", (double)channel->set->backlog.bytes);
    conn_record(channel->conn, CONN_EVENT_STALLED, fields);
}

void channel_on_started(struct channel *channel, const struct io *io, uint64_t due)
{
    if (!channel->conn->in_flight)
        channel->last_progress = MAX(channel->last_progress, due);
    backlog_add(&channel->set->backlog, io->size, io->started);
    dispatch_started(&channel->set->dispatch, &channel->lane);
}

void channel_on_completed(struct channel *channel, const struct io *io)
{
    struct channel_interval *interval = &channel->interval;
    uint64_t now = io->conn->worker->poller.now, latency = now - io->intended;

    interval->latency_sum[io->kind] += latency;
    interval->latency_max[io->kind] = MAX(interval->latency_max[io->kind], latency);

    /* No tick has seen the stall if this process itself was held up. */
    channel_check_stall(channel, now);
    if (!channel->moving) {
        channel->moving = true;
        channel->reported_timeout = false;
        conn_record(channel->conn, CONN_EVENT_MOVING, NULL);
    }
    channel->last_progress = channel->server->last_answer = now;
    channel->last_duration = now - io->started;
    channel->cleared = io->conn->cleared;
    backlog_complete(&channel->set->backlog, io->size, now);
    dispatch_completed(&channel->set->dispatch, &channel->lane);
    if (channel->state == CHANNEL_LEAVING && !channel->conn->in_flight)
        channel_say_goodbye(channel);
}
