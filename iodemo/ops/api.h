/* The two ways to move an I/O's messages: tag matching (tag.c) and active messages (am.c). */
#pragma once

#include "iodemo/ops/io.h"

/* Both take a held I/O of a live connection. */
struct api {
    const char *name;

    /* Sends the control message, with the payload if one is open. */
    void (*send)(struct io *io);

    /* Takes in the payload that belongs to a "write" or a "read done". */
    void (*receive)(struct io *io, struct incoming *message);
};

extern const struct api api_tag, api_am;

/* The tag API's handshake: each side sends its id over a stream. */
void tag_send_id(struct conn *conn);
void tag_await_id(struct conn *conn);

/* Has active messages delivered to their connections. */
void am_listen(struct worker *worker);
