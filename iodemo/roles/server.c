#include "iodemo/roles/server.h"

#include "iodemo/connect/listener.h"
#include "iodemo/memory/corruption.h"
#include "iodemo/ops/api.h"
#include "iodemo/process/log.h"
#include "iodemo/process/process.h"
#include "iodemo/roles/server_handshake.h"

struct server {
    struct worker worker;
    struct listener listener;

    /* What connections did in this interval before they ended, and the last one's peer. */
    struct tally departed;
    struct address departed_peer;
};

static struct server *server_of(struct worker *worker)
{
    return container_of(worker, struct server, worker);
}

static void on_served(struct io *io)
{
    struct conn *conn = io->conn;

    io_note_success(io);
    conn->in_flight--;
    tally_add(&conn->done, io->is_read, io->size);
    tally_add(&conn->worker->stats.total.done, io->is_read, io->size);
}

static void on_written(struct io *io)
{
    io->then = on_served;
    io_set_control(io, io->conn->id, WIRE_WRITE_DONE, io->size, io->conn->control_size);
    io_send(io);
}

/*
 * Past three quarters of --max-memory, the connection that holds the most has to go. The rest is
 * room for the buffers of such connections, which take a moment to come back.
 */
static void make_room(struct conn *asking, uint64_t size)
{
    struct worker *worker = asking->worker;
    uint64_t needed = buffer_capacity_for(size);

    while (conn_is_live(asking) &&
           worker->held_bytes + needed > worker->settings->max_memory / 4 * 3) {
        struct conn *largest = asking, *conn;
        uint64_t most = asking->held_bytes + needed;

        TAILQ_FOREACH(conn, &worker->live, link) {
            if (conn->held_bytes > most) {
                largest = conn;
                most = conn->held_bytes;
            }
        }
        conn_refuse(largest, "it takes %lu MiB of buffers, and --max-memory is running out",
                    most >> 20);
    }
}

static bool admit(struct conn *conn, uint64_t size)
{
    const struct settings *settings = conn->worker->settings;

    if (!size || size > settings->max_payload)
        conn_refuse(conn, "a payload of %lu bytes; --max-payload allows 1 to %lu", size,
                    settings->max_payload);
    else if (size > conn->chunk && (size - 1) / conn->chunk >= WIRE_MAX_CHUNKS)
        conn_refuse(conn, "a payload of more than %d chunks; raise -k", WIRE_MAX_CHUNKS);
    /* Twice, since a client can have a reply before this side has seen its send complete. */
    else if (conn->in_flight >= 2 * settings->max_window)
        conn_refuse(conn, "more requests in flight than --max-window allows");
    else if (conn->in_flight * conn->control_size > settings->max_memory / 4)
        conn_refuse(conn, "its control messages take more than a quarter of --max-memory");
    else
        make_room(conn, size);
    return conn_is_live(conn);
}

/* Requests may arrive out of order, so an old sn is suspect only while its first use lasts. */
static bool is_duplicate(struct conn *conn, uint32_t sn)
{
    const struct io *io;

    if (!conn->in_flight || (int32_t)(sn - conn->newest_sn) > 0) {
        conn->newest_sn = sn;
        return false;
    }
    TAILQ_FOREACH(io, &conn->ios, link) {
        if (io->sn == sn && io->then) {
            corruption_of_protocol(conn, io, "duplicate request", "it is still being served");
            return true;
        }
    }
    return false;
}

static void serve(struct conn *conn, struct incoming *request)
{
    const struct wire_header *header = &request->header;

    if ((conn->extended && is_duplicate(conn, header->sn)) || !admit(conn, header->size))
        return;

    bool is_read = header->op == WIRE_READ;
    struct io *io = io_new(conn, is_read ? on_served : on_written);

    io->is_read = is_read;
    io->size = header->size;
    io->sn = header->sn;
    io->client_id = header->id & INT32_MAX;
    conn->in_flight++;
    conn->worker->stats.total.submitted++;
    if (conn->worker->settings->verbose)
        log_line(conn->name, "%s sn %u size %lu", wire_op_name(header->op), io->sn, io->size);
    if (is_read) {
        bool echo = conn->api == &api_am;

        io_set_control(io, echo ? header->id : conn->id, WIRE_READ_DONE, echo ? io->size : 0,
                       conn->control_size);
        io_send(io);
    } else {
        conn->api->receive(io, request);
    }
    io_release(io);
}

/* The client closes first, once it has the answer. */
static void on_goodbye(struct conn *conn)
{
    struct worker *worker = conn->worker;

    if (conn->farewell)
        return;
    conn->farewell = "goodbye";
    conn->deadline = worker->poller.now + seconds_to_ns(worker->settings->exit_time);
    io_send_notice(conn, WIRE_GOODBYE_DONE);
}

