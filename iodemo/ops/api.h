/* The two ways to move an I/O's messages: tag matching (tag.c) and active messages (am.c). */
#pragma once

#include "iodemo/ops/transfer.h"

extern const struct api api_tag, api_am;

/* The tag API's handshake: each side sends its id over a stream. */
void tag_send_id(struct conn *conn);
void tag_await_id(struct conn *conn);

/* Posts the receives for a payload and for the reply that follows it. */
void tag_await_payload(struct io *io);

/* On a server: whether every receive for this write was posted. It knows only recent ones. */
bool tag_was_awaited(const struct conn *conn, uint32_t sn);

/* Has active messages delivered to their connections. */
void am_listen(struct worker *worker);

/* What a reply gives as its size: the request's, unless it follows a payload on the data tag. */
static inline uint64_t api_reply_size(const struct io *io)
{
    return io->verifier == ROLE_CLIENT && io->conn->api == &api_tag ? 0 : io->size;
}
