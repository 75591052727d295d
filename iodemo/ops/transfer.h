/*
 * One UCP request of an I/O. Whether the call completes at once, fails at once, calls back before
 * it returns or calls back later, the result takes the same path.
 *
 *     struct transfer *transfer = transfer_new(io, kind, length, &param);
 *     transfer_posted(transfer, ucp_..._nbx(..., &param));
 */
#pragma once

#include "iodemo/ops/io.h"

enum transfer_kind {
    TRANSFER_SEND_ID,
    TRANSFER_RECEIVE_ID,
    TRANSFER_TAG_SEND_CONTROL,
    TRANSFER_TAG_SEND_PAYLOAD,
    TRANSFER_TAG_RECEIVE_PAYLOAD,
    TRANSFER_TAG_RECEIVE_REPLY, /* "read done", which comes on the data tag */
    TRANSFER_AM_SEND_CONTROL,
    TRANSFER_AM_SEND_PAYLOAD,
    TRANSFER_AM_RECEIVE_PAYLOAD,
};

/* Sets up the parameters for the call. The length is what a receive must bring. */
struct transfer *transfer_new(struct io *io, enum transfer_kind kind, size_t length,
                              ucp_request_param_t *param);

/* The I/O must be held. */
void transfer_posted(struct transfer *transfer, ucs_status_ptr_t result);
void transfer_cancel_all(struct io *io);

void transfer_free_spares(struct worker *worker);

/* The UCP function whose request it waits for. */
const char *transfer_call(const struct transfer *transfer);
