/*
 * One operation, or other exchange of messages.
 *
 * An I/O goes in stages. It counts what it waits for: UCX's requests, memory jobs and the reply.
 * Whoever starts a stage holds it meanwhile (io_hold, io_release), since any of these may finish at
 * once. When the count reaches 0, `then` runs; if there is none, or the connection is no longer
 * live, the I/O is freed. So `then` never sees a failure, and may start the next stage.
 */
#pragma once

#include "iodemo/connect/conn.h"

enum io_payload {
    PAYLOAD_NONE,
    PAYLOAD_SENDING,
    PAYLOAD_RECEIVING,
};

struct io {
    struct conn *conn;
    unsigned waits, payload_waits;
    void (*then)(struct io *io);

    /* The operation. */
    enum op_kind kind;
    enum role verifier; /* the side that gets the payload */
    uint64_t size;
    uint32_t sn;
    uint64_t request_id; /* the id field of the request; the payload's pattern holds the id */
    uint64_t started, intended;
    uint64_t lap; /* its connection's, when it started */
    bool untimed;
    bool counted;            /* it is an operation, and has not succeeded */
    uint64_t overtaken;      /* when, by one like it that started much later; or 0 */
    const char *failed_call; /* of an operation, which it holds until its connection is closed */

    /* The control message to send, and after it room for a reply of the same size. */
    uint8_t *control;
    size_t control_size, control_capacity;

    struct buffer *buffer;
    struct memory_task task; /* to fill or check it */
    enum io_payload payload;
    bool payload_failed, awaiting_reply, parked;
    struct hash_node reply_node;
    LIST_HEAD(, transfer) transfers;
    TAILQ_ENTRY(io) link;
};

/* A way to move an I/O's messages. Both functions take a held I/O of a live connection. */
struct api {
    const char *name;

    /* Sends the control message, with the payload if one is open for sending. */
    void (*send)(struct io *io);

    /* Takes in the payload that belongs to the message. */
    void (*receive)(struct io *io, struct incoming *message);
};

/* The new I/O is held. Until it is given a kind, errors call it a write of nothing. */
struct io *io_new(struct conn *conn);

static inline void io_hold(struct io *io)
{
    io->waits++;
}

void io_release(struct io *io);

/* Writes the control message. The id is sealed between two of ours, and sent as it is otherwise. */
void io_set_control(struct io *io, uint64_t id, enum wire_op op, uint64_t size, size_t length);

/* Send it alone, or with the payload once that is filled. */
void io_send(struct io *io);
void io_send_payload(struct io *io);

/* These send a message that belongs to no operation. The count goes in the place of a size. */
void io_send_notice(struct conn *conn, enum wire_op op, uint64_t count);
void io_send_setup(struct conn *conn, enum wire_op op, const struct wire_setup *setup);

/* Writes a request, and holds the I/O until io_take_reply, whose caller then releases it. */
void io_set_request(struct io *io, enum wire_op op);
struct io *io_take_reply(struct conn *conn, uint32_t sn);

/* For the APIs. A payload is open, and holds the I/O, until each of its waits has ended. */
bool io_open_payload(struct io *io, enum io_payload direction);
void io_end_payload_wait(struct io *io);

/* Checks a payload that arrived in UCX's own memory. */
void io_check_inline(struct io *io, const void *data);

/* The I/O with a deadline that has waited longest, or NULL. */
struct io *io_oldest(const struct conn *conn);

/* The I/O may be NULL. */
struct corruption_site io_site(const struct conn *conn, const struct io *io);

void io_free_spares(struct worker *worker);
