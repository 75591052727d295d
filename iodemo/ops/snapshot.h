/* What a worker's connections are doing at this moment, as evidence for a bug report. */
#pragma once

#include "iodemo/ops/io.h"

/* Writes a `state` record for each connection, and then one of their number. */
void snapshot_record(const struct worker *worker);
