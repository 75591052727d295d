#include "iodemo/ops/io.h"

#include <stdlib.h>
#include <string.h>

#include "iodemo/memory/corruption.h"
#include "iodemo/memory/quarantine.h"
#include "iodemo/ops/api.h"
#include "iodemo/ops/transfer.h"
#include "iodemo/process/log.h"

/*
 * A late read of a send buffer shows if it takes in either end, or this many bytes and 8 in a row.
 * A missing write needs no poison at all: what a buffer held before is another operation's pattern.
 */
#define SPARSE_POISON_STRIDE 1024

#define OVERTAKEN_NS 1000000000

struct io *io_new(struct conn *conn, void (*then)(struct io *io))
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
    io->then = then;
    io->size = io->sn = 0;
    io->started = worker->poller.now;
    io->is_read = io->untimed = io->overtaken = io->payload_failed = io->parked = false;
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
            conn->worker->parked -= io->parked;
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

    if (length > io->control_capacity) {
        free(io->control);
        io->control = xcalloc(2, length);
        io->control_capacity = length;
    }
    io->control_size = length;
    io->header = (struct wire_header){id, size, io->sn, op};
    if (conn->extended)
        io->header.id = wire_sealed_id(conn->id, &io->header);
    wire_encode(&io->header, io->control);

    /* Stock may be checking without our knowing. */
    if (conn->validate || !conn->extended)
        wire_fill_padding(&io->header, io->control, length);
}

static struct pattern payload_pattern(const struct io *io)
{
    if (io->conn->extended)
        return pattern_unique((struct pattern_owner){io->client_id, io->sn, io->is_read});
    return pattern_stock(io->client_id, io->sn, io->conn->chunk);
}

static void start_job(struct io *io, enum memory_action action,
                      void (*done)(struct memory_task *task))
{
    struct buffer *buffer = io->buffer;

    buffer->owner = io;
    buffer->task.job = (struct memory_job){action, buffer->data, io->size, payload_pattern(io)};
    buffer->task.done = done;
    memory_start(&io->conn->worker->memory, &buffer->task);
}

static struct io *job_owner(struct memory_task *task)
{
    return container_of(task, struct buffer, task)->owner;
}

