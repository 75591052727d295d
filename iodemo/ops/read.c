/* A read: the server sends the payload, and its reply with it or after it. */
#include "iodemo/ops/driver.h"

static void start(struct io *io)
{
    io_set_request(io, WIRE_READ);
    if (io->conn->api == &api_tag)
        tag_await_payload(io);
    io_send(io);
}

static void take_reply(struct io *io, struct incoming *reply)
{
    if (io->conn->api == &api_am)
        api_am.receive(io, reply);
}

static void answer(struct io *io, struct incoming *request)
{
    struct conn *conn = io->conn;

    io->then = account_success;
    io_set_control(io, conn->api == &api_am ? io->request_id : conn->id, WIRE_READ_DONE,
                   api_reply_size(io), conn->control_size);
    io_send_payload(io);
}

const struct op_driver read_driver = {
    .features = UCP_FEATURE_TAG | UCP_FEATURE_AM,
    .verifier = ROLE_CLIENT,
    .request = WIRE_READ,
    .reply = WIRE_READ_DONE,
    .start = start,
    .take_reply = take_reply,
    .answer = answer,
};
