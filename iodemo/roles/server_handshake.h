/* The server's side of the greeting: it learns each client's terms, and adopts them. */
#pragma once

#include "iodemo/ops/io.h"

enum welcome {
    WELCOME_WAIT,    /* the message is dealt with, and the connection is not yet fit for traffic */
    WELCOME_SETTLED, /* it is dealt with, and the connection is */
    WELCOME_STOCK,   /* the connection is, and the message is a request yet to be served */
};

void welcome_on_stream_id(struct conn *conn, uint32_t id);
enum welcome welcome_on_message(struct conn *conn, struct incoming *message);
