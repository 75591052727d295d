/*
 * Tag messages that no I/O has asked for. Receives for control messages belong to the worker, not
 * to a connection, and so does whatever arrives unexpected, which UCX would keep until the end.
 */
#pragma once

#include "iodemo/connect/worker.h"

struct inbox *inbox_open(struct worker *worker);

/* Throws away what was sent to connections that are gone, and objects to strays on live ones. */
void inbox_sweep(struct inbox *inbox);

/* Objects to a duplicate among an ended connection's last messages. Call before any cancel. */
void inbox_check_ended(struct conn *conn);

void inbox_discard_for(struct inbox *inbox, uint32_t conn_id);

/* Takes back the receives, at the end. */
void inbox_cancel(struct inbox *inbox);

/* Requests that UCX has not returned, for messages that stopped half-way. */
uint64_t inbox_stuck(const struct inbox *inbox);

/* Takes NULL too. */
void inbox_free(struct inbox *inbox);
