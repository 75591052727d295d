/*
 * One read, write or other exchange of messages.
 *
 * An I/O goes in stages. It counts what it waits for: UCX's requests, memory jobs and the reply.
 * Whoever starts a stage holds it meanwhile (io_hold, io_release), since any of these may finish at
 * once. When the count reaches 0, `then` runs; if there is none, or the connection is no longer
 * live, the I/O is freed. So `then` never sees a failure, and may start the next stage.
 */
#pragma once

#include "iodemo/connect/conn.h"
#include "iodemo/verify/pattern.h"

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
    uint64_t size;
    uint32_t sn;
    uint32_t client_id; /* which the payload's pattern holds */
    bool is_read;
    uint64_t started, intended;
    bool untimed;
    bool overtaken; /* by one like it that started much later */

    /* The control message to send, and after it room for a reply of the same size. */
    struct wire_header header;
    uint8_t *control;
    size_t control_size, control_capacity;

    struct buffer *buffer;
    enum io_payload payload;
    bool payload_failed, awaiting_reply, parked;
    struct hash_node reply_node;
    LIST_HEAD(, transfer) transfers;
    TAILQ_ENTRY(io) link;
};

/* A control message that has arrived. It is valid only during the call that delivers it. */
struct incoming {
    struct wire_header header;
    const void *bytes;
    size_t length;

    /* An active message's payload: its data, or what to fetch it with. */
    void *data;
    size_t data_length;
    bool must_fetch, fetched;
};

/* The new I/O is held. */
struct io *io_new(struct conn *conn, void (*then)(struct io *io));

static inline void io_hold(struct io *io)
{
    io->waits++;
}

void io_release(struct io *io);

/* Writes the control message. The id is sealed between two of ours, and sent as it is otherwise. */
void io_set_control(struct io *io, uint64_t id, enum wire_op op, uint64_t size, size_t length);

/* Sends it. A write and a "read done" take the payload along, once that is filled. */
void io_send(struct io *io);

/* Sends a message with no payload and no reply. */
void io_send_notice(struct conn *conn, enum wire_op op);

/* Holds the I/O until io_take_reply, whose caller then releases it. */
void io_expect_reply(struct io *io);
struct io *io_take_reply(struct conn *conn, uint32_t sn);

/* For the APIs. A payload is open, and holds the I/O, until each of its waits has ended. */
bool io_open_payload(struct io *io, enum io_payload direction);
void io_end_payload_wait(struct io *io);

/* Checks a payload that arrived in UCX's own memory. */
void io_check_inline(struct io *io, const void *data);

/* A payload, or a chunk of it, had another length than it should have. */
void io_wrong_length(struct io *io, size_t expected, const char *actual);

/* The I/O with a deadline that has waited longest, or NULL. */
struct io *io_oldest(const struct conn *conn);

/* A read or write has succeeded, which may show that an older one is lost. */
void io_note_success(const struct io *io);

/* Logs an error if the connection, which has ended, still held such an I/O. */
void io_report_lost(const struct conn *conn);

/* For conn.c. Parking returns how many I/Os still wait for UCX. */
void io_cancel_all(struct conn *conn);
uint64_t io_park_all(struct conn *conn);

void io_free_spares(struct worker *worker);
