/* Takes down connections that have ended, with their I/Os. Never inside UCX's progress. */
#pragma once

#include "iodemo/ops/inbox.h"

/* Takes ENDING connections to DRAINING. The inbox may be NULL. */
void teardown_ended(struct worker *worker, struct inbox *inbox);

/* Keeps the deadlines of those. */
void teardown_watch(struct worker *worker, bool last_call);