static void on_message(struct conn *conn, struct incoming *message)
{
    unsigned op = message->header.op;

    if (conn->extended && op == WIRE_GOODBYE) {
        on_goodbye(conn);
        return;
    }
    if (conn->state == CONN_HANDSHAKE) {
        enum handshake_result result = server_handshake_on_message(conn, message);

        if (result == HANDSHAKE_WAIT || !conn_is_live(conn))
            return;
        conn_record(conn->peer.text, conn->number, "connected", conn_establish(conn));
        if (result == HANDSHAKE_DONE)
            return;
    }
    if (op == WIRE_READ || op == WIRE_WRITE)
        serve(conn, message);
    else
        conn_refuse(conn, "a request with operation %u (%s)", op, wire_op_name(op));
}

static void on_ended(struct conn *conn)
{
    struct server *server = server_of(conn->worker);
    struct tally last = tally_advance(&conn->reported, &conn->done);

    for (int i = 0; i < 2; i++) {
        server->departed.ops[i] += last.ops[i];
        server->departed.bytes[i] += last.bytes[i];
    }
    server->departed_peer = conn->peer;
    if (conn->deliberate)
        log_demo("disconnecting %s due to \"%s\"", conn->name, conn->reason);
    else
        log_demo("disconnecting connection %s with status %s", conn->name, conn->reason);
    conn_record(conn->peer.text, conn->number,
                conn->deliberate        ? "closed"
                : conn->was_established ? "failed"
                                        : "connect_failed",
                json_pack("{ss}", "reason", conn->reason));
}

static void keep_deadlines(struct conn *conn)
{
    struct worker *worker = conn->worker;
    const struct io *oldest = io_oldest(conn);
    uint64_t now = worker->poller.now;

    /* Stock with tags has greeted once it has sent its id, and may then stay idle. */
    bool handshake_late = now >= conn->deadline && !(conn->api == &api_tag && !conn->extended);
    bool io_late =
        oldest && now - oldest->started > conn->timeout_ns && !worker->settings->keep_on_timeout;

    if (worker_stopping_for(worker, WORKER_GOODBYE_SHARE))
        conn_close(conn, "end of run");
    else if (now >= conn->deadline && conn->farewell)
        conn_close(conn, conn->farewell);
    else if (handshake_late || io_late)
        conn_fail_status(conn, NULL, UCS_ERR_TIMED_OUT);
}

static void tick(struct worker *worker)
{
    listener_tick(&server_of(worker)->listener);
    for (struct conn *conn = TAILQ_FIRST(&worker->live), *next; conn; conn = next) {
        next = TAILQ_NEXT(conn, link);
        keep_deadlines(conn);
    }
}

static void on_stop(struct worker *worker)
{
    listener_stop(&server_of(worker)->listener);
    for (struct conn *conn = TAILQ_FIRST(&worker->live), *next; conn; conn = next) {
        next = TAILQ_NEXT(conn, link);
        if (conn->extended && conn->state == CONN_ESTABLISHED)
            io_send_notice(conn, WIRE_LEAVING);
        else
            conn_close(conn, "end of run");
    }
}

static void on_cleanup(struct worker *worker)
{
    listener_close(&server_of(worker)->listener);
}

static json_t *report(struct worker *worker, double seconds)
{
    struct server *server = server_of(worker);
    struct spread spreads[3] = {0};
    char traffic[512] = "";
    struct conn *conn;

    TAILQ_FOREACH(conn, &worker->live, link) {
        struct tally interval = tally_advance(&conn->reported, &conn->done);

        if (conn->state == CONN_ESTABLISHED)
            report_spread(spreads, &interval, conn->peer.text);
    }
    if (tally_ops(&server->departed))
        report_spread(spreads, &server->departed, server->departed_peer.text);
    server->departed = (struct tally){0};
    if (spreads[0].slowest)
        report_format(traffic, sizeof(traffic), spreads, seconds);
    log_demo("%s%sactive: %lu/%zu, buffers:%zu", traffic, *traffic ? " | " : "",
             worker->established, worker->by_id.count, worker->pool.taken);
    return NULL;
}

int server_run(const struct settings *settings)
{
    static const struct role_ops role = {
        .name = "Server",
        .tick_seconds = 0.2,
        .on_endpoint = tag_await_id,
        .on_stream_id = server_handshake_on_stream_id,
        .on_message = on_message,
        .on_ended = on_ended,
        .tick = tick,
        .on_stop = on_stop,
        .on_cleanup = on_cleanup,
        .report = report,
    };
    static struct server server;

    worker_open(&server.worker, settings, &role);
    server.listener.worker = &server.worker;
    worker_run(&server.worker);
    return worker_finish(&server.worker);
}
