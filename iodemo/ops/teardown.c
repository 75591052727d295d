#include "iodemo/ops/teardown.h"

#include "iodemo/connect/address_exchange.h"
#include "iodemo/ops/account.h"
#include "iodemo/ops/transfer.h"

#define PARK_NS 1000000000ULL   /* for UCX to return a closed connection's requests */
#define CLOSE_NS 10000000000ULL /* for a forced close to finish */

static void cancel_ios(struct conn *conn)
{
    for (struct io *io = TAILQ_FIRST(&conn->ios), *next; io; io = next) {
        io_hold(io);
        transfer_cancel_all(io);
        if (io->awaiting_reply)
            io_release(io_take_reply(conn, io->sn));
        if (io->failed_call)
            io_release(io);
        next = TAILQ_NEXT(io, link);
        io_release(io);
    }
}

static void park_ios(struct conn *conn, double seconds)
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
    if (count)
        log_warn("UCX has not returned %lu requests of %s after %.1f s; parking them", count,
                 conn->name, seconds);
}

static void on_closed(void *request, ucs_status_t status, void *argument)
{
    struct conn *conn = argument;

    ucp_request_free(request);
    conn->closing = false;
    if (conn->deadline == FOREVER_NS)
        conn->worker->parked--;
    conn_release(conn);
}

static void close_endpoint(struct conn *conn)
{
    ucp_request_param_t param = {
        .op_attr_mask =
            UCP_OP_ATTR_FIELD_FLAGS | UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA,
        .flags = UCP_EP_CLOSE_FLAG_FORCE,
        .cb.send = on_closed,
        .user_data = conn,
    };

    conn->deadline = conn->worker->poller.now + PARK_NS;
    conn->closing = true;
    conn->worker->heartbeat->closing = conn->name;

    ucs_status_ptr_t result = ucp_ep_close_nbx(conn->ep, &param);

    conn->worker->heartbeat->closing = NULL;
    if (!UCS_PTR_IS_PTR(result))
        conn->closing = false;
    if (UCS_PTR_IS_ERR(result))
        log_line(conn->name, "ucp_ep_close_nbx failed with status: %s",
                 ucs_status_string(UCS_PTR_STATUS(result)));
}

void teardown_ended(struct worker *worker, struct inbox *inbox)
{
    for (struct conn *conn; (conn = TAILQ_FIRST(&worker->ending));) {
        TAILQ_REMOVE(&worker->ending, conn, link);
        stats_fail(&worker->stats, conn->reason, conn->in_flight, !conn_has_failed(conn));
        account_close(conn);
        if (inbox)
            inbox_check_ended(conn);
        worker->handlers->on_ended(conn);

        /* Callbacks run inside these calls. Until it is DRAINING, none of them frees it. */
        conn->deadline = 0;
        if (conn->ep)
            close_endpoint(conn);
        if (conn->exchange)
            address_exchange_close(conn);
        cancel_ios(conn);
        if (inbox)
            inbox_discard_for(inbox, conn->id);
        worker->called_ucp = true;
        conn->state = CONN_DRAINING;
        TAILQ_INSERT_TAIL(&worker->draining, conn, link);
        conn_release(conn);
    }
}

/* A connection past its last deadline leaves the list, and lives on only in UCX's requests. */
void teardown_watch(struct worker *worker, bool last_call)
{
    uint64_t now = worker->poller.now;

    for (struct conn *conn = TAILQ_FIRST(&worker->draining), *next; conn; conn = next) {
        next = TAILQ_NEXT(conn, link);
        if (now < conn->deadline && !last_call)
            continue;

        double seconds = (double)(now - conn->deadline + (conn->parked ? CLOSE_NS : PARK_NS)) / 1e9;
        const struct io *unreturned = account_unreturned(conn);
        bool give_up = conn->parked || last_call || (!conn->closing && !unreturned);

        if (!conn->parked)
            park_ios(conn, seconds);
        conn->parked = true;
        conn->deadline += CLOSE_NS - PARK_NS;
        if (!give_up)
            continue;
        if (conn->closing) {
            log_error("closing %s has not finished after %.1f s", conn->name, seconds);
            worker->parked++;
        } else if (unreturned) {
            account_report_unreturned(unreturned);
        }
        TAILQ_REMOVE(&worker->draining, conn, link);
        conn->deadline = FOREVER_NS;
    }
}