bool io_open_payload(struct io *io, enum io_payload direction)
{
    struct conn *conn = io->conn;
    struct worker *worker = conn->worker;
    struct error error;

    io->buffer = buffer_take(&worker->pool, io->size, &error);
    if (!io->buffer && settings_is_client(worker->settings)) {
        log_error("%s", error.text);
        worker_abort(worker, "out of memory", EXIT_FAIL);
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

/* The poison goes on as soon as UCX is done with the buffer, not when the reply arrives. */
static void close_payload(struct io *io)
{
    struct conn *conn = io->conn;
    bool received = io->payload == PAYLOAD_RECEIVING;

    /* Stock's pattern recurs, in its tails and with each new client, so stale data can pass. */
    bool whole = conn->worker->settings->poison == POISON_FULL || !conn->extended;

    conn->held_bytes -= buffer_capacity_for(io->size);
    if (conn_is_live(conn))
        conn->worker->held_bytes -= buffer_capacity_for(io->size);
    if (!io->buffer)
        ; /* abandoned */
    else if (!conn->validate)
        buffer_put(io->buffer);
    else if (received && io->payload_failed)
        quarantine_add(conn->worker->quarantine, io);
    else
        buffer_put_spoiled(io->buffer, io->size,
                           whole      ? 0
                           : received ? io->size
                                      : SPARSE_POISON_STRIDE);
    io->buffer = NULL;
    io->payload = PAYLOAD_NONE;
    io_release(io);
}

static void on_checked(struct memory_task *task)
{
    struct io *io = job_owner(task);

    if (task->job.first_wrong < io->size)
        corruption_in_payload(io, &task->job, io->conn->worker->memory.backend);
    close_payload(io);
}

static void note_received(struct io *io)
{
    if (io->size > io->conn->longest_received)
        io->conn->longest_received = io->size;
}

void io_end_payload_wait(struct io *io)
{
    if (--io->payload_waits)
        return;

    bool whole = io->payload == PAYLOAD_RECEIVING && !io->payload_failed && io->buffer;

    if (whole)
        note_received(io);
    if (whole && io->conn->validate)
        start_job(io, MEMORY_CHECK, on_checked);
    else
        close_payload(io);
}

void io_check_inline(struct io *io, const void *data)
{
    note_received(io);
    if (!io->conn->validate)
        return;

    struct memory_job job = {MEMORY_CHECK, (void *)data, io->size, payload_pattern(io)};

    job.first_wrong = pattern_check(&job.pattern, data, io->size);
    if (job.first_wrong < io->size)
        corruption_in_payload(io, &job, &memory_host);
}

void io_wrong_length(struct io *io, size_t expected, const char *actual)
{
    struct conn *conn = io->conn;

    io->payload_failed = true;
    if (!conn_is_live(conn))
        return;
    if (conn->extended || io->size <= conn->longest_received)
        corruption_of_protocol(conn, io, "short transfer", "expected %zu bytes and received %s",
                               expected, actual);
    else
        corruption_or_flags(
            conn,
            "expected %zu bytes of a payload of %lu and received %s. Stock's -k, and "
            "its largest -d, must match this side's; if they do, UCX cut it short",
            expected, io->size, actual);
}

static void send_with_payload(struct io *io)
{
    if (conn_is_live(io->conn))
        io->conn->api->send(io);
    io_end_payload_wait(io);
}

static void on_filled(struct memory_task *task)
{
    send_with_payload(job_owner(task));
}

void io_send(struct io *io)
{
    struct conn *conn = io->conn;

    if (!conn_is_live(conn))
        return;
    if (io->header.op != WIRE_WRITE && io->header.op != WIRE_READ_DONE)
        conn->api->send(io);
    else if (!io_open_payload(io, PAYLOAD_SENDING))
        return;
    else if (conn->validate || conn->fill)
        start_job(io, MEMORY_FILL, on_filled);
    else
        send_with_payload(io);
}

void io_send_notice(struct conn *conn, enum wire_op op)
{
    struct io *io = io_new(conn, NULL);

    io_set_control(io, conn->id, op, 0, WIRE_HEADER_SIZE);
    io_send(io);
    io_release(io);
}

void io_expect_reply(struct io *io)
{
    io->awaiting_reply = true;
    io_hold(io);
    hash_table_insert(&io->conn->worker->awaiting_reply, &io->reply_node,
                      wire_data_tag(io->conn->id, io->sn));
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

/* One in the same direction and no smaller takes the same lanes, so no fault holds up just one. */
void io_note_success(const struct io *io)
{
    struct io *oldest = io_oldest(io->conn);

    if (io->started > oldest->started + OVERTAKEN_NS && io->is_read == oldest->is_read &&
        io->size >= oldest->size && !oldest->payload_failed)
        oldest->overtaken = true;
}

void io_report_lost(const struct conn *conn)
{
    const struct io *io = io_oldest(conn);

    if (io && io->overtaken)
        log_error("lost completion on %s: %s sn %u of %lu bytes has waited %.1f s for %s, while "
                  "later ones have completed",
                  conn->name, io->is_read ? "read" : "write", io->sn, io->size,
                  (double)(conn->worker->poller.now - io->started) / 1e9,
                  LIST_EMPTY(&io->transfers) ? "its reply"
                                             : transfer_call(LIST_FIRST(&io->transfers)));
}

void io_cancel_all(struct conn *conn)
{
    for (struct io *io = TAILQ_FIRST(&conn->ios), *next; io; io = next) {
        io_hold(io);
        transfer_cancel_all(io);
        if (io->awaiting_reply)
            io_release(io_take_reply(conn, io->sn));
        next = TAILQ_NEXT(io, link);
        io_release(io);
    }
}

uint64_t io_park_all(struct conn *conn)
{
    uint64_t count = 0;
    struct io *io;

    TAILQ_FOREACH(io, &conn->ios, link) {
        if (LIST_EMPTY(&io->transfers))
            continue; /* it waits only for a memory job */
        io->parked = true;
        count++;

        /* A send buffer stays as it is: the peer may yet read it. */
        if (io->payload == PAYLOAD_RECEIVING && io->payload_waits) {
            buffer_abandon(io->buffer);
            io->buffer = NULL;
        }
    }
    conn->worker->parked += count;
    return count;
}

void io_free_spares(struct worker *worker)
{
    for (struct io *io = TAILQ_FIRST(&worker->spare_ios), *next; io; io = next) {
        next = TAILQ_NEXT(io, link);
        free(io->control);
        free(io);
    }
    transfer_free_spares(worker);
}
