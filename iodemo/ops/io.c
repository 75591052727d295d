#include "iodemo/ops/io.h"

#include <sys/param.h>

/*
 * A late read of a send buffer shows if it takes in either end, or this many bytes and 8 in a row.
 * A missing write needs no poison at all: what a buffer held before is another operation's pattern.
 */
#define SPARSE_POISON_STRIDE 1024

struct io *io_new(struct conn *conn)
{
    struct worker *worker = conn->worker;
    struct io *io = TAILQ_FIRST(&worker->spare_ios);

    if (io)
        TAILQ_REMOVE(&worker->spare_ios, io, link);
    else
        io = xcalloc(1, sizeof(*io));

    /* The rest is as an I/O leaves it: no waits, no buffer, no transfers. */
    io->conn = conn;
    io->waits = 1;
    io->then = NULL;
    io->failed_call = NULL;
    io->kind = OP_WRITE;
    io->size = io->sn = 0;
    io->started = worker->poller.now;
    io->untimed = io->counted = io->payload_failed = io->parked = false;
    io->overtaken = 0;
    TAILQ_INSERT_TAIL(&conn->ios, io, link);
    return io;
}

void io_release(struct io *io)
{
    struct conn *conn = io->conn;

    while (!--io->waits) {
        void (*then)(struct io *) = io->then;

        if (!then || !conn_is_live(conn)) {
            TAILQ_REMOVE(&conn->ios, io, link);
            TAILQ_INSERT_HEAD(&conn->worker->spare_ios, io, link);
            if (io->parked)
                conn->worker->parked--;
            if (conn->state == CONN_DRAINING)
                conn_release(conn);
            return;
        }
        io->then = NULL;
        io->waits = 1;
        then(io);
    }
}

void io_set_control(struct io *io, uint64_t id, enum wire_op op, uint64_t size, size_t length)
{
    struct conn *conn = io->conn;
    struct wire_header header = {.id = id, .size = size, .sn = io->sn, .op = op};

    if (length > io->control_capacity) {
        free(io->control);
        io->control = xcalloc(2, length);
        io->control_capacity = length;
    }
    io->control_size = length;
    if (conn->extended)
        header.id = wire_sealed_id(conn->id, &header);
    wire_encode(&header, io->control);

    /* Stock may be checking without our knowing. */
    if (conn->validate || !conn->extended)
        wire_fill_padding(&header, io->control, length);
}

static void set_job(struct io *io, enum memory_action action, void *data)
{
    struct memory_job *job = &io->task.job;
    struct pattern_owner owner = {.conn_id = io->request_id & INT32_MAX,
                                  .sn = io->sn,
                                  .from_server = io->verifier == ROLE_CLIENT};

    job->action = action;
    job->data = data;
    job->size = io->size;
    job->pattern = io->conn->extended ? pattern_unique(owner)
                                      : pattern_stock(owner.conn_id, owner.sn, io->conn->chunk);
}

static void start_job(struct io *io, enum memory_action action,
                      void (*done)(struct memory_task *task))
{
    set_job(io, action, io->buffer->data);
    io->task.done = done;
    memory_start(&io->conn->worker->memory, &io->task);
}

bool io_open_payload(struct io *io, enum io_payload direction)
{
    struct conn *conn = io->conn;
    struct worker *worker = conn->worker;
    struct error error;

    io->buffer = buffer_take(&worker->pool, io->size, &error);
    if (!io->buffer && settings_is_client(worker->settings)) {
        log_error("%s", error.text);
        process_abort(worker->process, STATUS_NO_MEMORY, EXIT_FAIL);
    }
    if (!io->buffer) {
        conn_refuse(conn, "%s", error.text);
        return false;
    }
    conn->held_bytes += buffer_capacity_for(io->size);
    worker->held_bytes += buffer_capacity_for(io->size);
    io->payload = direction;
    io->payload_waits = 1;
    io_hold(io);
    return true;
}

/*
 * When a transfer fails, UCX revokes the keys that it made itself, but not those of -z. A peer that
 * needs no connection to use one, as on DC, would read poison or write after the close.
 */
static bool peer_may_reach_buffer(const struct io *io)
{
    return io->payload_failed && io->buffer->memh &&
           (io->payload == PAYLOAD_SENDING || !io->conn->close_stops_peer);
}

/* The poison goes on as soon as UCX is done with the buffer, not when the reply arrives. */
static void return_buffer(struct io *io)
{
    struct conn *conn = io->conn;
    bool received = io->payload == PAYLOAD_RECEIVING;

    /* Stock's pattern recurs, in its tails and with each new client, so stale data can pass. */
    bool whole = conn->worker->settings->poison == POISON_FULL || !conn->extended;

    if (peer_may_reach_buffer(io))
        buffer_withhold(io->buffer);
    else if (!conn->validate)
        buffer_put(io->buffer);
    else if (received && io->payload_failed)
        quarantine_add(&conn->worker->quarantine, io->buffer, io_site(conn, io));
    else if (whole)
        buffer_put_spoiled(io->buffer, io->size, 0);
    else
        buffer_put_spoiled(io->buffer, io->size, received ? io->size : SPARSE_POISON_STRIDE);
}

