#include <sys/param.h>

#include "iodemo/ops/api.h"
#include "iodemo/ops/transfer.h"

static void send_message(struct io *io, enum transfer_kind kind, const void *data, size_t length,
                         ucp_tag_t tag)
{
    ucp_request_param_t param;

    if (!conn_is_live(io->conn))
        return;

    struct transfer *transfer = transfer_new(io, kind, length, &param);

    transfer_posted(transfer, ucp_tag_send_nbx(io->conn->ep, data, length, tag, &param));
}

static void receive_message(struct io *io, enum transfer_kind kind, void *data, size_t length)
{
    struct conn *conn = io->conn;
    ucp_request_param_t param;

    if (!conn_is_live(conn)) {
        io->payload_failed = true;
        return;
    }

    struct transfer *transfer = transfer_new(io, kind, length, &param);

    transfer_posted(transfer,
                    ucp_tag_recv_nbx(conn->worker->poller.ucp, data, length,
                                     wire_data_tag(conn->id, io->sn), UINT64_MAX, &param));
}

static void send_chunks(struct io *io)
{
    for (uint64_t offset = 0, length; offset < io->size; offset += length) {
        length = MIN(io->size - offset, io->conn->chunk);
        send_message(io, TRANSFER_TAG_SEND_PAYLOAD, (char *)io->buffer->data + offset, length,
                     wire_data_tag(io->conn->peer_id, io->sn));
    }
}

static void receive_chunks(struct io *io)
{
    if (!io_open_payload(io, PAYLOAD_RECEIVING))
        return;
    for (uint64_t offset = 0, length; offset < io->size; offset += length) {
        length = MIN(io->size - offset, io->conn->chunk);
        receive_message(io, TRANSFER_TAG_RECEIVE_PAYLOAD, (char *)io->buffer->data + offset,
                        length);
    }
    io_end_payload_wait(io);
}

/* Messages on one tag are matched in the order in which they were sent. */
static void tag_send(struct io *io)
{
    enum wire_op op = io->header.op;
    ucp_tag_t tag = wire_control_tag(io->conn->peer_id);

    if (op == WIRE_READ) {
        receive_chunks(io);
        receive_message(io, TRANSFER_TAG_RECEIVE_REPLY, io->control + io->control_size,
                        io->control_size);
    } else if (op == WIRE_READ_DONE) {
        send_chunks(io);
        tag = wire_data_tag(io->conn->peer_id, io->sn);
    }
    send_message(io, TRANSFER_TAG_SEND_CONTROL, io->control, io->control_size, tag);
    if (op == WIRE_WRITE)
        send_chunks(io);
}

static void tag_receive(struct io *io, struct incoming *message)
{
    /* A read's receives were posted before its request went out. */
    if (!io->is_read)
        receive_chunks(io);
}

const struct api api_tag = {"tag", tag_send, tag_receive};

/* The id lives in the I/O's control buffer, which outlasts the request. */
static struct io *new_id_io(struct conn *conn)
{
    struct io *io = io_new(conn, NULL);

    io->untimed = true;
    io_set_control(io, conn->id, WIRE_READ, 0, WIRE_HEADER_SIZE);
    return io;
}

void tag_send_id(struct conn *conn)
{
    ucp_request_param_t param;

    if (!conn_is_live(conn))
        return;

    struct io *io = new_id_io(conn);
    struct transfer *transfer = transfer_new(io, TRANSFER_SEND_ID, sizeof(conn->id), &param);

    transfer_posted(transfer, ucp_stream_send_nbx(conn->ep, io->control, sizeof(conn->id), &param));
    io_release(io);
}

void tag_await_id(struct conn *conn)
{
    ucp_request_param_t param;
    size_t length;

    if (!conn_is_live(conn))
        return;

    struct io *io = new_id_io(conn);
    struct transfer *transfer = transfer_new(io, TRANSFER_RECEIVE_ID, sizeof(conn->id), &param);

    param.op_attr_mask |= UCP_OP_ATTR_FIELD_FLAGS;
    param.flags = UCP_STREAM_RECV_FLAG_WAITALL;
    transfer_posted(transfer,
                    ucp_stream_recv_nbx(conn->ep, io->control, sizeof(conn->id), &length, &param));
    io_release(io);
}
