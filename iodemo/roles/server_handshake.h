/* The server's side of the handshake: it learns each client's terms, and adopts them. */
#pragma once

#include "iodemo/ops/io.h"

enum handshake_result {
    HANDSHAKE_WAIT,  /* the message is dealt with, and the connection is not yet fit for traffic */
    HANDSHAKE_DONE,  /* it is dealt with, and the connection is */
    HANDSHAKE_STOCK, /* the connection is, and the message is a request yet to be served */
};

void server_handshake_on_stream_id(struct conn *conn, uint32_t id);
enum handshake_result server_handshake_on_message(struct conn *conn, struct incoming *message);
