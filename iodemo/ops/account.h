/*
 * Accounts for each operation, and tells one that UCX has lost from one that is slow.
 *
 * Time alone cannot tell them apart, so a connection counts laps. A lap ends when something that
 * began in it has come back: an operation, or a ping. However slow the link, an operation on one
 * TCP socket takes only a few laps, since all that starts later queues behind it.
 */
#pragma once

#include "iodemo/ops/io.h"

/* These count an operation. Those that never get to the second fail with their connection. */
void account_start(struct io *io);
void account_success(struct io *io);

/* The UCP call or the reply that it waits for; NULL if only for its bytes to be filled or checked.
 */
const char *account_awaited(const struct io *io);

/* On a client: tells the server of an overdue operation in a ping, again until it is lapped. */
void account_ping(struct conn *conn);
void account_on_pong(struct conn *conn);

/* Adds what is in flight to the ledger of the worker's interval. */
void account_end_interval(struct worker *worker);

/* For a connection that has ended. Reports an operation that was overtaken for good. */
void account_close(struct conn *conn);

/* The I/O of a closed connection that UCX must still return a request of, or NULL. */
const struct io *account_unreturned(const struct conn *conn);
void account_report_unreturned(const struct io *io);
