#include "iodemo/ops/transfer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "iodemo/memory/corruption.h"
#include "iodemo/ucx/ucx.h"

struct transfer {
    struct io *io;
    enum transfer_kind kind;
    void *request; /* NULL until the call has returned */
    size_t expected, length;
    ucs_status_t status;
    LIST_ENTRY(transfer) link;
};

static const struct {
    const char *call;
    bool payload, cancellable;
} kinds[] = {
    [TRANSFER_SEND_ID] = {"conn_id send"},
    [TRANSFER_RECEIVE_ID] = {"conn_id receive"},
    [TRANSFER_TAG_SEND_CONTROL] = {"ucp_tag_send_nbx"},
    [TRANSFER_TAG_SEND_PAYLOAD] = {"ucp_tag_send_nbx", true},
    [TRANSFER_TAG_RECEIVE_PAYLOAD] = {"ucp_tag_recv_nbx", true, true},
    [TRANSFER_TAG_RECEIVE_REPLY] = {"ucp_tag_recv_nbx", false, true},
    [TRANSFER_AM_SEND_CONTROL] = {"ucp_am_send_nbx"},
    [TRANSFER_AM_SEND_PAYLOAD] = {"ucp_am_send_nbx", true},
    [TRANSFER_AM_RECEIVE_PAYLOAD] = {"ucp_am_recv_data_nbx", true},
};

static void on_truncated(struct io *io, enum transfer_kind kind, size_t expected)
{
    if (kinds[kind].payload)
        io_wrong_length(io, expected, "more");
    else if (io->conn->was_established)
        corruption_of_protocol(
            io->conn, io, "bad reply",
            "a reply longer than %zu bytes: a duplicate of the data, or data never asked for",
            expected);
    else
        corruption_or_flags(io->conn,
                            "the server's control messages are longer than %zu bytes. "
                            "Give both sides the same -r",
                            expected);
}

static void on_success(struct io *io, enum transfer_kind kind, size_t expected, size_t length)
{
    struct conn *conn = io->conn;

    if (kinds[kind].payload && length != expected) {
        char actual[24];

        snprintf(actual, sizeof(actual), "%zu", length);
        io_wrong_length(io, expected, actual);
    } else if (kind == TRANSFER_TAG_RECEIVE_REPLY && conn_is_live(conn)) {
        conn_deliver(conn,
                     &(struct incoming){.bytes = io->control + io->control_size, .length = length});
    } else if (kind == TRANSFER_RECEIVE_ID && conn_is_live(conn)) {
        uint32_t id;

        memcpy(&id, io->control, sizeof(id));
        conn->worker->role->on_stream_id(conn, id);
    }
}

static void finish(struct transfer *transfer)
{
    const struct transfer done = *transfer;
    struct io *io = done.io;

    if (done.request)
        LIST_REMOVE(transfer, link);
    LIST_INSERT_HEAD(&io->conn->worker->spare_transfers, transfer, link);

    if (done.status == UCS_OK)
        on_success(io, done.kind, done.expected, done.length);
    else if (done.status == UCS_ERR_MESSAGE_TRUNCATED && kinds[done.kind].cancellable)
        on_truncated(io, done.kind, done.expected);
    else
        conn_fail_status(io->conn, kinds[done.kind].call, done.status);

    if (kinds[done.kind].payload) {
        io->payload_failed |= done.status != UCS_OK;
        io_end_payload_wait(io);
    }
    io_release(io);
}

static void on_received(void *request, ucs_status_t status, size_t length, void *argument)
{
    struct transfer *transfer = argument;

    transfer->status = status;
    transfer->length = length;
    if (transfer->request) {
        ucp_request_free(request);
        finish(transfer);
    }
}

static void on_tag_received(void *request, ucs_status_t status, const ucp_tag_recv_info_t *info,
                            void *transfer)
{
    on_received(request, status, status == UCS_OK ? info->length : 0, transfer);
}

static void on_sent(void *request, ucs_status_t status, void *transfer)
{
    on_received(request, status, ((struct transfer *)transfer)->expected, transfer);
}

struct transfer *transfer_new(struct io *io, enum transfer_kind kind, size_t length,
                              ucp_request_param_t *param)
{
    struct worker *worker = io->conn->worker;
    struct transfer *transfer = LIST_FIRST(&worker->spare_transfers);

    if (transfer)
        LIST_REMOVE(transfer, link);
    else
        transfer = xcalloc(1, sizeof(*transfer));
    *transfer = (struct transfer){io, kind, NULL, length, length, UCS_INPROGRESS};
    io_hold(io);
    worker->called_ucp = true;

    param->op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA;
    param->user_data = transfer;

    /* Receives always call back, since only there does every release of UCX give the length. */
    if (kinds[kind].cancellable) {
        param->op_attr_mask |= UCP_OP_ATTR_FLAG_NO_IMM_CMPL;
        param->cb.recv = on_tag_received;
    } else if (kind == TRANSFER_RECEIVE_ID || kind == TRANSFER_AM_RECEIVE_PAYLOAD) {
        param->op_attr_mask |= UCP_OP_ATTR_FLAG_NO_IMM_CMPL;
        param->cb.recv_am = on_received;
    } else {
        param->cb.send = on_sent;
    }

    if (!kinds[kind].payload)
        return transfer;
    io->payload_waits++;
    if (io->buffer->memh) {
        param->op_attr_mask |= UCP_OP_ATTR_FIELD_MEMH | UCP_OP_ATTR_FIELD_MEMORY_TYPE;
        param->memh = io->buffer->memh;
        param->memory_type = ucx_memory_type(worker->memory.type);
    }
    return transfer;
}

void transfer_posted(struct transfer *transfer, ucs_status_ptr_t result)
{
    if (!UCS_PTR_IS_PTR(result)) {
        transfer->status = UCS_PTR_STATUS(result);
    } else if (transfer->status != UCS_INPROGRESS) {
        ucp_request_free(result);
    } else {
        transfer->request = result;
        LIST_INSERT_HEAD(&transfer->io->transfers, transfer, link);
        return;
    }
    finish(transfer);
}

const char *transfer_call(const struct transfer *transfer)
{
    return kinds[transfer->kind].call;
}

void transfer_cancel_all(struct io *io)
{
    /* Cancelling one request completes at most that one. */
    for (struct transfer *transfer = LIST_FIRST(&io->transfers), *next; transfer; transfer = next) {
        next = LIST_NEXT(transfer, link);
        if (kinds[transfer->kind].cancellable)
            ucp_request_cancel(io->conn->worker->poller.ucp, transfer->request);
    }
}

void transfer_free_spares(struct worker *worker)
{
    for (struct transfer *spare = LIST_FIRST(&worker->spare_transfers), *next; spare;
         spare = next) {
        next = LIST_NEXT(spare, link);
        free(spare);
    }
}
