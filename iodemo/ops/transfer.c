#include "iodemo/ops/transfer.h"

static void finish(struct transfer *transfer)
{
    const struct transfer_type *type = transfer->type;
    struct io *io = transfer->io;
    ucs_status_t status = transfer->status;
    bool truncated = status == UCS_ERR_MESSAGE_TRUNCATED && type->callback == TRANSFER_TAG_RECEIVE;
    bool was_pending = transfer->request;
    size_t expected = transfer->expected, length = truncated ? PROTOCOL_TOO_LONG : transfer->length;

    if (was_pending)
        LIST_REMOVE(transfer, link);
    LIST_INSERT_HEAD(&io->conn->worker->spare_transfers, transfer, link);

    if (status != UCS_OK && !truncated)
        conn_fail_status(io->conn, type->call, status);
    else if (type->payload && length != expected)
        protocol_wrong_length(io, expected, length);
    else if (type->done)
        type->done(io, length);

    /* UCX fails all its requests with their endpoint, and among them any that it had lost. */
    if (status != UCS_OK && was_pending && io->counted && !io->failed_call &&
        io->conn->state == CONN_ENDING) {
        io->failed_call = type->call;
        io_hold(io);
    }
    if (type->payload) {
        if (status != UCS_OK)
            io->payload_failed = true;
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

struct transfer *transfer_new(struct io *io, const struct transfer_type *type, size_t length,
                              ucp_request_param_t *param)
{
    struct worker *worker = io->conn->worker;
    struct transfer *transfer = LIST_FIRST(&worker->spare_transfers);

    if (transfer)
        LIST_REMOVE(transfer, link);
    else
        transfer = xcalloc(1, sizeof(*transfer));
    *transfer = (struct transfer){
        .io = io, .type = type, .expected = length, .length = length, .status = UCS_INPROGRESS};
    io_hold(io);
    worker->called_ucp = true;

    param->op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA;
    param->user_data = transfer;

    /* Receives always call back, since only there does every release of UCX give the length. */
    if (type->callback == TRANSFER_TAG_RECEIVE) {
        param->op_attr_mask |= UCP_OP_ATTR_FLAG_NO_IMM_CMPL;
        param->cb.recv = on_tag_received;
    } else if (type->callback == TRANSFER_RECEIVE) {
        param->op_attr_mask |= UCP_OP_ATTR_FLAG_NO_IMM_CMPL;
        param->cb.recv_am = on_received;
    } else {
        param->cb.send = on_sent;
    }

    if (!type->payload)
        return transfer;
    io->payload_waits++;
    if (io->buffer->memh) {
        param->op_attr_mask |= UCP_OP_ATTR_FIELD_MEMH | UCP_OP_ATTR_FIELD_MEMORY_TYPE;
        param->memh = io->buffer->memh;
        param->memory_type = memory_ucx_types[worker->memory.type];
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

void transfer_cancel_all(struct io *io)
{
    /* Cancelling one request completes at most that one. */
    for (struct transfer *transfer = LIST_FIRST(&io->transfers), *next; transfer; transfer = next) {
        next = LIST_NEXT(transfer, link);
        if (transfer->type->callback == TRANSFER_TAG_RECEIVE)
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
