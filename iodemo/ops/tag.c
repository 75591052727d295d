#include <sys/param.h>

#include "iodemo/ops/api.h"

#define SLOTS_APART 40503U /* the golden section of WORKER_AWAITED_TAGS */

static void on_reply(struct io *io, size_t length)
{
    struct conn *conn = io->conn;
    struct incoming reply = {.bytes = io->control + io->control_size, .length = length};

    if (length == PROTOCOL_TOO_LONG && conn->was_established)
        protocol_violation(
            conn, io, "bad reply",
            "a reply longer than %zu bytes: a duplicate of the data, or data never asked for",
            io->control_size);
    else if (length == PROTOCOL_TOO_LONG)
        protocol_flags_differ(conn,
                              "the server's control messages are longer than %zu bytes. "
                              "Give both sides the same -r",
                              io->control_size);
    else if (conn_is_live(conn))
        protocol_deliver(conn, &reply);
}

static void on_id(struct io *io, size_t length)
{
    uint32_t id;

    memcpy(&id, io->control, sizeof(id));
    if (conn_is_live(io->conn))
        io->conn->worker->handlers->on_stream_id(io->conn, id);
}

static const struct transfer_type send_id = {.call = "conn_id send"};
static const struct transfer_type send_control = {.call = "ucp_tag_send_nbx"};
static const struct transfer_type send_payload = {.call = "ucp_tag_send_nbx", .payload = true};
static const struct transfer_type receive_id = {
    .call = "conn_id receive", .callback = TRANSFER_RECEIVE, .done = on_id};
static const struct transfer_type receive_payload = {
    .call = "ucp_tag_recv_nbx", .callback = TRANSFER_TAG_RECEIVE, .payload = true};
static const struct transfer_type receive_reply = {
    .call = "ucp_tag_recv_nbx", .callback = TRANSFER_TAG_RECEIVE, .done = on_reply};

/* Sends or receives: a payload in chunks, and anything else whole. */
static inline void post(struct io *io, const struct transfer_type *type, uint8_t *data, size_t size,
                        ucp_tag_t tag)
{
    struct conn *conn = io->conn;
    ucp_request_param_t param;

    for (size_t length; size && conn_is_live(conn); data += length, size -= length) {
        length = type->payload ? MIN(size, conn->chunk) : size;

        struct transfer *transfer = transfer_new(io, type, length, &param);

        if (type->callback == TRANSFER_SEND)
            transfer_posted(transfer, ucp_tag_send_nbx(conn->ep, data, length, tag, &param));
        else
            transfer_posted(transfer, ucp_tag_recv_nbx(conn->worker->poller.ucp, data, length, tag,
                                                       UINT64_MAX, &param));
    }
    if (size)
        io->payload_failed = true;
}

static void receive_chunks(struct io *io)
{
    if (!io_open_payload(io, PAYLOAD_RECEIVING))
        return;
    post(io, &receive_payload, io->buffer->data, io->size, wire_data_tag(io->conn->id, io->sn));
    io_end_payload_wait(io);
}

/* A connection's tags lie side by side, and far from those of the next. */
static uint64_t *awaited_slot(const struct conn *conn, uint32_t sn)
{
    return &conn->worker->awaited_tags[(conn->id * SLOTS_APART + sn) % WORKER_AWAITED_TAGS];
}

bool tag_was_awaited(const struct conn *conn, uint32_t sn)
{
    return *awaited_slot(conn, sn) == wire_data_tag(conn->id, sn);
}

static void tag_receive(struct io *io, struct incoming *message)
{
    receive_chunks(io);
    if (conn_is_live(io->conn))
        *awaited_slot(io->conn, io->sn) = wire_data_tag(io->conn->id, io->sn);
}

void tag_await_payload(struct io *io)
{
    receive_chunks(io);
    post(io, &receive_reply, io->control + io->control_size, io->control_size,
         wire_data_tag(io->conn->id, io->sn));
}

/* Messages on one tag are matched in the order in which they were sent. */
static void tag_send(struct io *io)
{
    bool payload = io->payload == PAYLOAD_SENDING,
         reply_follows = payload && io->verifier == ROLE_CLIENT;
    ucp_tag_t data_tag = wire_data_tag(io->conn->peer_id, io->sn);

    if (!reply_follows)
        post(io, &send_control, io->control, io->control_size, wire_control_tag(io->conn->peer_id));
    if (payload)
        post(io, &send_payload, io->buffer->data, io->size, data_tag);
    if (reply_follows)
        post(io, &send_control, io->control, io->control_size, data_tag);
}

const struct api api_tag = {.name = "tag", .send = tag_send, .receive = tag_receive};

static void stream_id(struct conn *conn, const struct transfer_type *type)
{
    size_t size = sizeof(conn->id), length;
    ucp_request_param_t param;

    if (!conn_is_live(conn))
        return;

    struct io *io = io_new(conn);
    struct transfer *transfer = transfer_new(io, type, size, &param);

    /* The id starts a control message, whose buffer outlasts the request. */
    io_set_control(io, conn->id, WIRE_READ, 0, WIRE_HEADER_SIZE);
    io->untimed = true;
    if (type == &send_id) {
        transfer_posted(transfer, ucp_stream_send_nbx(conn->ep, io->control, size, &param));
    } else {
        param.op_attr_mask |= UCP_OP_ATTR_FIELD_FLAGS;
        param.flags = UCP_STREAM_RECV_FLAG_WAITALL;
        transfer_posted(transfer,
                        ucp_stream_recv_nbx(conn->ep, io->control, size, &length, &param));
    }
    io_release(io);
}

void tag_send_id(struct conn *conn)
{
    stream_id(conn, &send_id);
}

void tag_await_id(struct conn *conn)
{
    stream_id(conn, &receive_id);
}
