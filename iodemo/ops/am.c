#include "iodemo/ops/api.h"

static const struct transfer_type send_control = {.call = "ucp_am_send_nbx"};
static const struct transfer_type send_payload = {.call = "ucp_am_send_nbx", .payload = true};
static const struct transfer_type receive_payload = {
    .call = "ucp_am_recv_data_nbx", .callback = TRANSFER_RECEIVE, .payload = true};

static void am_send(struct io *io)
{
    bool payload = io->payload == PAYLOAD_SENDING;
    size_t size = payload ? io->size : 0;
    ucp_request_param_t param;
    struct transfer *transfer =
        transfer_new(io, payload ? &send_payload : &send_control, size, &param);

    param.op_attr_mask |= UCP_OP_ATTR_FIELD_FLAGS;
    param.flags = UCP_AM_SEND_FLAG_REPLY;
    transfer_posted(transfer,
                    ucp_am_send_nbx(io->conn->ep, WIRE_AM_ID, io->control, io->control_size,
                                    payload ? io->buffer->data : NULL, size, &param));
}

static void am_receive(struct io *io, struct incoming *message)
{
    ucp_request_param_t param;

    if (message->data_length != io->size) {
        protocol_wrong_length(io, io->size, message->data_length);
    } else if (!message->must_fetch) {
        /* Eager data is in host memory, whatever -m says, and is gone when the callback returns. */
        io_check_inline(io, message->data);
    } else if (io_open_payload(io, PAYLOAD_RECEIVING)) {
        struct transfer *transfer = transfer_new(io, &receive_payload, io->size, &param);

        message->fetched = true;
        transfer_posted(transfer, ucp_am_recv_data_nbx(io->conn->worker->poller.ucp, message->data,
                                                       io->buffer->data, io->size, &param));
        io_end_payload_wait(io);
    }
}

const struct api api_am = {.name = "am", .send = am_send, .receive = am_receive};

static ucs_status_t on_message(void *worker, const void *header, size_t header_length, void *data,
                               size_t length, const ucp_am_recv_param_t *param)
{
    struct conn *conn = param->recv_attr & UCP_AM_RECV_ATTR_FIELD_REPLY_EP
                            ? conn_by_endpoint(worker, param->reply_ep)
                            : NULL;
    struct incoming message = {
        .bytes = header,
        .length = header_length,
        .data = data,
        .data_length = length,
        .must_fetch = param->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV,
    };

    if (conn && !conn->api) {
        conn->api = &api_am;
        conn->chunk = PATTERN_NO_CHUNKS;
    }
    if (conn && conn->api != &api_am)
        conn_refuse(conn, "an active message on a connection that uses tag matching");
    else if (conn)
        protocol_deliver(conn, &message);

    /* UCS_OK would tell the sender that its data had been taken. */
    return message.must_fetch && !message.fetched ? UCS_ERR_CANCELED : UCS_OK;
}

void am_listen(struct worker *worker)
{
    ucp_am_handler_param_t param = {
        .field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID | UCP_AM_HANDLER_PARAM_FIELD_FLAGS |
                      UCP_AM_HANDLER_PARAM_FIELD_CB | UCP_AM_HANDLER_PARAM_FIELD_ARG,
        .id = WIRE_AM_ID,
        .flags = UCP_AM_FLAG_WHOLE_MSG,
        .cb = on_message,
        .arg = worker,
    };
    ucs_status_t status = ucp_worker_set_am_recv_handler(worker->poller.ucp, &param);

    if (status != UCS_OK)
        die(EXIT_USAGE, "cannot receive active messages: %s", ucs_status_string(status));
}
