/* The server: answers the operations of any number of clients, of either API. */
#include "iodemo/connect/listener.h"
#include "iodemo/ops/driver.h"
#include "iodemo/roles/loop.h"
#include "iodemo/roles/roles.h"
#include "iodemo/roles/server_handshake.h"

#define MOST_UNSENT_NOTICES 1024

struct server {
    struct worker_loop loop;
    struct listener listener;

    /* What connections did in this interval before they ended, and the last one's peer. */
    struct tally departed;
    struct address departed_peer;
};

static struct server *server_of(struct worker *worker)
{
    return container_of(worker, struct server, loop.worker);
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
            protocol_violation(conn, io, "duplicate request", "it is still being served");
            return true;
        }
    }
    return false;
}

static void serve(struct conn *conn, struct incoming *request)
{
    const struct wire_header *header = &request->header;
    int kind = 0;

    while (kind < OP_KINDS && op_drivers[kind]->request != header->op)
        kind++;
    if (kind == OP_KINDS) {
        conn_refuse(conn, "a request with operation %u (%s)", header->op, wire_op_name(header->op));
        return;
    }
    if ((conn->extended && is_duplicate(conn, header->sn)) || !admit(conn, header->size))
        return;

    struct io *io = driver_new_io(conn, kind, header);

    account_start(io);
    op_drivers[kind]->answer(io, request);
    io_release(io);
}

/* The client closes first, once it has the answer. */
static void on_goodbye(struct conn *conn, uint64_t completed)
{
    struct worker *worker = conn->worker;
    uint64_t served = ledger_sum(&conn->ledger).submitted;

    if (conn->said_goodbye)
        return;
    conn->said_goodbye = true;
    conn->client_has_all = completed == served;
    conn->leaving_for = CLOSE_GOODBYE;
    conn->deadline = worker->poller.now + seconds_to_ns(worker->settings->exit_time);
    io_send_notice(conn, WIRE_GOODBYE_DONE, served);
}

/* A client has one ping out at a time, so one that does not take its answers gets no more. */
static void on_ping(struct conn *conn, uint32_t sn)
{
    const struct io *io;
    unsigned unsent = 0;

    conn->overdue_sn = sn;
    TAILQ_FOREACH(io, &conn->ios, link)
        unsent += !io->counted;
    if (unsent > MOST_UNSENT_NOTICES)
        conn_refuse(conn, "more pings than it takes answers to");
    else
        io_send_notice(conn, WIRE_PONG, 0);
}

static void on_message(struct conn *conn, struct incoming *message)
{
    if (conn->extended && message->header.op == WIRE_GOODBYE)
        on_goodbye(conn, message->header.size);
    else if (conn->extended && conn->was_established && message->header.op == WIRE_PING)
        on_ping(conn, (uint32_t)message->header.size);
    else if (conn->state != CONN_HANDSHAKE || server_handshake_on_message(conn, message))
        serve(conn, message);
}

static void on_ended(struct conn *conn)
{
    struct server *server = server_of(conn->worker);
    enum conn_event event = CONN_EVENT_CLOSED;

    tally_advance(&server->departed, &conn->reported, &conn->done);
    server->departed_peer = conn->peer;
    if (conn_has_failed(conn)) {
        event = conn->was_established ? CONN_EVENT_FAILED : CONN_EVENT_CONNECT_FAILED;
        log_demo("disconnecting connection %s with status %s", conn->name, conn->reason);
    } else {
        log_demo("disconnecting %s due to \"%s\"", conn->name, conn->reason);
    }
    conn_record_end(conn, event, NULL);
}

static void keep_deadlines(struct conn *conn)
{
    struct worker *worker = conn->worker;
    const struct io *oldest = io_oldest(conn);
    uint64_t now = worker->poller.now;

    /* Stock with tags has done its handshake once it has sent its id, and may then stay idle. */
    bool handshake_late = now >= conn->deadline && !(conn->api == &api_tag && !conn->extended);
    bool io_late =
        oldest && now - oldest->started > conn->timeout_ns && !worker->settings->keep_on_timeout;

    if (worker_stopping_for(worker, WORKER_GOODBYE_SHARE))
        conn_close(conn, CLOSE_END_OF_RUN);
    else if (now >= conn->deadline && conn->said_goodbye)
        conn_close(conn, conn->leaving_for);
    else if (handshake_late || io_late)
        conn_fail_status(conn, NULL, UCS_ERR_TIMED_OUT);
}

static void tick(struct worker_loop *loop)
{
    if (!listener_tick(&server_of(&loop->worker)->listener))
        loop_stop(loop, STATUS_CANNOT_LISTEN, EXIT_FAIL);
    for (struct conn *conn = TAILQ_FIRST(&loop->worker.live), *next; conn; conn = next) {
        next = TAILQ_NEXT(conn, link);
        keep_deadlines(conn);
    }
}

static void on_stop(struct worker_loop *loop)
{
    listener_stop(&server_of(&loop->worker)->listener);
    for (struct conn *conn = TAILQ_FIRST(&loop->worker.live), *next; conn; conn = next) {
        next = TAILQ_NEXT(conn, link);
        if (conn->extended && conn->state == CONN_ESTABLISHED)
            io_send_notice(conn, WIRE_LEAVING, 0);
        else
            conn_close(conn, CLOSE_END_OF_RUN);
    }
}

static json_t *report(struct worker_loop *loop, double seconds)
{
    struct worker *worker = &loop->worker;
    struct server *server = server_of(worker);
    struct spreads spreads = {0};
    char traffic[SPREADS_TEXT_SIZE] = "";
    struct conn *conn;

    account_end_interval(worker);
    TAILQ_FOREACH(conn, &worker->live, link) {
        struct tally interval = {0};

        tally_advance(&interval, &conn->reported, &conn->done);
        if (conn->state == CONN_ESTABLISHED)
            spreads_add(&spreads, &interval, conn->peer.text);
    }
    if (tally_ops(&server->departed))
        spreads_add(&spreads, &server->departed, server->departed_peer.text);
    server->departed = (struct tally){0};
    if (spreads.all.slowest)
        spreads_format(traffic, &spreads, seconds);
    log_demo("%sactive: %lu/%zu, buffers:%zu", traffic, worker->established, worker->by_id.count,
             worker->pool.taken);
    return NULL;
}

int server_run(struct demo_process *process)
{
    static const struct role_ops role = {
        .conn.on_endpoint = tag_await_id,
        .conn.on_stream_id = server_handshake_on_stream_id,
        .conn.on_message = on_message,
        .conn.on_ended = on_ended,
        .tick_seconds = 0.2,
        .tick = tick,
        .on_stop = on_stop,
        .report = report,
    };
    struct server server = {.listener.worker = &server.loop.worker};

    loop_run(&server.loop, process, &role);
    return loop_conclude(&server.loop);
}