static void close_payload(struct io *io)
{
    struct conn *conn = io->conn;

    conn->held_bytes -= buffer_capacity_for(io->size);
    if (conn_is_live(conn))
        conn->worker->held_bytes -= buffer_capacity_for(io->size);
    if (io->buffer) /* or it has been abandoned */
        return_buffer(io);
    io->buffer = NULL;
    io->payload = PAYLOAD_NONE;
    io_release(io);
}

static void report_if_wrong(const struct io *io, const struct memory_backend *backend)
{
    if (io->task.job.first_wrong < io->size) {
        struct corruption_site site = io_site(io->conn, io);

        corruption_explain(&site, "wrong bytes", &io->task.job, backend);
    }
}

static void on_checked(struct memory_task *task)
{
    struct io *io = container_of(task, struct io, task);

    report_if_wrong(io, io->conn->worker->memory.backend);
    close_payload(io);
}

void io_end_payload_wait(struct io *io)
{
    if (--io->payload_waits)
        return;

    bool whole = io->payload == PAYLOAD_RECEIVING && !io->payload_failed && io->buffer;

    if (whole)
        io->conn->longest_received = MAX(io->conn->longest_received, io->size);
    if (whole && io->conn->validate)
        start_job(io, MEMORY_CHECK, on_checked);
    else
        close_payload(io);
}

void io_check_inline(struct io *io, const void *data)
{
    io->conn->longest_received = MAX(io->conn->longest_received, io->size);
    if (!io->conn->validate)
        return;
    set_job(io, MEMORY_CHECK, (void *)data);
    io->task.job.first_wrong = pattern_check(&io->task.job.pattern, data, io->size);
    report_if_wrong(io, &memory_host);
}

void io_send(struct io *io)
{
    if (conn_is_live(io->conn))
        io->conn->api->send(io);
}

static void on_filled(struct memory_task *task)
{
    struct io *io = container_of(task, struct io, task);

    io_send(io);
    io_end_payload_wait(io);
}

void io_send_payload(struct io *io)
{
    struct conn *conn = io->conn;

    if (!conn_is_live(conn) || !io_open_payload(io, PAYLOAD_SENDING))
        return;
    if (conn->validate || conn->fill)
        start_job(io, MEMORY_FILL, on_filled);
    else
        on_filled(&io->task);
}

void io_send_notice(struct conn *conn, enum wire_op op, uint64_t count)
{
    struct io *io = io_new(conn);

    io_set_control(io, conn->id, op, count, WIRE_HEADER_SIZE);
    io_send(io);
    io_release(io);
}

void io_send_setup(struct conn *conn, enum wire_op op, const struct wire_setup *setup)
{
    struct io *io = io_new(conn);

    io_set_control(io, conn->id, op, 0, WIRE_SETUP_SIZE);
    wire_encode_setup(setup, io->control);
    io_send(io);
    io_release(io);
}

void io_set_request(struct io *io, enum wire_op op)
{
    struct conn *conn = io->conn;

    io_set_control(io, io->request_id, op, io->size, conn->control_size);
    io->awaiting_reply = true;
    io_hold(io);
    hash_table_insert(&conn->worker->awaiting_reply, &io->reply_node,
                      wire_data_tag(conn->id, io->sn));
}

struct io *io_take_reply(struct conn *conn, uint32_t sn)
{
    struct hash_table *table = &conn->worker->awaiting_reply;
    struct hash_node *node = hash_table_find(table, wire_data_tag(conn->id, sn));

    if (!node)
        return NULL;

    struct io *io = container_of(node, struct io, reply_node);

    hash_table_remove(table, node);
    io->awaiting_reply = false;
    return io;
}

struct io *io_oldest(const struct conn *conn)
{
    struct io *io = TAILQ_FIRST(&conn->ios);

    while (io && io->untimed)
        io = TAILQ_NEXT(io, link);
    return io;
}

struct corruption_site io_site(const struct conn *conn, const struct io *io)
{
    struct corruption_site site = {
        .process = conn->worker->process, .number = conn->number, .op = "control message"};

    strcpy(site.conn, conn->name);      /* NOLINT: the sizes are the same */
    strcpy(site.peer, conn->peer.text); /* NOLINT */
    if (io) {
        site.op = op_kind_names[io->kind];
        site.sn = io->sn;
        site.size = io->size;
    }
    return site;
}

void io_free_spares(struct worker *worker)
{
    for (struct io *io = TAILQ_FIRST(&worker->spare_ios), *next; io; io = next) {
        next = TAILQ_NEXT(io, link);
        free(io->control);
        free(io);
    }
}
