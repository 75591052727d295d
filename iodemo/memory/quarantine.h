/*
 * Catches a library that writes to a receive buffer after it has failed or cancelled the receive.
 * Such a buffer is poisoned and set aside for a second, and must then still be poison.
 */
#pragma once

#include "iodemo/ops/io.h"

struct quarantine *quarantine_open(struct worker *worker);
void quarantine_free(struct quarantine *quarantine);

/* Takes over the I/O's buffer. */
void quarantine_add(struct quarantine *quarantine, const struct io *io);

/* Checks and returns the buffers whose time is up, or all. */
void quarantine_release(struct quarantine *quarantine, bool all);

bool quarantine_is_empty(const struct quarantine *quarantine);
