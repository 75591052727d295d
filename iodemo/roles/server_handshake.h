/* The server's side of the handshake: it learns each client's terms, and adopts them. */
#pragma once

#include "iodemo/connect/conn.h"

void server_handshake_on_stream_id(struct conn *conn, uint32_t id);

/* True if the message is stock's first request, which is then yet to be served. */
bool server_handshake_on_message(struct conn *conn, struct incoming *message);
