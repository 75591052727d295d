/*
 * The client's side of what passes before the first operation (docs/wire-protocol.md): the tag
 * API's ids, the probe, and between two of ours the set-up. It settles the connection's terms, and
 * where the server is stock it names the flags that do not match. Then it tells the channel.
 */
#pragma once

#include "iodemo/roles/channel.h"

void client_handshake_start(struct conn *conn);
void client_handshake_on_stream_id(struct conn *conn, uint32_t id);
void client_handshake_on_reply(struct conn *conn, struct incoming *message);
