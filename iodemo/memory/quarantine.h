/*
 * Catches a library that writes to a receive buffer after it has failed or cancelled the receive.
 * Such a buffer is poisoned and set aside for a while, and must then still be poison.
 */
#pragma once

#include "iodemo/memory/buffer.h"
#include "iodemo/memory/corruption.h"

struct quarantine {
    struct memory *memory;
    TAILQ_HEAD(, quarantined) entries; /* poisoned, and not yet being checked */
    uint64_t bytes;
};

/* Takes over the buffer of the site's operation. */
void quarantine_add(struct quarantine *quarantine, struct buffer *buffer,
                    struct corruption_site site);

/* Checks and returns the buffers that have stayed for that long. */
void quarantine_release(struct quarantine *quarantine, uint64_t now, uint64_t stay_ns);

void quarantine_free(struct quarantine *quarantine);
