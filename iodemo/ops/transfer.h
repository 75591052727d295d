/*
 * One UCP request of an I/O. Whether the call completes at once, fails at once, calls back before
 * it returns or calls back later, the result takes the same path.
 *
 *     struct transfer *transfer = transfer_new(io, &type, length, &param);
 *     transfer_posted(transfer, ucp_..._nbx(..., &param));
 */
#pragma once

#include "iodemo/ops/protocol.h"

enum transfer_callback {
    TRANSFER_SEND,
    TRANSFER_RECEIVE,     /* from a stream, or of an active message's data */
    TRANSFER_TAG_RECEIVE, /* which alone can be cancelled, or truncated */
};

struct transfer_type {
    const char *call; /* for messages */
    enum transfer_callback callback;
    bool payload;

    /* Runs unless the request failed, and may be NULL. The length may be PROTOCOL_TOO_LONG. */
    void (*done)(struct io *io, size_t length);
};

struct transfer {
    struct io *io;
    const struct transfer_type *type;
    void *request; /* NULL until the call has returned */
    size_t expected, length;
    ucs_status_t status;
    LIST_ENTRY(transfer) link;
};

/* Sets up the parameters for the call. A payload's receive must bring just this length. */
struct transfer *transfer_new(struct io *io, const struct transfer_type *type, size_t length,
                              ucp_request_param_t *param);

/* The I/O must be held. */
void transfer_posted(struct transfer *transfer, ucs_status_ptr_t result);
void transfer_cancel_all(struct io *io);

void transfer_free_spares(struct worker *worker);
