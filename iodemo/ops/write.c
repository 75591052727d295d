/* A write: the client sends the payload, and the server replies once it has checked it. */
#include "iodemo/ops/driver.h"

static void start(struct io *io)
{
    io_set_request(io, WIRE_WRITE);
    io_send_payload(io);
}

static void on_received(struct io *io)
{
    io->then = account_success;
    io_set_control(io, io->conn->id, WIRE_WRITE_DONE, io->size, io->conn->control_size);
    io_send(io);
}

static void answer(struct io *io, struct incoming *request)
{
    io->then = on_received;
    io->conn->api->receive(io, request);
}

const struct op_driver write_driver = {
    .features = UCP_FEATURE_TAG | UCP_FEATURE_AM,
    .verifier = ROLE_SERVER,
    .request = WIRE_WRITE,
    .reply = WIRE_WRITE_DONE,
    .start = start,
    .answer = answer,
};
